"""Export a study as files. The output is deterministic for the same stored data."""
