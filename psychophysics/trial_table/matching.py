"""Match the stimulus metadata of imported trials to the study's stimuli, and to each other."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple

from psychophysics.building.variants import get_variant_photos
from psychophysics.models import Stimulus, Study
from psychophysics.scoring.category_names import normalise_imported_name
from psychophysics.trial_table.scoring import NO_TARGET

ID_PREFIX = "\0"  # Distinguishes stimulus 17 from an image named 17.png.
DEFAULT_CONDITION = "all"
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png")
MAX_PATH_DEPTH = 8
MATCH_FIELDS = ("category", "size", "condition")
UNKNOWN_VALUES = ("", None)


class StimulusMetadata(NamedTuple):
    """The metadata of a trial's stimulus. An unknown field is "" or None."""

    stimulus: str
    target: str
    category: str
    size: int | None
    condition: str
    target_id: int = NO_TARGET
    dropped: bool = False
    import_number: int = 0  # of the first import that has it

    def list_known_values(self) -> tuple[object, ...]:
        values = self.category, self.size, self.condition
        return tuple(value for value in values if value not in UNKNOWN_VALUES)


class MetadataIndex:
    """A constant-time index of stimuli by name and by their known `MATCH_FIELDS`."""

    def __init__(self, named_stimuli: Iterable[tuple[str, StimulusMetadata]]) -> None:
        self._groups: dict[str, dict[tuple[str, ...], list[StimulusMetadata]]] = {}
        self._projections: dict[Hashable, dict[Hashable, list[StimulusMetadata]]] = {}
        for name, metadata in named_stimuli:
            self._groups.setdefault(name, {}).setdefault(_list_known_fields(metadata), []).append(
                metadata
            )

    def __contains__(self, name: str) -> bool:
        return name in self._groups

    def find_compatible(
        self, name: str, imported_stimulus: StimulusMetadata
    ) -> list[list[StimulusMetadata]]:
        """Return the stimuli of `name` that contradict no known field of `imported_stimulus`.

        They are in at most eight lists, each in insertion order.
        """
        buckets = []
        for known_fields, group in self._groups.get(name, {}).items():
            shared_fields = tuple(
                field
                for field in known_fields
                if getattr(imported_stimulus, field) not in UNKNOWN_VALUES
            )
            if (projection := self._projections.get((name, known_fields, shared_fields))) is None:
                projection = self._projections[name, known_fields, shared_fields] = {}
                for metadata in group:
                    projection.setdefault(_project_fields(metadata, shared_fields), []).append(
                        metadata
                    )
            if bucket := projection.get(_project_fields(imported_stimulus, shared_fields)):
                buckets.append(bucket)
        return buckets


def match_stimuli(
    imported_stimuli: list[StimulusMetadata], study: Study, session_indices: Sequence[Sequence[int]]
) -> list[StimulusMetadata]:
    """Match each imported stimulus to one of `study`, or infer its missing fields from the others.

    So a model's file may omit the condition that participants' files give for the same image.
    `imported_stimuli` is in import order, and `session_indices` has each session's indices into it.
    """
    study_stimuli = list(_list_built_stimuli(study)) if imported_stimuli else []
    imported_stimuli = _unify_spellings(
        imported_stimuli, [stimulus for _, stimulus in study_stimuli]
    )
    study_index = MetadataIndex((get_image_key(name), metadata) for name, metadata in study_stimuli)
    categories = {metadata.category.lower(): metadata.category for _, metadata in study_stimuli}
    keys = [get_image_key(imported_stimulus.stimulus) for imported_stimulus in imported_stimuli]
    ambiguous_suffixes = _find_ambiguous_suffixes(keys, session_indices)
    names = _shorten_keys(keys, ambiguous_suffixes)
    imported_index = MetadataIndex(
        (name, imported_stimulus)
        for name, imported_stimulus in zip(names, imported_stimuli, strict=True)
        if name
    )
    spellings = dict(
        zip(
            reversed(names),
            (imported_stimulus.stimulus for imported_stimulus in reversed(imported_stimuli)),
            strict=True,
        )
    )
    is_built = not study.is_imported
    resolver = _FieldResolver()

    matched_stimuli = []
    for imported_stimulus, key, name in zip(imported_stimuli, keys, names, strict=True):
        study_stimulus_name, directory = _find_built_name(key, study_index, ambiguous_suffixes)
        # cat/1.png is not the study's dog/1.png.
        category = imported_stimulus.category or categories.get(directory, "")
        buckets = study_index.find_compatible(
            study_stimulus_name, imported_stimulus._replace(category=category)
        )
        buckets += (
            study_index.find_compatible(ID_PREFIX + key, imported_stimulus)
            if key == imported_stimulus.stimulus
            else []
        )
        # A stimulus is listed under at most four spellings of one name.
        if len(study_matches := {metadata for bucket in buckets for metadata in bucket[:5]}) == 1:
            matched_stimuli.append(study_matches.pop())
            continue
        buckets = imported_index.find_compatible(name, imported_stimulus)
        inferred_values = {
            field: value
            for field in ("target", *MATCH_FIELDS)
            if getattr(imported_stimulus, field) in UNKNOWN_VALUES
            and (value := resolver.resolve(field, buckets, imported_stimulus)) is not None
        }
        metadata = imported_stimulus._replace(stimulus=spellings[name], **inferred_values)
        if not metadata.condition:
            single_condition = (
                None
                if is_built
                else resolver.resolve("condition", [imported_stimuli], imported_stimulus)
            )
            metadata = metadata._replace(condition=single_condition or DEFAULT_CONDITION)
        matched_stimuli.append(metadata)
    return _assign_ids(matched_stimuli, session_indices, "imported " if is_built else "")


