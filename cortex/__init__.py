"""An image classifier modelled on the visual cortex, after Woodbeck, Roth and Chen (2008).

CortexClassifier().fit(images, labels).predict(more_images)
"""

from typing import TYPE_CHECKING, Any

from cortex.errors import CortexError
from cortex.settings import PRESETS, Settings, Window

if TYPE_CHECKING:
    from cortex.classifier import CortexClassifier

__all__ = ["PRESETS", "CortexClassifier", "CortexError", "Settings", "Window"]


def __getattr__(name: str) -> Any:
    """Import Quadrants and scikit-learn lazily, so that `--help` stays fast."""
    if name != "CortexClassifier":
        raise AttributeError(f"module 'cortex' has no attribute {name!r}")
    from cortex.classifier import CortexClassifier

    return CortexClassifier
