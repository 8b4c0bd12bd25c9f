"""The forms of the study tabs."""
