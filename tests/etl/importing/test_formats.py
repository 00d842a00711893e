import csv
import gzip
import io
import json
from datetime import date

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foodchi.etl.importing import delimited
from tests.support import query

CLEAN = (
    'user_id,recipe_id,date,rating,title\n007,10,2002-05-02,4.5,红烧肉\n7,11,2002-05-26,0,"toast, plain"\n'
)
COLUMNS = "user_id, recipe_id, rating, starred_at, title"
EXPECTED = [
    ("007", "10", 4.5, "2002-05-02 00:00:00", "红烧肉"),
    ("7", "11", None, "2002-05-26 00:00:00", "toast, plain"),
]
RECORDS = [
    {"user_id": "007", "recipe_id": 10, "date": date(2002, 5, 2), "rating": 4.5, "title": "红烧肉"},
    {"user_id": "7", "recipe_id": 11, "date": date(2002, 5, 26), "rating": None, "title": "toast, plain"},
]
HEADER, FIRST, SECOND = CLEAN.splitlines(keepends=True)
AS_SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "header as words": "User ID,Recipe ID ,DATE,Rating,Title\n" + FIRST + SECOND,
    "title above": "My stars, 2002\n\n" + CLEAN,
    "separator line": "sep=,\n" + CLEAN,
    "blank rows": HEADER + "\n" + FIRST + "  \n,,,,\n" + SECOND + "\n",
    "joined files": HEADER + FIRST + HEADER + SECOND,
    "semicolons": "user;recipe;date;rating;title\n"
    "007;10;02.05.2002;4,5;红烧肉\n7;11;26.05.2002;;toast, plain\n",
    "tabs": CLEAN.replace(",", "\t").replace("\t plain", ", plain"),
    "spaces": CLEAN.replace(",", ", "),
    "trailing separator": HEADER + FIRST.replace("\n", ",\n") + SECOND,
    "float ids": CLEAN.replace(",10,", ",10.0,"),
    "line break in a value": CLEAN.replace(", plain", ",\nplain"),
    "NUL": CLEAN.replace("红烧肉", "红烧肉\0"),
}


@pytest.mark.parametrize("content", AS_SAVED.values(), ids=AS_SAVED)
def test_a_file_as_people_save_it_loads_like_a_clean_one(load, stored, content):
    load(content)
    assert stored(COLUMNS) == EXPECTED


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def parquet(records):
    pyarrow.parquet.write_table(pa.Table.from_pylist(records), content := io.BytesIO())
    return content.getvalue()


SHEET = [["Stars"], [], list(RECORDS[0]), *(list(record.values()) for record in RECORDS)]
FORMATS = {
    "stars.csv": CLEAN.encode(),
    "stars.JSONL": "\n".join(json.dumps(record, default=str) for record in RECORDS).encode(),
    "stars.parquet": parquet(RECORDS),
    "stars.xlsx": workbook([["Notes"]], SHEET),
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_rows(load, stored, name, zipped):
    load(gzip.compress(FORMATS[name]) if zipped else FORMATS[name], name=name + ".gz" * zipped)
    assert stored(COLUMNS) == EXPECTED


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-16-le"])
def test_other_encodings_need_the_flag_that_the_error_names(load, stored, encoding):
    assert "--encoding" in load(CLEAN.encode(encoding), status=2).err
    load(CLEAN.encode(encoding), "--encoding", encoding)
    assert stored(COLUMNS) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"who,what\n1,2\n", "it has: who, what"),
        ("a.csv", b"user,recipe,rating,Rating\n1,2,3,4\n", "two columns"),
        ("a.csv", b"x" * 1_100_000, "limit of 1,000,000"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-12], "ended before"),
        ("a.zip", b"PK", "unpack it"),
        ("a.xlsx", b"nonsense", "not a whole workbook"),
        ("a.xlsx", workbook(SHEET, SHEET), "all fit"),
        ("a.parquet", b"nonsense", "Parquet"),
        ("a.json", b'[{"user": 1}]', "line 1 is not a JSON object"),
        ("a.csv", b"site,user,recipe\nx,1,2\ny,1,2\n", "mixes sites"),
    ],
    ids=range(11),
)
def test_an_unreadable_file_is_refused_with_its_cause(load, name, content, cause):
    assert cause in load(content, name=name, status=2).err


def test_a_missing_file_leaves_no_database(cli, tmp_path):
    assert "No such file" in cli("import", "absent.csv", status=2).err
    assert not list(tmp_path.iterdir())


def test_long_ids_keep_every_digit_or_are_refused(load, stored):
    load('{"user": 1151837560037715969, "recipe": 1}', name="a.jsonl")
    load(parquet([{"user": 1151837560037715970, "recipe": 12345678901.0}]), name="a.parquet")
    assert stored("user_id, recipe_id") == [
        ("1151837560037715969", "1"),
        ("1151837560037715970", "12345678901"),
    ]
    rounded = workbook([["user", "recipe"], [1151837560037715969, 1]])
    assert "rounded by a spreadsheet" in load(rounded, name="a.xlsx", status=2).err


def test_columns_can_be_named_or_ignored(load, stored):
    load("who,what,rating\na,b,hot\n", "--columns", "user=who,recipe=What,rating=")
    assert stored() == [("a", "b", None, None)]
    assert "no such column" in load(CLEAN, "--columns", "rating=score", status=2).err
    assert "ROLE=COLUMN" in load(CLEAN, "--columns", "usr=a", status=2).err


@pytest.mark.parametrize(
    "written",
    ["""['egg', "cook's salt"]""", '["egg", "cook\\u0027s salt"]', "egg、cook's salt", "egg| cook's salt|"],
)
def test_ingredient_lists_are_stored_alike(load, written):
    csv.writer(content := io.StringIO()).writerows([["id", "name", "ingredients"], [1, "omelette", written]])
    load(content.getvalue(), "--recipes")
    assert query("import.db", "SELECT ingredients FROM recipes") == [("egg|cook's salt",)]


@given(
    rows=st.lists(st.lists(st.text('ab,"\n 汤').map(lambda text: f"x{text}"), min_size=2, max_size=2)),
    block=st.integers(1, 60),
)
def test_any_csv_reads_back_with_its_line_numbers_wherever_blocks_end(rows, block):
    text, lines = io.StringIO(), []
    text.write("a,b\n")
    for row in rows:
        lines.append(text.getvalue().count("\n") + 1)
        csv.writer(text, lineterminator="\n").writerow(row)
    text.seek(0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_BLOCK_LENGTH", block)
        batches = list(delimited.read_delimited(text, lambda cells: cells == ["a", "b"]))
    assert [list(row.values()) for batch in batches for row in batch.cells.to_pylist()] == rows
    assert [line for batch in batches for line in batch.lines] == lines
