from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from models_app.filenames import WEIGHTS
from psychophysics.errors import UserError
from psychophysics.management.base import TachistoCommand


class Command(TachistoCommand):
    help = "Add a model that `export_model` wrote."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="It holds model.json and model.safetensors.")
        parser.add_argument("--name", default="", help="Default: the name it had.")

    def handle(self, *, folder: Path, name: str, **_: Any) -> None:
        from models_app.jobs.transfer import check_file_size, import_model

        folder = folder.parent if folder.is_file() else folder
        contents = []
        for path in (folder / "model.json", folder / WEIGHTS):
            try:
                check_file_size(path.name, path.stat().st_size)
                contents.append(path.read_bytes())
            except OSError as error:
                advice = "Name the directory that `export_model` wrote."
                raise UserError(f"Cannot read {path}: {error.strerror}. {advice}") from error
        model = import_model(contents[0], contents[1], name)
        self.stdout.write(f"Imported {model}. Next: `evaluate {model} --study SLUG`.")
