"""Faster CPU inference for VGG16's frozen layers."""
