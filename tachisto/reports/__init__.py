"""Format statistics as JSON, tables, charts and HTML."""
