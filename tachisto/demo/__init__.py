"""The demo: a study built from synthetic scenes or from a COCO file."""
