"""Training beside implicit's ALS, each a whole process from stars in SQLite to top-20 lists in SQLite.

The part `reading` times scans of the lists, since packing them trades some of that for quicker writing.
"""

import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks import data, harness

PARTS = ["report", "foodcom", "reading"]
PEERS = {"als": "implicit ALS", "knn": "implicit cosine kNN", "surprise": "Surprise SVD"}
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
    parser.add_argument("--parts", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--peers", nargs="*", default=[], choices=["knn", "surprise"], help="beside ALS")
    arguments = parser.parse_args()
    peers = ["als", *arguments.peers]
    with harness.scratch() as folder:
        data.load(small := folder / "small.db", data.report_files(folder, 0.005))
        _train(small, "recipe", "--model", "hybrid")  # It compiles the kernels, as an install does once.
        if {"report", "reading"} & set(arguments.parts):
            data.load(database := folder / "report.db", data.report_files(folder, arguments.scale))
            if "report" in arguments.parts:
                _compare("Report scale", database, "dish", peers)
            if "reading" in arguments.parts:
                _train(database, "dish", "--model", "ease")
                _read_lists(database)
        if "foodcom" in arguments.parts:
            real = harness.REAL_DATA / "foodcom"
            files = data.Files(real / "interactions.csv.gz", real / "recipes.csv.gz")
            data.load(database := folder / "foodcom.db", files)
            _compare("Food.com", database, "recipe", peers)


def _train(database: Path, level: str, *flags: object) -> harness.Timing:
    os.sync()  # Otherwise the first commit would pay for writing out what came before.
    return harness.foodchi("train", "--db", database, "--level", level, *flags)


def _compare(title: str, database: Path, level: str, peers: list[str]) -> None:
    timings = {"foodchi, first run": _train(database, level)}
    routine = [_train(database, level) for _ in range(3)]
    timings["foodchi, routine (median of 3)"] = sorted(routine, key=lambda timing: timing.seconds)[1]
    with _busy_core():
        timings["the same, beside a busy process"] = _train(database, level)
    if level == "recipe":
        (config := database.with_suffix(".toml")).write_text('[lists.vegetarian]\ntags = ["vegetarian"]\n')
        timings["the same, with a named list"] = _train(database, level, "--config", config)
        (new := database.with_suffix(".csv")).write_text("recipe_id,name\nnew,plum and ginger crumble\n")
        harness.foodchi("import", "--recipes", new, "--db", database)
        harness.foodchi("etl", "--db", database)
        timings["the same, after a new recipe"] = _train(database, level)
    seconds = {name: timing.seconds for name, timing in timings.items()}

    plain = database.with_suffix(".plain")
    with closing(sqlite3.connect(plain)) as connection:
        connection.execute("ATTACH ? AS loaded", [str(database)])
        connection.execute("CREATE TABLE stars AS SELECT user_id, recipe_id AS item_id FROM loaded.fc_stars")
    for peer in peers:
        own = shutil.copy(plain, plain.with_suffix(f".{peer}"))
        os.sync()
        timing = timings[PEERS[peer]] = harness.timed(
            [sys.executable, "-m", "benchmarks.train_peers", peer, own]
        )
        # Surprise is timed on a sample of users, and prints the seconds that the rest would add.
        seconds[PEERS[peer]] = timing.seconds + json.loads(timing.stdout or "0")

    rows = [
        {
            "pipeline": name,
            "seconds": seconds[name],
            "times as fast as ALS": seconds[PEERS["als"]] / seconds[name],
            "CPU seconds": timing.cpu_seconds,
            "peak MB": timing.peak_mb,
        }
        for name, timing in timings.items()
    ]
    harness.report(f"{title}, {level} level, default settings", rows)


@contextmanager
def _busy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            yield
        finally:
            busy.kill()


def _read_lists(path: Path) -> None:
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
    harness.report("Milliseconds", [{"a user's list": look_up * 1000}])


def _median_seconds(action: Callable[[], object], times: int) -> float:
    def once() -> float:
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    return statistics.median(once() for _ in range(times))


if __name__ == "__main__":
    main()
