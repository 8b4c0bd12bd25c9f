import csv
import io
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from psychophysics.csv_io import read_numeric_column, read_table
from psychophysics.errors import UserError

CLEAN_CSV = "file,category\na.png,Bär\nb.png,NA\n"


def read_rows(data, **options):
    return read_table(data, "t.csv", ["file", "category"], **options).to_dict("records")


@pytest.mark.parametrize(
    "data",
    [
        CLEAN_CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN_CSV.replace("\n", "\r").encode(),
        CLEAN_CSV.replace(",", "\t").encode("utf-16"),
        CLEAN_CSV.replace(",", ";").encode(),
        CLEAN_CSV.replace(",", " , ").encode(),
        CLEAN_CSV.replace("\n", ",,\n,,,\n\n").encode(),
        CLEAN_CSV.replace("file,category", '"File",CATEGORY ').encode(),
        CLEAN_CSV.replace("ä", "a\u0308").encode(),
        f'"Our pictures, 2nd try\n\n{CLEAN_CSV}'.encode(),
        f"sep=,\n{CLEAN_CSV}file,category\n".encode(),
    ],
)
def test_spreadsheet_variants_of_a_table_read_like_the_clean_one(data):
    assert read_rows(data) == [
        {"file": "a.png", "category": "Bär"},
        {"file": "b.png", "category": "NA"},
    ]


def test_an_alias_applies_only_to_an_absent_column():
    aliases = {"label": "category"}
    assert read_rows(b"file,Label\na,b", aliases=aliases) == [{"file": "a", "category": "b"}]
    assert read_rows(b"file,label,category\na,b,c", aliases=aliases)[0]["category"] == "c"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"file,category\n", "no rows"),
        (b"file,kind\na,b", "no column 'category', only file, kind"),
        (b"file,category,Category\na,b,c", "two columns named 'category'"),
        (b"file,category\n\na,b,c", "line 3, has more cells"),
        (b'file,category\na,"b\nc,d\n', "line 2.*quotation"),
        (CLEAN_CSV.encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_cause(data, message):
    with pytest.raises(UserError, match=message):
        read_rows(data)


def test_numbers_take_either_decimal_mark_but_are_never_guessed():
    table = read_table(b"x;y\n1,5;1\n2.25;1,234\nNA;3", "t.csv", ["x"])
    assert read_numeric_column(table, "x", "t.csv").tolist() == pytest.approx(
        [1.5, 2.25, math.nan], nan_ok=True
    )
    with pytest.raises(UserError, match="line 3: y is '1,234'"):
        read_numeric_column(table, "y", "t.csv")


cell_texts = st.text('ab狗,;"=\n\t ', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(cell_texts, cell_texts), min_size=1), st.sampled_from(",;\t|"))
def test_any_csv_writer_output_round_trips(cells, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("file", "category"), *cells])
    assert [tuple(row.values()) for row in read_rows(text.getvalue().encode())] == cells
