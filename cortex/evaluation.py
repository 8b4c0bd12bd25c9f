"""The paper's benchmark: seeded splits with N training images per class."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import cortex
from cortex.class_directories import ImageDataset
from cortex.errors import CortexError
from cortex.settings import Settings

Progress = Callable[[float], None]
LabelledPaths = list[tuple[Path, str]]


@dataclass(frozen=True)
class SplitProtocol:
    """The number of images of each class in each subset.

    The first `reserve` images of a class are for hyperparameter selection. They may be trained on
    but are never tested, unless `validate` is set: then only they are split.

    The first `anchors` images of a class are in every split's training set. The known features are
    then fitted once, on them, so each image is encoded once and only the readout is refitted.
    """

    train: int
    test: int | None = None  # maximum per class; None tests all remaining images
    reserve: int = 0
    validate: bool = False
    anchors: int = 0

    def __post_init__(self) -> None:
        if self.validate and self.reserve <= self.train:
            raise CortexError("--validate splits the reserved images. Set --reserve above --train.")
        if self.anchors > self.train:
            raise CortexError("Anchors are training images. Set --anchors to at most --train.")

    def get_eligible_files(self, files: Sequence[Path]) -> Sequence[Path]:
        return files[: self.reserve] if self.validate else files


def split_dataset(
    classes: Mapping[str, Sequence[Path]], protocol: SplitProtocol, seed: int
) -> tuple[LabelledPaths, LabelledPaths]:
    rng = np.random.default_rng(seed)
    train_set: LabelledPaths = []
    test_set: LabelledPaths = []
    for class_name, class_files in classes.items():
        files = protocol.get_eligible_files(class_files)
        first_test_index = max(protocol.anchors, 0 if protocol.validate else protocol.reserve)
        test_count = min(
            len(files) - max(protocol.train, first_test_index), protocol.test or len(files)
        )
        if test_count < 1:
            raise CortexError(
                f"The class {class_name!r} has {len(files)} distinct images to split, so "
                "none is left to test. Lower --train, change --reserve, or --skip the class."
            )
        test_indices = (
            first_test_index + rng.permutation(len(files) - first_test_index)[:test_count]
        )
        remaining_indices = rng.permutation(
            np.setdiff1d(np.arange(protocol.anchors, len(files)), test_indices)
        )
        train_indices = [*range(protocol.anchors), *remaining_indices.tolist()][: protocol.train]
        train_set += [(files[index], class_name) for index in train_indices]
        test_set += [(files[index], class_name) for index in test_indices.tolist()]
    return train_set, test_set


def iter_confusion_matrices(
    dataset: ImageDataset,
    protocol: SplitProtocol,
    settings: Settings,
    seeds: range,
    progress: Progress,
) -> Iterator[np.ndarray]:
    """Yield the confusion matrix (true class by predicted class) of each seed's split.

    `progress` receives the fraction completed of the current split.
    """
    from sklearn.metrics import confusion_matrix

    signatures = (
        encode_dataset(dataset, protocol, settings, seeds[0], progress) if protocol.anchors else {}
    )
    for seed in seeds:
        train_set, test_set = split_dataset(dataset.classes, protocol, seed)
        paths, true_labels = zip(*test_set, strict=True)
        if signatures:
            predicted_labels = _predict_from_signatures(
                signatures, train_set, paths, settings, seed
            )
        else:
            predicted_labels = _fit_classifier(
                dataset, train_set, settings, seed, progress
            ).predict(paths)
        yield confusion_matrix(true_labels, predicted_labels, labels=list(dataset.classes))


def encode_dataset(
    dataset: ImageDataset,
    protocol: SplitProtocol,
    settings: Settings,
    seed: int,
    progress: Progress,
) -> dict[Path, np.ndarray]:
    """Fit the known features on the anchor images, and return every image's signature."""
    from cortex.classifier import split_into_chunks

    eligible_files = {
        class_name: protocol.get_eligible_files(files)
        for class_name, files in dataset.classes.items()
    }
    anchors = [
        (path, class_name)
        for class_name in eligible_files
        for path in eligible_files[class_name][: protocol.anchors]
    ]
    model = _fit_classifier(dataset, anchors, settings, seed, progress)
    paths, rows = [path for files in eligible_files.values() for path in files], []
    for chunk in split_into_chunks(paths):
        rows += list(model.transform(chunk))
        progress((1 + len(rows) / len(paths)) / 2)
    return dict(zip(paths, rows, strict=True))


def _fit_classifier(
    dataset: ImageDataset,
    train_set: LabelledPaths,
    settings: Settings,
    seed: int,
    progress: Progress,
) -> "cortex.CortexClassifier":
    paths, class_names = zip(*train_set, strict=True)
    model = cortex.CortexClassifier(settings, seed)
    return model.fit(
        paths, class_names, dataset.background, lambda fraction: progress(fraction / 2)
    )


def _predict_from_signatures(
    signatures: Mapping[Path, np.ndarray],
    train_set: LabelledPaths,
    paths: Sequence[Path],
    settings: Settings,
    seed: int,
) -> np.ndarray:
    from cortex.classifier import create_readout, split_into_chunks

    class_names, labels = np.unique(
        [class_name for _, class_name in train_set], return_inverse=True
    )
    readout = create_readout(settings, seed)
    for chunk in split_into_chunks(np.random.default_rng(seed).permutation(len(train_set))):
        readout.add_examples(
            np.stack([signatures[train_set[index][0]] for index in chunk]), labels[chunk]
        )
    logits = [
        readout.compute_logits(np.stack([signatures[path] for path in chunk]))
        for chunk in split_into_chunks(paths)
    ]
    return class_names[np.concatenate(logits).argmax(axis=1)]


def summarise_splits(confusion_matrices: Sequence[np.ndarray]) -> dict[str, Any]:
    """Return each split's mean per-class accuracy, and their mean and sample standard deviation."""
    accuracies = [
        float((matrix.diagonal() / matrix.sum(axis=1)).mean()) for matrix in confusion_matrices
    ]
    return {
        "accuracies": accuracies,
        "mean": float(np.mean(accuracies)),
        "deviation": float(np.std(accuracies, ddof=1)) if len(confusion_matrices) > 1 else None,
        "confusions": np.sum(confusion_matrices, axis=0).tolist(),
    }
