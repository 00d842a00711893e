import csv
import gzip
import io
import json
from datetime import date

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foodchi import config
from foodchi.api import importing
from foodchi.etl.importing.readers import delimited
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
        ("a.json", b'[{"user": 1,\n"recipe"}]', "not valid JSON at line 2"),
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
        patch.setattr(delimited, "BLOCK_LENGTH", block)
        chunks = list(delimited.read(text, lambda cells: cells == ["a", "b"]))
    assert [list(row) for chunk in chunks for row in chunk.rows.to_numpy()] == rows
    assert [line for chunk in chunks for line in chunk.rows.index] == lines


@given(lines=st.lists(st.text('a,"', max_size=6), max_size=8), block=st.integers(1, 40))
def test_no_line_of_any_text_goes_unaccounted_for(lines, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_LENGTH", block)
        chunks = list(delimited.read(io.StringIO("\n".join(["x,y", *lines, ""])), lambda cells: True))
    texts = [text for chunk in chunks for row in chunk.cells() for text in row]
    texts += [row.cells["text"] for chunk in chunks for row in chunk.broken]
    assert "".join(texts).count("a") == "".join(lines).count("a")


FRAME = pd.DataFrame(RECORDS).astype({"date": str})
AS_JSON = {
    **{layout: FRAME.to_json(orient=layout) for layout in ("columns", "records", "index", "split", "table")},
    "indented": FRAME.to_json(orient="records", indent=2),
    "a feed": "[\n" + ",\n".join(json.dumps(record, default=str) for record in RECORDS) + "\n]",
    "wrapped": json.dumps({"count": 2, "links": [{"next": None}], "results": RECORDS}, default=str),
    "columns as lists": json.dumps(FRAME.to_dict("list")),
    "rows as lists": json.dumps([list(FRAME), *FRAME.to_numpy().tolist()]),
    "nested": json.dumps(
        [
            {"user": {"id": user}, "recipe": {"id": recipe, "title": title}, "date": day, "rating": rating}
            for user, recipe, day, rating, title in FRAME.to_numpy().tolist()
        ]
    ),
    "MongoDB": "\n".join(
        json.dumps(
            record
            | {"_id": {"$oid": f"a{n}"}, "recipe_id": {"$numberLong": str(record["recipe_id"])}}
            | {"date": {"$date": f"{record['date']}T00:00:00Z"}}
        )
        for n, record in enumerate(RECORDS)
    ),
}


@pytest.mark.parametrize("content", AS_JSON.values(), ids=AS_JSON)
def test_json_in_any_usual_layout(load, stored, content):
    load(content, name="stars.json")
    assert stored(COLUMNS) == EXPECTED


def test_standard_input(cli, stored, monkeypatch):
    for content in (CLEAN.encode(), FORMATS["stars.JSONL"]):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        assert cli("import", "-", "--db", "import.db", "--json").json["stars"] == 2
        assert stored(COLUMNS) == EXPECTED


def test_data_frames_keep_their_values_whatever_their_types(stored):
    stars = pd.DataFrame(
        {
            "user_id": pd.array([1151837560037715969, 7], "Int64"),
            "recipe_id": pd.Categorical(["a", "b"]),
            "rating": [4.0, float("nan")],
            "date": pd.to_datetime(["2002-05-02 02:00", None]).tz_localize("Europe/Paris"),
        }
    )
    recipes = pd.DataFrame(
        {"title": ["Toast", None], "tags": [["Quick"], []], "minutes": pd.to_timedelta(["5min", None])},
        index=pd.Index(["a", "b"], name="recipe_id"),
    )
    importing.import_data(config.load(None, db="import.db"), stars, recipes)
    assert stored() == [("1151837560037715969", "a", 4, "2002-05-02 00:00:00"), ("7", "b", None, None)]
    assert query("import.db", "SELECT title, tags, minutes FROM fc_recipes ORDER BY external_id") == [
        ("Toast", '["quick"]', 5),
        (None, None, None),
    ]
