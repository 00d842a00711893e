"""Times every command, view and endpoint, with peak memory, on each database and at each size.

Sizes: `demo`; `report` (report scale); `ten` (ten times that, only on request); and `hard`, which is report
scale over a tail of 500,000 recipes, with a user of 50,000 stars, a recipe that everyone starred, titles of
10,000 characters, and a second site in the same database.
"""

import json
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.request import urlopen

import pandas as pd
import sqlalchemy as sa

from benchmarks import data, harness, web
from foodchi.db import views
from foodchi.db.engine import Database

SIZES = ("demo", "report", "hard", "ten")
TAIL_RECIPES, HEAVY_STARS, LONG_TITLES = 500_000, 50_000, 200
_LOOK_UPS = 200
_KEYS = ("user_id", "recipe_id", "dish")


class Runner:
    """Runs commands against one database and keeps their timings."""

    def __init__(self, target: str, skipped: list[str]) -> None:
        self.target = target
        self.rows: list[dict[str, object]] = []
        self._skipped = skipped

    def time(self, name: str, *arguments: object, db: object = None) -> None:
        """`name` is the start of the command line, and `arguments` the rest."""
        if name.split()[0] not in self._skipped:
            timing = harness.foodchi(*name.split(), *arguments, "--db", db or self.target)
            self.rows.append({"command": name, "seconds": timing.seconds, "peak MB": timing.peak_mb})
            print(f"{name}: {timing.seconds:.1f} s", file=sys.stderr)

    def first(self, sql: str) -> str:
        with Database(self.target) as database, database.read() as connection:
            return str(connection.scalar(sa.text(f"{sql} LIMIT 1")))


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES[:3])
    parser.add_argument(
        "--databases", nargs="+", choices=("sqlite", "postgresql"), default=("sqlite", "postgresql")
    )
    parser.add_argument("--skip", nargs="+", default=[], metavar="COMMAND", help="such as evaluate or export")
    options = parser.parse_args()
    for size in options.sizes:
        for kind in options.databases:
            with harness.scratch() as folder, ExitStack() as stack:
                is_file = kind == "sqlite"
                target = (
                    str(folder / "all.db") if is_file else stack.enter_context(harness.postgres_database())
                )
                runner = Runner(target, options.skip)
                site = _fill(runner, folder, size, options.scale)
                _time_reading(runner, folder, site)
                harness.report(f"{size} on {kind}: views", _time_views(target, site))
                harness.report(f"{size} on {kind}: endpoints, in ms", web.time_endpoints(target, site))
                _time_changing(runner, folder, site)
                harness.report(f"{size} on {kind}: commands", runner.rows)


def _fill(runner: Runner, folder: Path, size: str, scale: float) -> str:
    """Load, map and train. Returns the site's name."""
    if size == "demo":
        runner.time("demo")
        _time_crawling(runner, folder)
        return "demo"
    if size == "hard":
        files = _hard_files(folder, scale)
    else:
        files = data.report_files(folder, scale * (10 if size == "ten" else 1))
    runner.time("import", files.stars, "--recipes", files.recipes)
    if size == "hard":
        other = data.write_files(folder, int(20_000 * scale), 5000, int(250_000 * scale), seed=1)
        data.load(runner.target, other, "other")
    runner.time("etl")
    runner.time("train --site local")
    return "local"


def _hard_files(folder: Path, scale: float) -> data.Files:
    files = data.report_files(folder, scale, recipes=int(TAIL_RECIPES * scale), dated=True)
    stars, recipes = pd.read_csv(files.stars), pd.read_csv(files.recipes)
    heavy = pd.DataFrame({"user_id": "heavy", "recipe_id": recipes["recipe_id"][: int(HEAVY_STARS * scale)]})
    everyone = pd.DataFrame({"user_id": stars["user_id"].unique(), "recipe_id": recipes["recipe_id"][0]})
    extra = pd.concat([heavy, everyone]).assign(date=stars["date"].min(), rating=5)
    extra.to_csv(files.stars, mode="a", header=False, index=False)
    names, chance = data.dish_names(), random.Random(0)
    recipes.loc[: LONG_TITLES - 1, "name"] = [
        "".join(chance.choices(names, k=2500)) for _ in range(LONG_TITLES)
    ]
    recipes.to_csv(files.recipes, index=False)
    return files


