"""Rehearsals, which run simulated participants through a copy of a study, and power analysis."""
