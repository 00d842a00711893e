import json
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foodchi.errors import BadInputError
from foodchi.etl.importing.dates import DateReader

GOOD = 'user,recipe,rating,date,review\na,1,5,2002-01-02,"two\nlines"\n'


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",2,5,2002-01-02,", "the user is missing"),
        ("b,,5,2002-01-02,", "the recipe is missing"),
        ("b,1.15E+18,5,2002-01-02,", "rounded by a spreadsheet"),
        ("b" * 201 + ",2,5,2002-01-02,", "over 200 characters"),
        ("b,2,good,2002-01-02,", "the rating 'good' is not a number"),
        ("b,2,inf,2002-01-02,", "the rating 'inf'"),
        ("b,2,-3,2002-01-02,", "the rating '-3' is negative"),
        ("b,---,5,2002-01-02,", "no letter or digit"),
        ("```", "only one value"),
        ("b,2,5,2002-13-02,", "is not a date"),
        ("b,2,5,May 2002,", "is not a date"),
        ("b,2,5,2202-01-02,", "is in the future"),
        ("b,2,4,5,2002-01-02,fine", "6 values under 5 names"),
        ('b,2,5,2002-01-02,"stray', "a quote is never closed"),
    ],
    ids=range(14),
)
def test_a_bad_row_is_named_by_line_and_cause_and_can_be_skipped(load, stored, row, cause):
    content = f'{GOOD}{row}\nc,3,4,2002-01-03,\nd,4,4,2002-01-03,"fine"\n'
    error = load(content, status=2).err
    assert "stars.csv, line 4: " in error and cause in error
    assert stored() == []

    assert load(content, "--skip-bad-rows", "--json").json["bad_rows"] == 1
    assert stored("user_id") == [("a",), ("c",), ("d",)]
    reject = json.loads(Path("stars.csv.rejects.jsonl").read_text())
    assert reject["line"] == 4 and cause in reject["problem"]


def test_mended_rejects_load_and_are_never_overwritten(load, stored):
    content = GOOD + "b,2,good,2002-01-02,\n"
    load(content, "--skip-bad-rows")
    rejects = Path("stars.csv.rejects.jsonl")
    load(rejects.read_text().replace("good", "4"), name=rejects.name)
    assert stored("user_id, rating") == [("a", 5), ("b", 4)]
    assert "rejects-2.jsonl" in load(content, "--skip-bad-rows").out
    assert "good" not in rejects.read_text()
    assert "rejects-2.jsonl" in load(content, "--skip-bad-rows").out


def test_a_forgotten_users_bad_rows_are_not_written_out(load, cli, stored):
    load(GOOD + "zoe,1,5,,\n")
    cli("forget", "zoe", "--db", "import.db")
    bad = 'zoe,2,good,,secret\nzoe,2,5,,secret,more\nzoe,3,5,,"secret\nb,2,good,,kept\n'
    assert load(GOOD + bad, "--skip-bad-rows", "--json").json["forgotten_rows"] == 1
    rejects = Path("stars.csv.rejects.jsonl").read_text()
    assert "kept" in rejects and "zoe" not in rejects and "secret" not in rejects
    assert stored("user_id") == [("a",)]


def test_a_row_of_totals_is_not_a_user(load):
    assert "line 4: this looks like a row of totals" in load(GOOD + "Total,1,5,,\n", status=2).err


def test_one_slip_does_not_set_the_rating_scale(load, stored):
    content = "user,recipe,rating\n" + "".join(f"u{n},1,{55 if n == 7 else 5}\n" for n in range(40))
    assert "line 9: the rating '55' is far above" in load(content, status=2).err
    summary = load(content, "--skip-bad-rows", "--json").json
    assert (summary["stars"], summary["top_rating"], summary["bad_rows"]) == (39, 5, 1)


def read_dates(texts, order=None):
    column = pa.array(texts)
    parsed = DateReader(order, lambda: [column], "file").read(column)
    assert not parsed.problems
    return [datetime.fromtimestamp(seconds, UTC) for seconds in parsed.values.to_pylist()]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%-m/%-d",
        "%Y%m%d",
        "%Y年%-m月%-d日",
        "%d %b %Y",
        "%B %-d, %Y",
        "%d.%m.%Y",
        "%-m/%-d/%Y",
    ],
)
@given(day=st.dates(datetime(1980, 1, 1, tzinfo=UTC).date(), datetime(2020, 1, 1, tzinfo=UTC).date()))
def test_a_date_reads_back_in_any_spelling_once_another_settles_the_order(spelling, day):
    moments = [datetime(day.year, day.month, day.day, tzinfo=UTC), datetime(2002, 5, 26, tzinfo=UTC)]
    assert read_dates([moment.strftime(spelling) for moment in moments]) == moments


@pytest.mark.parametrize(
    "text",
    [
        "2017-08-18 18:00:00",
        "2017-08-18T18:00:00Z",
        "2017-08-19T02:00:00+08:00",
        "8/18/2017 6:00 PM",
        "8/18/17 18:00",
        "2017/8/18 18:00",
        "18.08.2017 18:00:00",
        "1503079200",
        "1503079200000",
        "42965.75",
    ],
)
def test_times_are_utc(text):
    assert read_dates([text]) == [datetime(2017, 8, 18, 18, tzinfo=UTC)]


def test_day_and_month_are_never_guessed(load, stored):
    content = "user,recipe,date\na,1,01/02/2002\n"
    assert "--date-order dmy or mdy" in load(content, "--skip-bad-rows", status=2).err
    load(content, "--date-order", "dmy")
    assert stored("starred_at") == [("2002-02-01 00:00:00",)]
    with pytest.raises(BadInputError, match="mixes date orders"):
        read_dates(["01/02/2002", "26/05/2002", "05/26/2002"])
