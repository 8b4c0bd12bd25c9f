"""Build a study's targets, frames and trial lists from a design and a data set."""
