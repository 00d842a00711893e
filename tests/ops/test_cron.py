from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from foodchi.ops.scheduling.cron import Cron

NEW_YORK = "America/New_York"


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def coming(line, start, count, timezone="UTC"):
    cron = Cron(line, timezone)
    return [cron.local(tick).isoformat(" ", "minutes") for tick in cron.coming(seconds(start), count)]


@pytest.mark.parametrize("sunday", ["0", "7", "sun"])
def test_sunday(sunday):
    assert coming(f"0 3 * * {sunday}", "2027-01-05T00:00Z", 1) == ["2027-01-10 03:00+00:00"]


def test_either_day_field_is_enough():
    days = [tick[:10] for tick in coming("0 0 13 * 5", "2027-01-05T00:00Z", 3)]
    assert days == ["2027-01-08", "2027-01-13", "2027-01-15"]


def test_a_repeated_hour_fires_once():
    assert coming("30 1 * * *", "2027-11-07T00:00-04:00", 2, NEW_YORK) == [
        "2027-11-07 01:30-04:00",
        "2027-11-08 01:30-05:00",
    ]


@pytest.mark.parametrize("moment", ["2027-11-07T01:15-05:00", "2027-11-07T01:45-05:00"])
def test_a_scheduler_started_in_the_repeated_hour_sees_the_same_tick(moment):
    cron = Cron("30 1 * * *", NEW_YORK)
    assert cron.latest(seconds(moment)) == seconds("2027-11-07T01:30-04:00")
    assert cron.after(seconds(moment)) == seconds("2027-11-08T01:30-05:00")


def test_a_skipped_hour_still_fires():
    assert coming("30 2 * * *", "2027-03-14T00:00-05:00", 1, NEW_YORK) == ["2027-03-14 03:00-04:00"]


def test_the_longest_gap_spans_the_weekend():
    assert Cron("0 6 * * 1-5").longest_gap(seconds("2027-01-05T12:00Z")) == 3 * 86400


@given(
    st.sampled_from(["30 1 * * *", "30 2 * * *", "*/20 * * * *", "0 1,2,3 * * *", "15 * * * 0"]),
    st.sampled_from(["UTC", NEW_YORK, "Australia/Lord_Howe"]),
    st.sampled_from(["2027-11-07T06:00Z", "2027-03-14T07:00Z", "2027-04-03T15:00Z"]),
    st.floats(-7200, 7200),
)
def test_every_moment_lies_between_two_neighbouring_ticks(line, timezone, clock_change, offset):
    cron, moment = Cron(line, timezone), seconds(clock_change) + offset
    latest = cron.latest(moment)
    assert latest <= moment < cron.after(moment) == cron.after(latest)
    assert cron.latest(latest) == latest
