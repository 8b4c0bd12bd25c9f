"""The `tachisto` command with the tests' job registered, also in the workers that it spawns."""

import sys
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))
import_module("tests.support.file_job")

if __name__ == "__main__":
    import_module("tachisto.cli").main()
