import csv
import gzip
import json
from datetime import UTC, datetime
from pathlib import Path

import pyarrow.parquet
import pytest

from foodchi.db import view_reader, views
from tests.ops.helpers import STARS, TITLES
from tests.support import add_stars, scalar

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
SHOWN = {
    "红烧肉 🍖": "红烧肉 🍖",
    'Mum\'s "best", pie\nsecond line': 'Mum\'s "best", pie\nsecond line',
    "stir-fry + rice": "stir-fry + rice",
    "-5": "-5",
    "=1+1": "'=1+1",
    "+1": "'+1",
    "-2+3": "'-2+3",
    "@SUM(A1)": "'@SUM(A1)",
    "  =1+1": "'  =1+1",
    "＝1+1": "'＝1+1",
    "soup;=1+1": "soup;'=1+1",
    "soup\t=1+1": "soup\t'=1+1",
    "\t=1+1": "'\t'=1+1",
}


@pytest.fixture
def run(cli, database):
    titles = {str(number): title for number, title in enumerate(SHOWN)}
    add_stars(database, [("007", recipe, 4.5, int(NOON.timestamp())) for recipe in titles], titles)
    return lambda *arguments, **expected: cli("export", *arguments, "--db", database.target, **expected)


def test_csv_opens_right_in_a_spreadsheet(run):
    run("stars", "out.csv")
    assert Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: int(row["recipe_id"]))
    assert [row["title"] for row in rows] == list(SHOWN.values())
    assert [rows[0][name] for name in ("user_id", "rating", "starred_at", "first_seen_at")] == [
        *("007", "4.5", "2026-03-01 12:00:00", "")
    ]


def test_json_lines_and_parquet_are_exact(run, monkeypatch):
    monkeypatch.setattr(view_reader, "_FETCHED_ROWS", 2)
    monkeypatch.setattr(view_reader, "_FETCHES_PER_BATCH", 3)
    monkeypatch.setenv("PGTZ", "Asia/Shanghai")
    assert run("stars", "out.jsonl.gz", "--json").json["rows"] == len(SHOWN)
    run("stars", "out.parquet")
    lines = [json.loads(line) for line in gzip.decompress(Path("out.jsonl.gz").read_bytes()).splitlines()]
    table = pyarrow.parquet.read_table("out.parquet").to_pylist()
    for rows, time in ((lines, "2026-03-01T12:00:00Z"), (table, NOON)):
        assert sorted(row["title"] for row in rows) == sorted(SHOWN)
        assert {(row["user_id"], row["rating"], row["starred_at"], row["user_name"]) for row in rows} == {
            ("007", 4.5, time, None)
        }


def test_every_view_exports_whole(cli, database):
    add_stars(database, STARS, TITLES)
    cli("etl", "--db", database.target)
    cli("train", "--model", "ease", "--db", database.target)
    for view, declared in views.declared().items():
        cli("export", view, "out.csv", "--db", database.target)
        cli("export", view, f"{view}.parquet", "--db", database.target)
        table = pyarrow.parquet.read_table(f"{view}.parquet")
        assert table.column_names == declared.selected_columns.keys()
        lines = Path("out.csv").read_text().count("\n")
        assert len(table) == lines - 1 == scalar(database, f"SELECT count(*) FROM {view}")
    best = max(pyarrow.parquet.read_table("recommendations.parquet")["score"].to_pylist())
    assert best == scalar(database, "SELECT max(score) FROM recommendations")


def test_one_site_can_be_picked(run, database):
    add_stars(database, STARS, site="other")
    assert run("stars", "out.csv", "--site", "other", "--json").json["rows"] == len(STARS)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["fc_users", "out.csv"], "Choose from: stars"),
        (["stars", "out.txt"], ".parquet"),
        (["stars", "missing/out.csv"], "Cannot write in missing"),
        (["stars", "out.csv", "--site", "typo"], "It has: local"),
    ],
)
def test_a_mistake_leaves_the_old_file(run, arguments, advice):
    Path("out.csv").write_text("old")
    assert advice in run(*arguments, status=2).err
    assert (Path("out.csv").read_text(), list(Path().glob(".foodchi-*"))) == ("old", [])
