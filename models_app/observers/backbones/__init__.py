"""Pretrained feature extractors and their weights."""
