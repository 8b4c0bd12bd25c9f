"""The schema and the loader of TOML experiment designs."""
