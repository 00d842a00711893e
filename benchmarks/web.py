"""Times the API and the pages at report scale, at rest and while a retrain publishes.

A second site holds the hardest: 200,000 dishes, a user of 50,000 stars and a recipe that everyone starred.
"""

import http.client
import itertools
import json
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote, urlsplit

import numpy as np
import pandas as pd
import sqlalchemy as sa

from benchmarks import data, harness
from foodchi.db.engine import Database

HARD_DISHES, HARD_STARS = 200_000, 50_000
_PAGE_MS = 300


@dataclass(frozen=True)
class Case:
    name: str
    path: Callable[[], str]
    target_ms: int | None = _PAGE_MS
    requests: int = 100


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--postgres", action="store_true", help="use FOODCHI_TEST_POSTGRES, not SQLite")
    parser.add_argument("--model", default="ease", help="the model to serve")
    options = parser.parse_args()
    with harness.scratch() as folder, ExitStack() as stack:
        target = (
            stack.enter_context(harness.postgres_database()) if options.postgres else str(folder / "web.db")
        )
        train = ["train", "--model", options.model, "--db", target]
        data.load(target, data.report_files(folder, options.scale))
        data.load(target, _hard_files(folder, options.scale), "hard")
        harness.foodchi(*train)
        usual, hard = _cases(target, "local"), _hardest(_cases(target, "hard"))
        with _server(target) as client:
            harness.report("Report scale, in ms", [_measure(client, case) for case in usual])
            harness.report("The hard site, in ms", [_measure(client, case) for case in hard])
            retrain = [*train, "--site", "local", "--force"]
            harness.report("While a retrain publishes, in ms", [_during(client, usual[:2], retrain)])
        harness.report("Commands, as whole processes", _commands(target, folder))


def time_endpoints(target: str, site: str) -> list[dict[str, object]]:
    """A shorter pass over every endpoint of a trained site."""
    with _server(target) as client:
        return [
            _measure(client, replace(case, requests=min(case.requests, 50))) for case in _cases(target, site)
        ]


def _cases(target: str, site: str) -> list[Case]:
    with Database(target) as database, database.read() as connection:
        query = sa.text("SELECT dish, dish_en FROM popular_dishes WHERE site = :site ORDER BY rank")
        dishes = connection.execute(query, {"site": site}).all()
        query = sa.text("SELECT user_id FROM recommendations WHERE site = :site AND rank = 1")
        users = connection.scalars(query, {"site": site}).all()
        query = sa.text("SELECT recipe_id FROM recipes WHERE site = :site")
        recipes = connection.scalars(query, {"site": site}).all()
    chance = random.Random(0)
    english = [name for _, name in dishes if name and len(name) > 10]

    def user() -> str:
        return f"/sites/{site}/users/{chance.choice(users)}"

    def dish() -> str:
        return quote(chance.choice(dishes).dish, safe="")

    def likes() -> str:
        return "&".join(f"likes={dish()}" for _ in range(3))

    def misspelt() -> str:
        name = chance.choice(english)
        return quote(name[:2] + name[3:], safe="")

    def typing() -> str:
        return quote(chance.choice(english)[: chance.randint(1, 10)])

    return [
        Case("API: stored list", lambda: f"/api{user()}/recommendations", 10, 2000),
        Case("API: likes", lambda: f"/api/sites/{site}/recommendations?{likes()}", 25, 2000),
        Case(
            "API: recipes for likes", lambda: f"/api/sites/{site}/recommendations?{likes()}&level=recipe", 25
        ),
        Case("API: without", lambda: f"/api{user()}/recommendations?without=peanut", None),
        Case("API: similar", lambda: f"/api/sites/{site}/dishes/{dish()}/similar", None),
        Case("API: a diet", lambda: f"/api{user()}/recommendations?tag=vegetarian", None),
        Case("API: popular", lambda: f"/api/sites/{site}/popular", None),
        Case("metrics", lambda: "/metrics", None),
        Case("page: try it", lambda: f"/sites/{site}?{likes()}"),
        Case("page: search", lambda: f"/sites/{site}?q={typing()}"),
        Case("page: misspelt search", lambda: f"/sites/{site}?q={misspelt()}"),
        Case("page: users", lambda: f"/sites/{site}/users"),
        Case("page: find a user", lambda: f"/sites/{site}/users?user={chance.choice(users)}"),
        Case("page: a user", user),
        Case("page: a recipe", lambda: f"/sites/{site}/recipes/{quote(chance.choice(recipes), safe='')}"),
        Case("page: a dish", lambda: f"/sites/{site}/dishes/{dish()}"),
        Case("page: best-liked dish", lambda: f"/sites/{site}/dishes/{quote(dishes[0].dish)}"),
        Case("page: map", lambda: f"/sites/{site}/map"),
        Case("page: operations", lambda: f"/sites/{site}/operations"),
    ]


