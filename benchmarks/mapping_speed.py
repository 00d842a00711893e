"""Times `foodchi etl`, in full and after 1% new data, beside rapidfuzz's `cdist` on the same titles.

The size is 2.5 million stars over 500,000 distinct Chinese titles. `cdist` scores them against 1,871
names by Jaro-Winkler on every core, and does nothing else: no reading, writing or counting.
"""

import json
import random
import time
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import accumulate, islice
from pathlib import Path

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler

from benchmarks import data, harness
from foodchi.etl.dishes import vocabulary

TITLES, MENU_NAMES = 500_000, 1_871
_BLOCK = 20_000


def titles(seed: int = 0) -> Iterator[str]:
    """Distinct titles: half name a dictionary dish and half a mix of parts, amid noise and unknown names."""
    chance = random.Random(seed)
    words: dict[str, list[str]] = {
        "dish": data.dish_names(),
        "name": [chr(0x4E00 + 7 * n) for n in range(2000)],
    }
    for word in vocabulary.load("zh").values():
        words.setdefault(word.role, []).append(word.text)
    for choices in words.values():
        chance.shuffle(choices)
    weights = {role: list(accumulate(1 / (n + 5) for n in range(len(w)))) for role, w in words.items()}
    mixes = [
        "{ingredient}{form}",
        "{flavour}{form}",
        "{flavour}{ingredient}",
        "{method}{ingredient}",
        "{ingredient}{method}{ingredient}",
        "{ingredient}{ingredient}{form}",
    ]
    settings = [
        "{}",
        "{}",
        "{noise}{}",
        "{noise}的{}",
        "{}（{noise}版）",
        "{name}{name}家的{}",
        "【{noise}】{}",
    ]
    settings += ["{}🔥{noise}{noise}", "{noise}{noise}{}", "{name}{name}{noise}——{style}{}"]

    class Draw(dict[str, str]):
        def __missing__(self, role: str) -> str:
            return chance.choices(words[role], cum_weights=weights[role])[0]

    seen = set()
    while True:
        dish = "{dish}" if chance.random() < 0.5 else chance.choice(mixes)
        title = chance.choice(settings).replace("{}", dish).format_map(Draw())
        if title not in seen:
            seen.add(title)
            yield title


def time_cdist(all_titles: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU."""
    names = data.dish_names()[:MENU_NAMES]
    started, cpu_started = time.perf_counter(), time.process_time()
    for start in range(0, len(all_titles), _BLOCK):
        process.cdist(all_titles[start : start + _BLOCK], names, scorer=JaroWinkler.similarity, workers=-1)
    return time.perf_counter() - started, time.process_time() - cpu_started


def load(folder: Path, target: str, recipes: pd.DataFrame, stars: pd.DataFrame) -> None:
    recipes.to_csv(folder / "recipes.csv", index=False)
    stars.to_csv(folder / "stars.csv", index=False)
    harness.foodchi("import", folder / "stars.csv", "--recipes", folder / "recipes.csv", "--db", target)


def main() -> None:
    parser = harness.options(__doc__)
    parser.add_argument("--postgres", action="store_true", help="use PostgreSQL, not SQLite")
    arguments = parser.parse_args()
    old = int(TITLES * arguments.scale)
    size = old + old // 100
    recipes = pd.DataFrame({"recipe_id": np.arange(size), "name": list(islice(titles(), size))})
    star_count = int(data.REPORT_STARS * arguments.scale * 1.01)
    user, recipe = data.pairs(int(data.REPORT_USERS * arguments.scale), size, star_count)
    stars = pd.DataFrame({"user_id": user, "recipe_id": recipe})
    late = stars["recipe_id"] >= old
    late.iloc[: max(star_count // 101 - int(late.sum()), 0)] = True

    with harness.scratch() as folder, ExitStack() as stack:
        target = stack.enter_context(harness.postgres_database()) if arguments.postgres else f"{folder}/a.db"
        load(folder, target, recipes[:old], stars[~late])
        full = harness.foodchi("etl", "--json", "--db", target)
        load(folder, target, recipes[old:], stars[late])
        update = harness.foodchi("etl", "--json", "--db", target)
        # Start-up is all that an etl of one title does.
        load(folder, f"{folder}/one.db", recipes[:1], pd.DataFrame({"user_id": [1], "recipe_id": [0]}))
        start_up = harness.foodchi("etl", "--db", f"{folder}/one.db").seconds
    cdist, cdist_cpu = time_cdist(recipes["name"][:old].tolist())

    rows = [
        {"step": "rapidfuzz cdist", "seconds": cdist, "cpu": cdist_cpu},
        {"step": "start-up", "seconds": start_up},
    ]
    for step, timing in (("full etl", full), ("etl after 1% new data", update)):
        [site] = json.loads(timing.stdout)["sites"]
        rows += [
            {"step": step, "seconds": timing.seconds, "cpu": timing.cpu_seconds, "peak MB": timing.peak_mb}
            | {"titles": site["mapped"], "dishes": site["dishes"]}
        ]
    harness.report(f"etl of {len(stars):,} stars", [dict.fromkeys(rows[-1]) | row for row in rows])
    share = (update.seconds - start_up) / (full.seconds - start_up)
    ratios = {
        "full / cdist (at most 2)": full.seconds / cdist,
        "update / full, less start-up (under 0.1)": share,
        "update / full": update.seconds / full.seconds,
    }
    harness.report("Ratios", [ratios])


if __name__ == "__main__":
    main()
