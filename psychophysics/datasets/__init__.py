"""Import photos and their annotations into a data set, from a directory, an archive or COCO."""