def _time_crawling(runner: Runner, folder: Path) -> None:
    with _practice_site() as url:
        flags = ("--base-url", url, "--rate", 1000)
        runner.time("check xiachufang", *flags)
        runner.time("crawl xiachufang", *flags)
        page = folder / "page.html"
        page.write_bytes(urlopen(f"{url}/explore/").read())
        runner.time("parse xiachufang", "https://www.xiachufang.com/explore/", page)


@contextmanager
def _practice_site() -> Iterator[str]:
    with subprocess.Popen(
        [*harness.FOODCHI, "practice", "xiachufang", "--port", "0", "--json"], stdout=subprocess.PIPE
    ) as site:
        try:
            assert site.stdout
            yield json.loads(site.stdout.readline())["url"]
        finally:
            site.terminate()


def _time_reading(runner: Runner, folder: Path, site: str) -> None:
    on_site = ("--site", site)
    user = runner.first(f"SELECT user_id FROM stars WHERE site = '{site}'")
    dish = runner.first(f"SELECT dish FROM popular_dishes WHERE site = '{site}' ORDER BY rank")
    runner.time("train --help")
    runner.time("status")
    runner.time("recommend", user, *on_site)
    runner.time("recommend --without peanut", user, *on_site)
    runner.time("recommend --likes", dish, *on_site)
    runner.time("similar", dish, *on_site)
    runner.time("dishes match", "超下饭的西红柿炒鸡蛋")
    runner.time("dishes review", *on_site)
    runner.time("dishes pins")
    runner.time("evaluate --level dish --model ease", *on_site)
    runner.time("evaluate --level dish --ratings --model svd", *on_site)
    runner.time("report", folder / "report.html", *on_site)
    runner.time("export recommendations", folder / "lists.csv", *on_site)
    runner.time("export stars", folder / "stars.parquet", *on_site)
    runner.time("backup", folder / "backup.db")
    if (folder / "backup.db").exists():
        runner.time("restore", folder / "backup.db", db=folder / "restored.db")
    runner.time("copy", folder / "copy.db")
    runner.time("migrate")
    (folder / "a.toml").write_text('[schedule]\ntrain = "0 6 * * *"\n')
    runner.time("schedule --check", "--config", folder / "a.toml")


def _time_changing(runner: Runner, folder: Path, site: str) -> None:
    on_site = ("--site", site)
    runner.time("train --if-changed", *on_site)
    runner.time("run", *on_site)
    runner.time("train --model ease --level dish", *on_site)
    runner.time("rollback --level dish", *on_site)
    runner.time("dishes set", runner.first("SELECT title FROM recipes WHERE length(title) < 50"), "红烧肉")
    (folder / "dishes.csv").write_text("name,name_en\n外婆红烧肉,grandmother's braised pork\n")
    runner.time("dishes import", folder / "dishes.csv")
    runner.time("etl --full", *on_site)
    runner.time("forget", runner.first(f"SELECT user_id FROM stars WHERE site = '{site}'"), *on_site)


def _time_views(target: str, site: str) -> list[dict[str, object]]:
    """A whole scan of each view, and the median look-up by its key, through the driver."""
    with Database(target) as database, database.read() as connection:
        cursor = connection.connection.cursor()
        mark = "?" if database.path else "%s"

        def milliseconds(sql: str, *values: object) -> float:
            started = time.perf_counter()
            cursor.execute(sql, values)
            cursor.fetchall()
            return 1000 * (time.perf_counter() - started)

        keys = {}
        for key, view in zip(_KEYS, ("stars", "recipes", "popular_dishes"), strict=True):
            cursor.execute(f"SELECT DISTINCT {key} FROM {view} WHERE site = {mark}", (site,))
            keys[key] = random.Random(0).choices([value for (value,) in cursor.fetchall()], k=_LOOK_UPS)
        rows: list[dict[str, object]] = []
        for name, view in views.declared().items():
            columns = view.selected_columns.keys()
            scan = f"SELECT {', '.join(f'count({column})' for column in columns)} FROM {name}"
            key = next((key for key in _KEYS if key in columns), None)
            look_up = f"SELECT * FROM {name} WHERE site = {mark} AND {key} = {mark}"
            times = [milliseconds(look_up, site, value) for value in keys[key]] if key else []
            median = statistics.median(times) if times else None
            rows.append({"view": name, "scan s": milliseconds(scan) / 1000, "key": key, "look-up ms": median})
    return rows


if __name__ == "__main__":
    main()