def _hardest(cases: list[Case]) -> list[Case]:
    heavy = "/sites/hard/users/heavy"
    return [
        *cases,
        Case("page: the heavy user", lambda: heavy, requests=20),
        Case("page: the heavy user, without", lambda: f"{heavy}?without=chicken", requests=20),
    ]


def _hard_files(folder: Path, scale: float) -> data.Files:
    """Each recipe is a dish of its own, and has one user. Everyone also stars recipe 0."""
    count = int(HARD_DISHES * scale)
    ingredients = (
        "白菜 土豆 茄子 南瓜 山药 莲藕 芹菜 菠菜 韭菜 香菇 木耳 玉米 冬瓜 丝瓜 苦瓜 黄瓜 洋葱 豆腐 鸡肉 牛肉"
    )
    ingredients += (
        " 羊肉 排骨 鱿鱼 虾仁 花生 板栗 红枣 芋头 竹笋 海带 腊肠 培根 鸭肉 豌豆 秋葵 芦笋 莴笋 蘑菇 紫菜 扇贝"
    )
    forms = (
        "汤 粥 炒饭 饺子 包子 炒面 沙拉 馄饨 焖饭 煲 饼 三明治 披萨 意面 米线 丸子 春卷 寿司 烧卖 锅贴 拌面"
    )
    kinds = list(itertools.product(itertools.combinations(ingredients.split(), 3), forms.split()))
    kinds = random.Random(0).sample(kinds, min(count, len(kinds)))
    recipes = pd.DataFrame(
        {
            "title": ["".join(parts) + form for parts, form in kinds],
            "ingredients": ["|".join(p) for p, _ in kinds],
        }
    )
    pairs = [(n, recipe) for n in recipes.index for recipe in (0, n)]
    pairs += [("heavy", recipe) for recipe in recipes.index[: int(HARD_STARS * scale)]]
    files = data.Files(folder / "hard-stars.csv", folder / "hard-recipes.csv")
    pd.DataFrame(pairs, columns=["user", "recipe"]).to_csv(files.stars, index=False)
    recipes.to_csv(files.recipes, index_label="recipe_id")
    return files


@contextmanager
def _server(target: str) -> Iterator[http.client.HTTPConnection]:
    command = [*harness.FOODCHI, "serve", "--port", "0", "--db", target]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield http.client.HTTPConnection(urlsplit(process.stdout.readline().split()[2]).netloc)
        finally:
            process.terminate()


def _get(client: http.client.HTTPConnection, path: str) -> tuple[float, int, bytes]:
    started = time.perf_counter()
    client.request("GET", path)
    response = client.getresponse()
    body = response.read()
    return 1000 * (time.perf_counter() - started), response.status, body


def _measure(client: http.client.HTTPConnection, case: Case) -> dict[str, object]:
    """Every request counts, the first included."""
    answers = [_get(client, case.path())[:2] for _ in range(case.requests)]
    errors = sum(status != 200 for _, status in answers)
    return {
        "request": case.name,
        **_spread([ms for ms, _ in answers]),
        "target": case.target_ms,
        "errors": errors,
    }


def _during(client: http.client.HTTPConnection, cases: list[Case], command: list[str]) -> dict[str, object]:
    times, errors, versions = [], 0, set()
    with subprocess.Popen(
        [*harness.FOODCHI, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as job:
        for case in itertools.cycle(cases):
            has_ended = job.poll() is not None
            ms, status, body = _get(client, case.path())
            times.append(ms)
            if status == 200 and (answer := json.loads(body))["recommendations"]:
                versions.add(answer["trained_at"])
            else:
                errors += 1
            if has_ended:
                break
    if job.returncode or len(versions) != 2:
        raise SystemExit(f"The retrain exited with {job.returncode}, and {len(versions)} versions were seen.")
    return {"requests": len(times), **_spread(times), "errors or empty lists": errors}


def _commands(target: str, folder: Path) -> list[dict[str, object]]:
    commands = {
        "recommend USER": ["recommend", "100000", "--site", "local"],
        "recommend --likes": ["recommend", "--likes", *data.dish_names()[:3], "--site", "local"],
        "similar": ["similar", data.dish_names()[0], "--site", "local"],
        "recommend, the heavy user": ["recommend", "heavy", "--site", "hard"],
        "report": ["report", str(folder / "report.html"), "--site", "local"],
    }
    timings = {name: harness.foodchi(*command, "--db", target) for name, command in commands.items()}
    return [
        {"command": name, "seconds": each.seconds, "peak MB": each.peak_mb} for name, each in timings.items()
    ]


def _spread(times: list[float]) -> dict[str, float]:
    return {"median": float(np.median(times)), "p99": float(np.percentile(times, 99)), "slowest": max(times)}


if __name__ == "__main__":
    main()
