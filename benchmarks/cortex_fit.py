"""The time and peak memory of one fit: python -m benchmarks.cortex_fit FOLDER COUNT

Images are sampled from a directory of classes, with repeats if it has fewer than COUNT.
"""

import argparse
import json
import resource
import time
from pathlib import Path

import numpy as np

from benchmarks.costs import get_peak_memory_gib
from cortex import CortexClassifier, class_directories

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("count", type=int)
options = parser.parse_args()
classes = class_directories.read_dataset(options.folder).classes
labelled_paths = [(path, name) for name, paths in classes.items() for path in paths]
sample_indices = np.resize(np.random.default_rng(0).permutation(len(labelled_paths)), options.count)
paths, names = zip(*(labelled_paths[index] for index in sample_indices), strict=True)
start = time.perf_counter()
CortexClassifier().fit(paths, names)
seconds = time.perf_counter() - start
peak_gib = get_peak_memory_gib(resource.getrusage(resource.RUSAGE_SELF))
print(json.dumps({"images": options.count, "seconds": seconds, "peak_gib": peak_gib}))
