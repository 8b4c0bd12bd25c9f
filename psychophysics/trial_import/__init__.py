"""Import trials from other experiment software and from tables."""
