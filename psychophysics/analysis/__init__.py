"""Compute statistics from a trial table."""
