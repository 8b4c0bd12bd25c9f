"""Read large queries into columns. Text is categorical, so work is done once per distinct value."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from django.db import connection
from django.db.models import QuerySet
from numpy.typing import ArrayLike

ROWS_PER_FETCH = 20_000


def read_columns(queryset: QuerySet[Any], fields: Mapping[str, type]) -> pd.DataFrame:
    """Read `fields`, each an int, a float (NULL is NaN) or a str, without per-row ORM overhead."""
    blocks = [np.empty((0, len(fields)), dtype=object)]
    with connection.cursor() as cursor:
        cursor.execute(*queryset.values_list(*fields).query.sql_with_params())
        while block := cursor.fetchmany(ROWS_PER_FETCH):
            cells = np.fromiter(chain.from_iterable(block), object, len(block) * len(fields))
            blocks.append(cells.reshape(len(block), -1))
    cells = np.concatenate(blocks)
    return pd.DataFrame(
        {
            name: to_categorical(column) if field_type is str else column.astype(field_type)
            for (name, field_type), column in zip(fields.items(), cells.T, strict=True)
        }
    )


def to_categorical(values: ArrayLike | Sequence[str | None]) -> pd.Categorical:
    codes, unique_values = pd.factorize(np.asarray(values, dtype=object))
    return pd.Categorical.from_codes(codes, pd.Index(unique_values, dtype=str), validate=False)


def repeat_categorical(value: str, row_count: int) -> pd.Categorical:
    return to_categorical([value]).take(np.zeros(row_count, dtype=int))


def look_up_rows(lookup_table: pd.DataFrame, keys: ArrayLike) -> pd.DataFrame:
    """Return the row of `lookup_table` for each of `keys`, which are labels of its index."""
    return lookup_table.take(lookup_table.index.get_indexer(pd.Index(keys))).reset_index(drop=True)


def concatenate_tables(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate `tables` with equal columns by row, preserving categorical dtypes."""
    if len(tables) == 1:
        return tables[0]
    return pd.DataFrame(
        {
            name: pd.api.types.union_categoricals([table[name] for table in tables])
            if isinstance(dtype, pd.CategoricalDtype)
            else pd.concat([table[name] for table in tables], ignore_index=True)
            for name, dtype in tables[0].dtypes.items()
        }
    )


def drop_unused_categories(column: pd.Series) -> pd.Categorical:
    """Drop unused categories without the sort that `remove_unused_categories` performs."""
    codes = column.cat.codes.to_numpy().astype(np.intp)
    is_used = np.bincount(codes + 1, minlength=len(column.cat.categories) + 1)[1:] > 0
    new_codes = np.append(np.cumsum(is_used) - 1, -1)
    return pd.Categorical.from_codes(
        new_codes[codes], column.cat.categories[is_used], validate=False
    )
