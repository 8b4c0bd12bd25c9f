"""The read-only REST API for researchers."""
