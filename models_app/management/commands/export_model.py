from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from models_app.management.base import get_model_by_name
from psychophysics.errors import UserError
from psychophysics.management.base import TachistoCommand


class Command(TachistoCommand):
    help = "Write a trained model as model.safetensors and model.json."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model")
        parser.add_argument("--out", required=True, type=Path, metavar="DIR")

    def handle(self, *, model: str, out: Path, **_: Any) -> None:
        from models_app.jobs.transfer import export_model

        trained_model = get_model_by_name(model)
        contents = export_model(trained_model)
        if any((out / name).exists() for name in contents):
            raise UserError(f"{out} already holds a model. Use another --out directory.")
        try:
            out.mkdir(parents=True, exist_ok=True)
            for name, data in contents.items():
                (out / name).write_bytes(data)
        except OSError as error:
            for name in contents if out.is_dir() else ():
                (out / name).unlink(missing_ok=True)
            raise UserError(f"Cannot write to {out}: {error.strerror}. Name another.") from error
        self.stdout.write(
            f"Wrote {trained_model} to {out}. `import_model {out}` loads it elsewhere."
        )
