"""Back up and restore an installation's database rows and stored files as one zip archive."""
