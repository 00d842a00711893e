"""Each kind of fault, for each job, by hand and under `schedule`, and for crawls with and without a budget.

Each must turn `status` red with the right cause, alert once, and turn green after a good run.
"""

import time
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from foodchi.crawler import job as crawl_job
from foodchi.crawler.stop_conditions import StopConditions
from foodchi.db import schema
from foodchi.recommender import train
from tests import faults
from tests.ops.helpers import STARS, TITLES, free_port
from tests.ops.rig import write_stars
from tests.practice import write_proxies
from tests.support import add_stars, scalar

slow = pytest.mark.slow
BOTH_WAYS = pytest.mark.parametrize("way", ["by_hand", "scheduled"])
LISTS = r"/recipe_list/\d"


def goes_red_then_green(rig, way, job, title, mend, *, times=1):
    perform, began = getattr(rig, way), datetime.now(UTC).replace(microsecond=0)
    for _ in range(times):
        perform(job)
    [problem] = rig.problems()
    assert (problem["title"], problem["job"], problem["site"]) == (title, job, "demo")
    assert problem["detail"] and problem["fix"] and datetime.fromisoformat(problem["since"]) >= began
    assert (rig.webhook.titles, rig.webhook.pings) == ([title], 0)
    rig.look()

    mend()
    perform(job)
    assert rig.problems() == []
    assert (rig.webhook.titles, rig.webhook.pings) == ([title, f"Resolved: {title}"], way == "scheduled")
    return problem


def prepare(rig, job, start_practice=None, users=4):
    """Set things up so that the job would go well."""
    if job == "import":
        write_stars()
        rig.tables["sites.demo.import"] = {"source": '"stars.csv"'}
    elif job != "crawl":
        with schema.open_for_writing("foodchi.db") as database:
            add_stars(database, STARS, TITLES, site="demo")
    else:
        site = start_practice(users=users, recipes=30, list_size=4)
        rig.table |= {"base_url": f'"{site.url}"', "rate": 5000, "retry_wait": '"0.02s"'}
        return site
    return None


MISHAPS = {
    "sigterm": "was cut short",
    "bug": "failed",
    "database": "failed",
    "kill": "was killed",
    "hang": "ran out of time",
}


@pytest.mark.parametrize(
    ("way", "job", "mishap"),
    [
        pytest.param(way, job, mishap, marks=[slow] if job != "import" or mishap in ("kill", "hang") else [])
        for way in ("by_hand", "scheduled")
        for job in ("import", "crawl", "etl", "train")
        for mishap in MISHAPS
        if (way, mishap) != ("by_hand", "hang")  # It has no time limit. test_health.py has it fall behind.
    ],
)
def test_a_job_that_does_not_reach_its_end(rig, start_practice, way, job, mishap):
    prepare(rig, job, start_practice)
    rig.mishap = (job, mishap)
    title = f"The {job} job for demo {MISHAPS[mishap]}"
    goes_red_then_green(rig, way, job, title, lambda: setattr(rig, "mishap", (None, None)))


def test_ctrl_c_is_shown_but_wakes_no_one(rig):
    prepare(rig, "etl")
    rig.mishap = ("etl", "ctrl-c")
    rig.by_hand("etl")
    assert [job["state"] for job in rig.cli("status", "--check", "--json").json["jobs"]] == ["cancelled"]
    assert rig.webhook.alerts == []


REFUSED = "The import job for demo refused its input"
BAD_ROWS = "".join(f"u{number},r1,,five\n" for number in range(20, 40))


@BOTH_WAYS
@pytest.mark.parametrize(
    ("spoil", "settings", "title"),
    [
        pytest.param(lambda: Path("stars.csv").unlink(), {}, REFUSED, id="no file"),
        pytest.param(lambda: Path("stars.csv").write_text("a,b\n1,2\n"), {}, REFUSED, id="other columns"),
        pytest.param(lambda: write_stars(more=BAD_ROWS), {}, REFUSED, id="bad rows"),
        pytest.param(
            lambda: write_stars(more=BAD_ROWS),
            {"skip_bad_rows": "true"},
            "The import of demo skips many rows",
            id="skipped rows",
        ),
    ],
)
def test_an_import_of_a_bad_file(rig, way, spoil, settings, title):
    prepare(rig, "import")
    rig.tables["sites.demo.import"] |= settings
    spoil()
    goes_red_then_green(rig, way, "import", title, write_stars, times=2)


@BOTH_WAYS
def test_an_import_from_a_database_that_is_down(rig, way):
    source = f'"postgresql://app:hunter2@127.0.0.1:{free_port()}/app"'
    rig.tables["sites.demo.import"] = {"source": source, "query": '"SELECT user_id, recipe_id FROM likes"'}
    goes_red_then_green(rig, way, "import", "The import job for demo failed", lambda: prepare(rig, "import"))
    assert scalar("foodchi.db", "SELECT count(*) FROM runs WHERE status = 'failed'") == 1 + (
        way == "scheduled"
    )
    stored = b"".join(path.read_bytes() for path in Path().glob("foodchi.db*"))
    assert b"hunter2" not in str(rig.webhook.alerts).encode() + stored


def execute(sql):
    with schema.open_for_writing("foodchi.db") as database, database.write() as connection:
        connection.exec_driver_sql(sql)


@BOTH_WAYS
def test_training_on_data_that_has_collapsed(rig, way):
    prepare(rig, "train")
    rig.by_hand("train")
    execute("UPDATE fc_stars SET removed_at = 1 WHERE user_id > 3")
    title = "The data of demo has collapsed"
    goes_red_then_green(rig, way, "train", title, lambda: execute("UPDATE fc_stars SET removed_at = NULL"))


