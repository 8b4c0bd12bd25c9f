"""Procedurally drawn scenes, so that the demo needs no external data set."""

from tachisto.demo.scenes.dataset import draw_dataset

__all__ = ["draw_dataset"]
