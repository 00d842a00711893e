"""Training at report scale beside its peers, each a whole process from stars in SQLite to lists in SQLite.

Also times reading the lists, since packing them trades some of that for quicker writing.
"""

import json
import os
import shutil
import sqlite3
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks import data, harness
from foodchi.db import schema, sites
from foodchi.recommender.serving import serve
from foodchi.recommender.similarity import stored

LEVEL = ("--level", "dish")
SCANS = {
    "every row": "SELECT * FROM {}",
    "rows by dish": "SELECT dish, count(*), avg(score) FROM {} GROUP BY dish",
}
# The same view over a table with a row for each rank, and a table that holds the view's text itself.
UNPACKED = """
    CREATE TABLE slots (user_id INTEGER, rank INTEGER, dish_id INTEGER, score REAL, because_id INTEGER,
        recipe_id INTEGER, PRIMARY KEY (user_id, rank)) WITHOUT ROWID;
    INSERT INTO slots SELECT u.id, rank, dish_id, score, because_id, c.id
        FROM recommendations r JOIN fc_users u ON u.external_id = r.user_id AND u.site_id = 1
        JOIN fc_recipes c ON c.external_id = r.recipe_id AND c.site_id = 1;
    CREATE VIEW row_per_rank AS
        SELECT v.site, u.external_id AS user_id, rank, d.name AS dish, d.name_en, score, b.name,
            r.external_id, r.url, v.model, v.trained_time, d.id, b.id
        FROM fc_live_versions p CROSS JOIN fc_list_versions v ON v.id = p.version_id
        CROSS JOIN fc_users u ON u.site_id = v.site_id CROSS JOIN slots ON slots.user_id = u.id
        LEFT JOIN fc_dishes d ON d.id = slots.dish_id LEFT JOIN fc_dishes b ON b.id = because_id
        LEFT JOIN fc_recipes r ON r.id = slots.recipe_id;
    CREATE TABLE copied AS SELECT * FROM recommendations;
"""


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--skip", nargs="*", default=[], choices=["auto", "als", "surprise", "reading"])
    arguments = parser.parse_args()
    with harness.scratch() as folder:
        loaded = folder / "loaded.db"
        data.load(loaded, data.report_files(folder, arguments.scale))
        _compare(loaded, arguments.skip)
        if "reading" not in arguments.skip:
            _read_lists(folder / "ease.db")


def _compare(loaded: Path, skip: list[str]) -> None:
    def copy(name: str, source: Path = loaded) -> Path:
        copied = Path(shutil.copy(source, loaded.with_name(name)))
        os.sync()  # Else the first commit of whoever is timed next would pay for writing the copy out.
        return copied

    def train(database: Path, *flags: str) -> harness.Timing:
        return harness.foodchi("train", "--db", database, *LEVEL, *flags)

    train(copy("warm-up.db"), "--model", "ease")  # Compiles the kernels, which an install does once.
    firsts = [train(ease := copy(name), "--model", "ease") for name in ("first.db", "second.db", "ease.db")]
    timings = {"foodchi ease, first run": sorted(firsts, key=lambda timing: timing.seconds)[1]}
    for _ in range(3):  # The third also prunes a version, as every later one will.
        timings["foodchi ease, retrain"] = train(ease, "--model", "ease")
    if "auto" not in skip:
        auto = copy("auto.db")
        timings["foodchi auto, first run"] = train(auto)
        timings["foodchi auto, retrain"] = train(auto)
    seconds = {name: timing.seconds for name, timing in timings.items()}

    plain = loaded.with_name("plain.db")
    with closing(sqlite3.connect(plain)) as connection:
        connection.execute("ATTACH ? AS loaded", [str(loaded)])
        connection.execute("CREATE TABLE stars AS SELECT user_id, recipe_id AS item_id FROM loaded.fc_stars")
    for peer, name in {
        "knn": "implicit cosine kNN",
        "als": "implicit ALS",
        "surprise": "Surprise SVD",
    }.items():
        if peer not in skip:
            own = copy(f"{peer}.db", plain)
            timings[name] = harness.timed([sys.executable, "-m", "benchmarks.train_peers", peer, own])
            seconds[name] = timings[name].seconds + json.loads(timings[name].stdout or "0")

    rows = [
        {
            "pipeline": name,
            "seconds": seconds[name],
            "× ease's first run": seconds[name] / seconds["foodchi ease, first run"],
            "CPU seconds": timing.cpu_seconds,
            "peak MB": timing.peak_mb,
        }
        for name, timing in timings.items()
    ]
    harness.report("One level, top 20. Surprise's seconds are extrapolated from a sample of users", rows)


def _read_lists(path: Path) -> None:
    with schema.open_for_reading(str(path)) as database, database.read() as reader:
        site = sites.one(reader, None)
        likes = [point.dish_id for point in stored.dish_map(reader, site)[:10]]
        serving = _median_seconds(lambda: serve.for_likes(reader, site, "dish", likes, 20), 50)
    with closing(sqlite3.connect(path)) as connection:

        def seconds(sql: str, times: int = 1) -> float:
            return _median_seconds(lambda: sum(1 for _ in connection.execute(sql)), times)

        look_up = seconds("SELECT * FROM recommendations WHERE site = 'local' AND user_id = '100007'", 200)
        connection.executescript(UNPACKED)
        sources = {
            "the view": "recommendations",
            "a row per rank": "row_per_rank",
            "a copy with no joins": "copied",
        }
        scans = [
            {"scan": name} | {source: seconds(sql.format(table)) for source, table in sources.items()}
            for name, sql in SCANS.items()
        ]
    harness.report("Scans of the dish lists, in seconds", scans)
    harness.report(
        "Milliseconds", [{"a user's list": look_up * 1000, "a list from ten likes": serving * 1000}]
    )


def _median_seconds(action: Callable[[], object], times: int) -> float:
    def once() -> float:
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(times))


if __name__ == "__main__":
    main()
