"""The database backend for SQLite versions that have the WAL-reset race."""
