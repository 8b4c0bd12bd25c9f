"""The cortex model as a scikit-learn estimator."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
from PIL.Image import Image
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from cortex import device, model_file, visualisation
from cortex.errors import CortexError
from cortex.images import ImageLike, to_greyscale
from cortex.layers.artmap import ArtmapReadout
from cortex.layers.ridge import RidgeReadout
from cortex.pathways.base import Pathway, Progress, iter_batches
from cortex.pathways.contours import ContourPathway
from cortex.pathways.dense import DensePathway
from cortex.settings import Settings, Window, resolve_preset

FORMAT_VERSION = 1
CHUNK_SIZE = 256  # images per call to the readout

Images = Iterable[ImageLike]


class CortexClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Classify images, given as PIL images, arrays or paths, of any size.

    `preset` is "default", "paper" or a `Settings`. The same `random_state` gives the same model.
    """

    def __init__(self, preset: str | Settings = "default", random_state: int | None = 0) -> None:
        self.preset = preset
        self.random_state = random_state

    @property
    def backend(self) -> str:
        """The name of the compute back end: cuda, amdgpu, metal, vulkan or cpu."""
        return device.get_device().name

    def fit(
        self,
        images: Images,
        y: Iterable[Any],
        background: Images = (),
        progress: Progress = lambda fraction: None,
    ) -> Self:
        """Fit the known features and the readout to `images` and their labels `y`.

        `background` holds negative images for HAR. `progress` receives the fraction completed.
        """
        images = _to_image_sequence(images)
        classes, labels = np.unique(_to_label_array(y, len(images)), return_inverse=True)
        rng = np.random.default_rng(self.random_state)
        pathway, readout = _create_pathway_and_readout(
            resolve_preset(self.preset), int(rng.integers(2**31))
        )
        with device.lock:
            pathway.fit_features(
                images,
                labels,
                _to_image_sequence(background),
                rng,
                lambda fraction: progress(fraction / 5),
            )
        order, learnt_count = rng.permutation(len(images)), 0
        for signatures in _iter_signatures(pathway, images, order):
            readout.add_examples(
                signatures, labels[order[learnt_count : learnt_count + len(signatures)]]
            )
            learnt_count += len(signatures)
            progress(0.2 + 0.7 * learnt_count / len(images))
        readout.finish_fit()
        progress(1.0)
        self.pathway_, self.readout_, self.classes_ = pathway, readout, classes
        self._readout_columns = np.arange(len(classes))
        return self

    def partial_fit(self, images: Images, y: Iterable[Any], classes: Any = None) -> Self:
        """Update the readout with `images` of existing or new classes, retaining earlier training.

        The known features are fixed by the first call. `classes` is ignored.
        """
        if not hasattr(self, "classes_"):
            return self.fit(images, y)
        images = _to_image_sequence(images)
        class_names = _to_label_array(y, len(images))
        if (class_names.dtype.kind == "U") != (self.classes_.dtype.kind == "U"):
            raise CortexError("The labels mix text and numbers. Use the same type as in `fit`.")
        # Encode all images before updating, so that an unreadable one leaves the model unchanged.
        chunks = list(_iter_signatures(self.pathway_, images, np.arange(len(images))))
        readout_classes = self.classes_[np.argsort(self._readout_columns)]
        readout_classes = np.concatenate(
            [readout_classes, np.setdiff1d(class_names, readout_classes)]
        )
        readout_columns = np.argsort(readout_classes)
        labels = readout_columns[np.searchsorted(readout_classes[readout_columns], class_names)]
        for signatures, chunk_labels in zip(chunks, split_into_chunks(labels), strict=True):
            self.readout_.add_examples(signatures, chunk_labels)
        self.classes_, self._readout_columns = readout_classes[readout_columns], readout_columns
        return self

    def transform(self, images: Images) -> np.ndarray:
        """Return each image's signature, the feature vector that the readout classifies."""
        return np.concatenate(list(self._iter_signature_chunks(images)))

    def predict_proba(self, images: Images) -> np.ndarray:
        """Return probabilities with one row per image and one column per entry of `classes_`."""
        logits = np.concatenate(
            [self.readout_.compute_logits(chunk) for chunk in self._iter_signature_chunks(images)]
        )
        return softmax(logits[:, self._readout_columns].astype(float), axis=1)

    def predict(self, images: Images) -> np.ndarray:
        class_indices = self.predict_proba(images).argmax(axis=1)
        return self.classes_[class_indices]

    def inside(self, image: ImageLike) -> dict[str, dict[str, Image]]:
        """Render each layer's output for `image`, keyed by layer and then by caption."""
        check_is_fitted(self)
        with device.lock:
            return visualisation.render_layers(self.pathway_, to_greyscale(image))

    def _iter_signature_chunks(self, images: Images) -> Iterator[np.ndarray]:
        check_is_fitted(self)
        images = _to_image_sequence(images)
        if not len(images):
            raise CortexError("`images` is empty. Pass at least one image.")
        return _iter_signatures(self.pathway_, images, np.arange(len(images)))

    def to_arrays(self, memory: bool = True) -> dict[str, np.ndarray]:
        """Serialise the model as numeric arrays.

        `memory=False` omits a ridge readout's training signatures, which `partial_fit` needs.
        """
        check_is_fitted(self)
        header = {
            "format": FORMAT_VERSION,
            "settings": asdict(self.pathway_.settings),
            "random_state": None if self.random_state is None else int(self.random_state),
            "classes": self.classes_.tolist(),
            "arrival": self._readout_columns.tolist(),
        }
        arrays = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
        arrays |= self.pathway_.get_state_dict() | self.readout_.get_state_dict(memory)
        return {name: np.ascontiguousarray(values) for name, values in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        try:
            header = json.loads(arrays["header"].tobytes())
            if header["format"] > FORMAT_VERSION:
                raise CortexError("This model was saved by a later release. Upgrade to open it.")
            stored_settings = header["settings"]
            stored_settings |= {
                name: tuple(stored_settings[name]) for name in ("sides_px", "gabor")
            }
            settings = Settings(
                **stored_settings
                | {"windows": tuple(Window(**window) for window in stored_settings["windows"])}
            )
            model = cls(settings, header["random_state"])
            seed = int(np.random.default_rng(model.random_state).integers(2**31))
            model.pathway_, model.readout_ = _create_pathway_and_readout(settings, seed)
            with device.lock:
                model.pathway_.load_state_dict(arrays)
            model.readout_.load_state_dict(arrays)
            model.classes_ = np.array(header["classes"])
            model._readout_columns = np.array(header["arrival"])
            model.predict([np.zeros((1, 1))])  # raises if the array shapes are inconsistent
        except CortexError:
            raise
        except (LookupError, TypeError, ValueError) as error:
            raise CortexError(f"Not a valid cortex model ({error}). Save it again.") from error
        return model

    def save(self, path: str | os.PathLike[str], memory: bool = True) -> None:
        """Write the model atomically to the safetensors file at `path`."""
        model_file.write_arrays(self.to_arrays(memory), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls.from_arrays(model_file.read_arrays(path))

    def __getstate__(self) -> dict[str, Any]:
        """Return the serialised model for `copy` and joblib, as device arrays cannot be pickled."""
        arrays = self.to_arrays() if hasattr(self, "classes_") else None
        return {"parameters": self.get_params(), "arrays": arrays}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["arrays"]:
            self.__dict__.update(vars(self.from_arrays(state["arrays"])))
        self.__dict__.update(state["parameters"])


def create_readout(settings: Settings, seed: int) -> RidgeReadout | ArtmapReadout:
    if settings.map_field == "ridge":
        return RidgeReadout(settings.shrinkage, seed)
    return ArtmapReadout(settings.vigilance)


def split_into_chunks(items: Any) -> list[Any]:
    return [items[start : start + CHUNK_SIZE] for start in range(0, len(items), CHUNK_SIZE)]


def _create_pathway_and_readout(
    settings: Settings, seed: int
) -> tuple[Pathway, RidgeReadout | ArtmapReadout]:
    pathway = DensePathway(settings) if settings.windows else ContourPathway(settings)
    return pathway, create_readout(settings, seed)


def _iter_signatures(
    pathway: Pathway, images: Sequence[ImageLike], order: np.ndarray
) -> Iterator[np.ndarray]:
    for chunk_indices in split_into_chunks(order):
        with device.lock:
            rows = [
                pathway.compute_signatures(batch) for batch in iter_batches(images, chunk_indices)
            ]
        yield np.concatenate(rows)


def _to_image_sequence(images: Images) -> Sequence[ImageLike]:
    if isinstance(images, str | os.PathLike) and Path(images).is_dir():
        raise CortexError(f"{images} is a directory. Pass a list of its image files.")
    if isinstance(images, Image | str | os.PathLike):
        raise CortexError("This is one image where a list was expected. Write [image].")
    # A single colour image would otherwise be read as a stack of images 3 px wide.
    if isinstance(images, np.ndarray) and images.ndim == 3 and images.shape[2] <= 4:
        raise CortexError("This array looks like one colour image. Put the images in a list.")
    return images if isinstance(images, Sequence) else list(images)


def _to_label_array(y: Iterable[Any], image_count: int) -> np.ndarray:
    label_list = list(y)
    if len(label_list) != image_count or not image_count:
        raise CortexError(
            f"There are {image_count} images and {len(label_list)} labels. Give one for each."
        )
    labels = np.array(label_list)
    is_text = all(isinstance(label, str) for label in label_list)
    is_numeric = labels.dtype.kind in "buif" and labels.ndim == 1 and np.isfinite(labels).all()
    if not is_text and not is_numeric:
        raise CortexError("Labels must be all text or all numbers, with none missing.")
    return labels
