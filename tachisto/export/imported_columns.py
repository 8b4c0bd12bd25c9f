"""Append the extra columns of imported files to the exported trials."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from itertools import batched

import pandas as pd

from psychophysics.models import ImportedTrial, Study

ROWS_PER_QUERY = 5000
ORIGINAL_OBSERVER = "original_observer"
NEGATIVE_NUMBER = re.compile(r"-(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d{1,3})?", re.ASCII)
ON_REQUEST_SUFFIX = " Exported only on request."


class ImportedColumns:
    """A study's extra imported columns. Names in `reserved_names` get the prefix `imported_`."""

    def __init__(
        self, study: Study, reserved_names: Collection[str], include_recruiter_ids: bool
    ) -> None:
        headers: dict[str, str] = {}
        identifying_keys: set[str] = set()
        self._original_observers: dict[int, str] = {}
        for session in study.imported_sessions.order_by("pk").iterator():
            for key, header in session.extra_columns:
                headers.setdefault(key, header)
            identifying_keys.update(session.identifying_columns)
            if include_recruiter_ids and session.original_observer:
                self._original_observers[session.pk] = session.original_observer
        self.descriptions: dict[str, str] = {}
        if self._original_observers:
            self.descriptions[ORIGINAL_OBSERVER] = (
                f"The observer's name in their file.{ON_REQUEST_SUFFIX}"
            )
        self._keys: dict[str, str] = {}  # exported name -> key of `ImportedTrial.extra`
        for key, header in headers.items():
            if key in identifying_keys and not include_recruiter_ids:
                continue
            name = key
            while (
                name in reserved_names
                or name in self.descriptions
                or (name != key and name in headers)
            ):
                name = f"imported_{name}"
            self._keys[name] = key
            suffix = ON_REQUEST_SUFFIX if key in identifying_keys else ""
            self.descriptions[name] = f"The column {header!r} of an imported file.{suffix}"

    def append_columns(self, trials: pd.DataFrame) -> Iterator[pd.DataFrame]:
        """Yield `trials` in chunks, with the extra columns appended."""
        if not self.descriptions or trials.empty:
            yield trials
            return
        for indices in batched(range(len(trials)), ROWS_PER_QUERY, strict=False):
            chunk = trials.iloc[indices[0] : indices[-1] + 1]
            trial_ids = chunk["imported_trial_id"].tolist()
            rows = ImportedTrial.objects.filter(pk__in=set(trial_ids))
            extras_by_id = {
                pk: (session_id, extra or {})
                for pk, session_id, extra in rows.values_list("pk", "session_id", "extra")
            }
            trial_extras = [extras_by_id.get(pk, (0, {})) for pk in trial_ids]
            columns = {
                name: [_convert_cell(extra.get(key)) for _, extra in trial_extras]
                for name, key in self._keys.items()
            }
            if self._original_observers:
                columns[ORIGINAL_OBSERVER] = [
                    self._original_observers.get(pk) for pk, _ in trial_extras
                ]
            # `trials` has working columns that are not exported, and a file can have their names.
            chunk = chunk.drop(columns=list(columns), errors="ignore")
            yield pd.concat([chunk, pd.DataFrame(columns, chunk.index, dtype=object)], axis=1)


def _convert_cell(cell: str | None) -> str | Decimal | None:
    """Convert a negative number to Decimal, so that CSV formula escaping leaves it unchanged."""
    return Decimal(cell) if cell and NEGATIVE_NUMBER.fullmatch(cell) else cell
