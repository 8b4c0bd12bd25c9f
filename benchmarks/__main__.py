"""Run one benchmark beside its peer."""

import argparse
import json
import sys
from contextlib import redirect_stdout
from importlib import import_module

from rich import print_json

MAIN_BENCHMARKS = ("timing", "texture", "saves", "catnet", "cortex")
OTHER_BENCHMARKS = (
    "blur",
    "importing",
    "dashboard",
    "coverage",
    "crowd",
    "crashes",
    "features",
    "network",
    "memory",
    "near_duplicates",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("name", choices=MAIN_BENCHMARKS + OTHER_BENCHMARKS)
parser.add_argument("--json", action="store_true", help="print plain JSON on one line")
arguments = parser.parse_args()
with redirect_stdout(sys.stderr):
    result = import_module(f"benchmarks.{arguments.name}").run()
if arguments.json:
    print(json.dumps(result))
else:
    print_json(data=result)