@BOTH_WAYS
def test_training_that_has_stars_and_makes_no_lists(rig, way):
    with schema.open_for_writing("foodchi.db") as database:
        add_stars(database, STARS, site="demo")
    rig.tables["train"]["level"] = '"dish"'
    title = "Training makes no lists for demo"
    goes_red_then_green(rig, way, "train", title, lambda: rig.tables["train"].update(level='"recipe"'))


@slow
@BOTH_WAYS
def test_training_whose_map_fails(rig, way, monkeypatch):
    prepare(rig, "train")
    rig.tables["train"]["level"] = '"dish"'
    rig.by_hand("etl")

    def mend():
        monkeypatch.setattr(train, "map_arrays", lambda *_: {})
        rig.tables["train"]["top"] = 3  # Unchanged lists would be left as they are.

    monkeypatch.setattr(train, "map_arrays", lambda *_: 1 / 0)
    goes_red_then_green(rig, way, "train", "The dish map of demo could not be drawn", mend)


def site_fault(fault, **where):
    return lambda rig, site: faults.inject(site, fault, **where)


def two_lists_in_five_fail(rig, site):
    failing = "|".join(each.id for each in list(site.world.lists())[::5] + list(site.world.lists())[1::5])
    return faults.inject(site, faults.status(500), path=f"/recipe_list/({failing})/")


def site_is_down(rig, site):
    rig.table["base_url"] = f'"http://127.0.0.1:{free_port()}"'
    return lambda: rig.table.update(base_url=f'"{site.url}"')


def proxies(*kinds):
    def spoil(rig, site):
        rig.table["proxies"] = '"proxies.txt"'
        if kinds:
            write_proxies(Path("proxies.txt"), *map(site.add_proxy, kinds))
        return lambda: write_proxies(Path("proxies.txt"), site.add_proxy())

    return spoil


BLOCKED = "demo is blocking the crawl"
FORBIDDING = faults.body(b"User-agent: *\nDisallow: /\n", "text/plain")
CRAWL_FAULTS = {
    "captcha on every list": (site_fault(faults.captcha, path=LISTS), BLOCKED),
    "403 after 15 pages": (site_fault(faults.status(403), after=15), BLOCKED),
    "403 to everything": (site_fault(faults.status(403)), BLOCKED),
    "two lists in five fail": (two_lists_in_five_fail, "The pages of demo keep failing"),
    "down": (site_is_down, "demo does not answer"),
    "dead proxies": (proxies("dead", "dead"), "No proxy reaches demo"),
    "no proxy file": (proxies(), "The crawl job for demo refused its input"),
    "forbidden": (site_fault(FORBIDDING, path="/robots.txt"), "The robots.txt of demo stops the crawl"),
    "new layout": (site_fault(faults.renamed_owner, path=LISTS), "The layout of demo has changed"),
}
_QUICK = {("by_hand", "captcha on every list", True), ("scheduled", "no proxy file", False)}


def run_out_of_time_in_trouble(monkeypatch):
    """Put the crawl's clock a day forward once a few requests have gone wrong."""
    troubles, take = [], StopConditions.take
    monkeypatch.setattr(
        StopConditions, "take", lambda *call: (troubles.extend(call[1].troubles), take(*call))
    )
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + 86400 * (len(troubles) >= 8))
    monkeypatch.setattr(crawl_job, "time", clock)


@pytest.mark.parametrize(
    ("way", "fault", "budget"),
    [
        pytest.param(way, fault, budget, marks=[] if (way, fault, budget) in _QUICK else [slow])
        for way in ("by_hand", "scheduled")
        for fault in CRAWL_FAULTS
        for budget in (False, True)
    ],
)
def test_a_crawl_that_misses_its_pages(rig, start_practice, way, fault, budget, monkeypatch):
    site = prepare(rig, "crawl", start_practice, users=20)
    spoil, title = CRAWL_FAULTS[fault]
    # With a budget, the time runs out long before the crawl would lose patience.
    limits = {"max_time": '"1h"'} if budget else {"patience": '"1s"'}
    rig.table |= limits
    if budget:
        run_out_of_time_in_trouble(monkeypatch)
    undo = spoil(rig, site)

    def mend():
        undo()
        for key in limits:
            del rig.table[key]

    problem = goes_red_then_green(rig, way, "crawl", title, mend)
    assert problem["kind"] != "errors" or "HTTP 500" in problem["detail"]


@slow
def test_a_robots_txt_that_comes_to_forbid_the_lists(rig, start_practice):
    site = prepare(rig, "crawl", start_practice)
    rig.table["refresh_after"] = '"0s"'
    rig.by_hand("crawl")
    undo = faults.inject(
        site, faults.body(b"User-agent: *\nDisallow: /recipe_list/\n", "text/plain"), path="/robots.txt"
    )
    goes_red_then_green(rig, "by_hand", "crawl", "The robots.txt of demo stops the crawl", undo)


@pytest.mark.parametrize("budget", [False, pytest.param(True, marks=slow)])
def test_blocked_recipe_pages_alone_raise_nothing(rig, start_practice, budget, monkeypatch):
    site = prepare(rig, "crawl", start_practice, users=20)
    faults.inject(site, faults.captcha, path=r"/recipe/\d")
    rig.table |= {"max_time": '"1h"'} if budget else {"patience": '"1s"'}
    if budget:
        run_out_of_time_in_trouble(monkeypatch)
    rig.scheduled("crawl")
    assert (rig.problems(), rig.webhook.alerts, rig.webhook.pings) == ([], [], 1)
