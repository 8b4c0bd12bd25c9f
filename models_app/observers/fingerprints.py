"""Recognise a photo after it was re-saved, resized, or changed in brightness or contrast.

A fingerprint is a thumbnail: 24 × 24 luma values and 8 × 8 of each chroma channel. Two photos are
near-duplicates if every cell agrees. A perceptual hash would only require that most bits do, and
so confuse drawn scenes that share a background and differ in a few small objects.
"""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.spatial import KDTree

LUMA_SIDE = 24
CHROMA_SIDE = 8
INDEX_SIDE = 4
MIN_CORRELATION = 0.98
# These four are in 8-bit levels.
MAX_LUMA_DIFFERENCE = 10
MAX_CHROMA_DIFFERENCE = 12
MAX_GREY_CHROMA = 3
MIN_LUMA_DEVIATION = 2  # a flatter thumbnail, such as that of noise, identifies nothing


def compute_fingerprint(photo: Image.Image) -> str:
    """Return the base64 fingerprint of an RGB `photo`."""
    thumbnail = photo.resize((LUMA_SIDE, LUMA_SIDE), Image.Resampling.BILINEAR)
    luma, *chroma = thumbnail.convert("YCbCr").split()
    planes = [luma, *(plane.reduce(LUMA_SIDE // CHROMA_SIDE) for plane in chroma)]
    return b64encode(b"".join(plane.tobytes() for plane in planes)).decode()


@dataclass(frozen=True)
class _Thumbnails:
    """Decoded fingerprints, one in each row."""

    luma: np.ndarray  # z-scores
    deviation: np.ndarray
    chroma: np.ndarray  # centred on 0
    is_grey: np.ndarray

    def compute_block_means(self) -> np.ndarray:
        block_side = LUMA_SIDE // INDEX_SIDE
        blocks = self.luma.reshape(-1, INDEX_SIDE, block_side, INDEX_SIDE, block_side)
        return np.asarray(blocks.mean((2, 4)).reshape(-1, INDEX_SIDE**2))


def _decode_fingerprints(fingerprints: Sequence[str]) -> _Thumbnails:
    levels = np.frombuffer(b"".join(map(b64decode, fingerprints)), np.uint8)
    rows = levels.reshape(len(fingerprints), -1).astype(np.float32)
    luma, chroma = rows[:, : LUMA_SIDE**2], rows[:, LUMA_SIDE**2 :] - 128
    deviation = luma.std(1)
    z_scores = (luma - luma.mean(1, keepdims=True)) / np.maximum(deviation, 1e-3)[:, None]
    return _Thumbnails(z_scores, deviation, chroma, np.abs(chroma).max(1) <= MAX_GREY_CHROMA)


class FingerprintIndex:
    """Finds near-duplicates among `fingerprints`, which must not be empty, with a k-d tree."""

    def __init__(self, fingerprints: Sequence[str]) -> None:
        self._thumbnails = _decode_fingerprints(fingerprints)
        self._tree = KDTree(self._thumbnails.compute_block_means())

    def find_matches(self, fingerprints: Sequence[str]) -> list[tuple[int, int]]:
        """Return pairs of an index into `fingerprints` and that of its indexed near-duplicate."""
        indexed_thumbnails, queries = self._thumbnails, _decode_fingerprints(fingerprints)
        block_means, matches = queries.compute_block_means(), []
        for query in np.flatnonzero(queries.deviation >= MIN_LUMA_DEVIATION).tolist():
            # Block means differ by no more than their cells, so the radius loses no match.
            radius = MAX_LUMA_DIFFERENCE / queries.deviation[query]
            rows = np.array(self._tree.query_ball_point(block_means[query], radius, np.inf), int)
            luma_difference = np.abs(indexed_thumbnails.luma[rows] - queries.luma[query])
            scale = np.maximum(indexed_thumbnails.deviation[rows], queries.deviation[query])
            chroma_difference = np.abs(indexed_thumbnails.chroma[rows] - queries.chroma[query]).max(
                1
            )
            has_grey = indexed_thumbnails.is_grey[rows] | queries.is_grey[query]
            is_match = (
                (indexed_thumbnails.deviation[rows] >= MIN_LUMA_DEVIATION)
                & (1 - np.square(luma_difference).mean(1) / 2 >= MIN_CORRELATION)
                & (luma_difference.max(1) * scale <= MAX_LUMA_DIFFERENCE)
                & (has_grey | (chroma_difference <= MAX_CHROMA_DIFFERENCE))
            )
            matches += [(query, row) for row in rows[is_match].tolist()]
        return matches
