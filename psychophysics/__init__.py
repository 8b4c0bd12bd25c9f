"""Data collection from human observers: data sets, studies, participants and their answers."""
