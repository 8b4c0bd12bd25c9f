"""Render stimulus frames from a photo, a target and a condition."""
