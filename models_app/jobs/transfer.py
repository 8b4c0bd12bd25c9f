"""Export and import a trained model as a safetensors file and a JSON file."""

from hashlib import sha256
from typing import Annotated, Any, Literal

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors import SafetensorError, deserialize

from models_app.filenames import WEIGHTS
from models_app.jobs.leakage import read_model_fingerprints
from models_app.jobs.planning import add_model
from models_app.models import TrainedModel
from models_app.observers.registry import get_model_spec
from psychophysics import files
from psychophysics.csv_io import decode_text
from psychophysics.errors import UserError
from psychophysics.validation import format_validation_error

MAX_BYTES = {WEIGHTS: 2**31, "model.json": 2**28}
Label = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Fingerprint = Annotated[str, Field(pattern="^[A-Za-z0-9+/]{939}=$")]  # 704 bytes in base64


class EpochRecord(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    number: int = Field(ge=1, le=10**6)
    loss: float | None
    validation_accuracy: float | None


class ModelMetadata(BaseModel):
    version: Literal[1]
    name: Label
    kind: Label
    seed: int = Field(ge=0, lt=2**31)
    settings: dict[str, Any]
    categories: list[Label] = Field(min_length=2)
    curves: list[EpochRecord]
    provenance: dict[Label, Label | int | dict[Label, Label]]
    weights_sha256: Digest
    photos_sha256: list[Digest] = Field(min_length=1)
    photo_fingerprints: dict[Digest, Fingerprint] = {}


def export_model(model: TrainedModel) -> dict[str, bytes]:
    """Return the contents of the weights file and model.json of `model`, by file name."""
    if not get_model_spec(model.kind).is_trainable:
        raise UserError(f"{model} was not trained here, so it has no files. Evaluate it by name.")
    if not model.is_ready:
        raise UserError(f"{model} is not trained yet. Export it when its training has finished.")
    weights = files.read_stored_file(model.get_storage_path(WEIGHTS))
    copied_fields = ("kind", "seed", "settings", "categories", "curves", "provenance")
    fingerprints = read_model_fingerprints(model)
    metadata = ModelMetadata(
        version=1,
        name=model.name.partition("@")[0],
        weights_sha256=sha256(weights).hexdigest(),
        photos_sha256=sorted(fingerprints),
        photo_fingerprints={
            digest: fingerprint
            for digest, fingerprint in sorted(fingerprints.items())
            if fingerprint
        },
        **{field: getattr(model, field) for field in copied_fields},
    )
    return {WEIGHTS: weights, "model.json": metadata.model_dump_json(indent=1).encode()}


def check_file_size(name: str, size_bytes: int) -> None:
    if size_bytes > MAX_BYTES[name]:
        limit = f"{MAX_BYTES[name] // 2**20:,} MiB"
        raise UserError(f"{name} is over {limit}. Use the file that `export_model` wrote.")


def import_model(
    metadata_json: bytes, weights: bytes, name: str = "", owner: Any = None
) -> TrainedModel:
    metadata = _parse_metadata(metadata_json)
    spec = get_model_spec(metadata.kind)
    if not spec.is_trainable:
        raise UserError(f"{metadata.kind} is not a model that `train` makes. Export another.")
    if sha256(weights).hexdigest() != metadata.weights_sha256:
        raise UserError(f"{WEIGHTS} is truncated, or is another model's. Copy both files again.")
    try:
        deserialize(weights)
    except SafetensorError as error:
        raise UserError(f"{WEIGHTS} is not a safetensors file. Export the model again.") from error
    model = TrainedModel(
        is_ready=True,
        owner=owner,
        settings=spec.build_settings(metadata.settings).model_dump(),
        **metadata.model_dump(include={"kind", "seed", "categories", "curves", "provenance"}),
    )
    default_storage.save(model.get_storage_path(WEIGHTS), ContentFile(weights))
    try:
        photos = dict.fromkeys(metadata.photos_sha256, "") | metadata.photo_fingerprints
        return add_model(model, name or metadata.name, photos)
    except BaseException:
        default_storage.delete(model.get_storage_path(WEIGHTS))
        raise


def _parse_metadata(metadata_json: bytes) -> ModelMetadata:
    try:
        return ModelMetadata.model_validate_json(decode_text(metadata_json, "model.json"))
    except ValidationError as error:
        first_error = error.errors()[0]
        if first_error["loc"] == ("version",) and first_error["type"] == "literal_error":
            raise UserError("model.json is from a later release. Upgrade Tachisto.") from error
        cause = format_validation_error(error)
        raise UserError(
            f"model.json does not describe a model ({cause:.200}). Use what `export_model` wrote."
        ) from error
