"""The size limits of an import. docs/datasets.md states the same values."""

MIB = 2**20
GIB = 2**30

MAX_PHOTO_BYTES = 200 * MIB
MAX_COCO_FILE_BYTES = 2 * GIB
# Exports in a tool's own format are parsed whole, at about ten times their size in memory.
MAX_NATIVE_FILE_BYTES = 256 * MIB
MAX_FILE_COUNT = 2_000_000
MAX_UPLOAD_BYTES = 4 * GIB
MAX_ARCHIVE_FILE_COUNT = 200_000
MAX_UNPACKED_BYTES = 16 * GIB