@lru_cache(2**16)
def get_image_key(name: str) -> str:
    """Normalise an image name: lower case, forward slashes and no file extension."""
    key = name.lower()
    if not key.endswith(IMAGE_SUFFIXES):
        return key
    path_segments = key.rpartition(".")[0].replace("\\", "/").split("/")
    return "/".join(segment for segment in path_segments if segment not in ("", ".")) or key


class _FieldResolver:
    """Resolve a field to its unanimous value at the time of import, ignoring later imports."""

    def __init__(self) -> None:
        self._first_values: dict[tuple[int, str], list[tuple[Any, int]]] = {}

    def resolve(
        self, field: str, buckets: list[list[StimulusMetadata]], imported_stimulus: StimulusMetadata
    ) -> Any:
        import_numbers: dict[Any, int] = {}
        for bucket in buckets:
            for value, import_number in self._list_first_values(field, bucket):
                import_numbers[value] = min(import_number, import_numbers.get(value, import_number))
        if not import_numbers:
            return None
        max_import_number = max(imported_stimulus.import_number, min(import_numbers.values()))
        values = [
            value
            for value, import_number in import_numbers.items()
            if import_number <= max_import_number
        ]
        return values[0] if len(values) == 1 else None

    def _list_first_values(
        self, field: str, bucket: list[StimulusMetadata]
    ) -> list[tuple[Any, int]]:
        """Return the first two distinct values of `field`, each with its import's number."""
        if (key := (id(bucket), field)) not in self._first_values:
            values: dict[Any, int] = {}
            for metadata in bucket:
                if (value := getattr(metadata, field)) not in UNKNOWN_VALUES:
                    values.setdefault(value, metadata.import_number)
            self._first_values[key] = list(islice(values.items(), 2))
        return self._first_values[key]


def _list_known_fields(metadata: StimulusMetadata) -> tuple[str, ...]:
    return tuple(field for field in MATCH_FIELDS if getattr(metadata, field) not in UNKNOWN_VALUES)


def _project_fields(metadata: StimulusMetadata, fields: tuple[str, ...]) -> Hashable:
    return tuple(getattr(metadata, field) for field in fields)


def _list_suffixes(key: str) -> list[str]:
    """Return `a/b/c`, `b/c` and `c` for `a/b/c`."""
    path_segments = key.rsplit("/", MAX_PATH_DEPTH)
    return ["/".join(path_segments[start:]) for start in range(len(path_segments))]


def _find_ambiguous_suffixes(keys: list[str], session_indices: Sequence[Sequence[int]]) -> set[str]:
    """Return the path suffixes that two images of one session share, as in dog/1 and cat/1."""
    if not any("/" in key for key in keys):
        return set()
    suffixes = cache(_list_suffixes)
    return _find_conflicts(
        session_indices, lambda index: ((suffix, keys[index]) for suffix in suffixes(keys[index]))
    )


