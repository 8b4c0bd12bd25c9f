"""Pipelines of layers from images to signatures, one module per preset."""