def _find_conflicts(
    session_indices: Sequence[Sequence[int]], list_pairs: Callable[[int], Iterable[tuple[str, str]]]
) -> set[str]:
    """Return the keys that have two values within one session of `session_indices`."""
    conflicts = set()
    for indices in session_indices:
        values: dict[str, str] = {}
        for index in indices:
            for key, value in list_pairs(index):
                if values.setdefault(key, value) != value:
                    conflicts.add(key)
    return conflicts


def _shorten_keys(keys: list[str], ambiguous_suffixes: set[str]) -> list[str]:
    """Remove leading directories where another observer names the same image without them."""
    usable_keys = set(keys) - ambiguous_suffixes - {""}
    shortest_suffixes = {
        key: next(
            (suffix for suffix in reversed(_list_suffixes(key)) if suffix in usable_keys), key
        )
        for key in set(keys)
    }
    return [shortest_suffixes[key] for key in keys]


def _find_built_name(
    key: str, study_index: MetadataIndex, ambiguous_suffixes: set[str]
) -> tuple[str, str]:
    """Return the longest suffix of `key` in `study_index`, and the directory removed, if any."""
    directories = key.split("/")[:-1]
    for suffix in _list_suffixes(key):
        if suffix in study_index and (suffix == key or suffix not in ambiguous_suffixes):
            return suffix, directories[-1] if suffix != key and "/" not in suffix else ""
    return key, ""


def _list_built_stimuli(study: Study) -> Iterator[tuple[str, StimulusMetadata]]:
    """Yield each main stimulus under each name: its id, its photo's and its image files'."""
    stimuli = Stimulus.objects.filter(target__study=study, target__role="main").order_by("pk")
    rows = stimuli.values_list(
        *("pk", "target_id", "target__category", "target__size", "condition"),
        *("target__dropped", "target__annotation__photo__name", "frames"),
    )
    variants: Mapping[int, Any] = get_variant_photos(study)
    for pk, target_id, category, size, condition, is_dropped, photo, frames in rows:
        metadata = StimulusMetadata(
            str(pk), str(target_id), category, size, condition, target_id, is_dropped
        )
        photo = variants[pk].name if pk in variants else photo
        session_indices = [photo, *(frame["file"] for frame in frames if frame["role"] == "image")]
        for name in {
            f"{ID_PREFIX}{pk}",
            *session_indices,
            *(file.rpartition("/")[2] for file in session_indices),
        }:
            yield name, metadata


def _unify_spellings(
    imported_stimuli: list[StimulusMetadata], study_stimuli: list[StimulusMetadata]
) -> list[StimulusMetadata]:
    """Unify spellings such as `Full` and `full`, or 0.10 and 0.1: the study's, else the first."""
    first_spellings: dict[str, str] = {}

    @cache
    def get_spelling(name: str) -> str:
        return first_spellings.setdefault(normalise_imported_name(name), name)

    for metadata in study_stimuli:
        get_spelling(metadata.category)
        get_spelling(metadata.condition)
    return [
        imported_stimulus._replace(
            category=get_spelling(imported_stimulus.category),
            condition=get_spelling(imported_stimulus.condition),
        )
        for imported_stimulus in imported_stimuli
    ]


def _assign_ids(
    matched_stimuli: list[StimulusMetadata], session_indices: Sequence[Sequence[int]], prefix: str
) -> list[StimulusMetadata]:
    """Assign each variant of an image a unique id, from its metadata and if needed its target."""
    variants = defaultdict(set)
    for metadata in matched_stimuli:
        if metadata.target_id == NO_TARGET:
            variants[metadata.stimulus].add(metadata.list_known_values())
    multi_target_stimuli = set()
    if any(metadata.target and metadata.target_id == NO_TARGET for metadata in matched_stimuli):
        multi_target_stimuli = _find_conflicts(
            session_indices,
            lambda index: [matched_stimuli[index][:2]] if matched_stimuli[index].target else [],
        )

    def assign_id(metadata: StimulusMetadata) -> StimulusMetadata:
        if metadata.target_id != NO_TARGET:
            return metadata
        stimulus, target = metadata.stimulus, metadata.target or metadata.stimulus
        labels = [metadata.target] if metadata.target and stimulus in multi_target_stimuli else []
        if len(variants[stimulus]) > 1:
            labels += map(str, metadata.list_known_values())
        if stimulus and labels:
            stimulus += f" ({', '.join(labels)})"
        return metadata._replace(
            stimulus=stimulus and prefix + stimulus, target=target and prefix + target
        )

    return list(map(assign_id, matched_stimuli))
