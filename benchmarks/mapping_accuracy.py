"""Scores the mapping beside the Food χ report's Jaro-Winkler method, on model-labelled titles.

Precision and recall count pairs of titles that are given the same dish. The blind titles are in
benchmarks/titles. Real titles are scored too if ../shared/data is there.
"""

import csv
import gzip
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks import harness
from foodchi.etl.dishes.baseline import JaroWinklerMatcher
from foodchi.etl.dishes.matcher import Matcher

BLIND = Path(__file__).parent / "titles"


def pair_scores(labels: Sequence[str | None], dishes: Sequence[str | None]) -> tuple[float, float]:
    """Precision and recall. None is no dish, and pairs with nothing."""

    def pairs(groups: Iterable[object]) -> int:
        return sum(size * (size - 1) // 2 for size in Counter(filter(None, groups)).values())

    right = pairs((label, dish) for label, dish in zip(labels, dishes, strict=True) if label and dish)
    return right / max(pairs(dishes), 1), right / max(pairs(labels), 1)


def read_rows(path: Path) -> list[dict[str, str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


def reference(folder: Path, language: str) -> list[dict[str, str]]:
    """The labelled real titles of one language."""
    return [row for row in read_rows(folder / "titles" / "dish_groups.csv") if row["lang"] == language]


def scores(matcher: Matcher, rows: list[dict[str, str]]) -> tuple[float, float]:
    labels = [None if row["dish"] == "NONE" else row["dish"] for row in rows]
    return pair_scores(labels, [match.dish for match in matcher.match_all(row["title"] for row in rows)])


def distinct_share(matcher: Matcher, language: str) -> float:
    """Dishes for each name, among names that are all of different dishes."""
    names = [row["name"] for row in read_rows(BLIND / "world_names.tsv") if row["language"] == language]
    return len({match.dish for match in matcher.match_all(names)} - {None}) / len(names)


def main() -> None:
    harness.options(__doc__).parse_args()
    ours = Matcher()
    methods = {"parts": ours, "jaro-winkler": JaroWinklerMatcher()}
    sets = {"blind, English": read_rows(BLIND / "blind_en.tsv")}
    if harness.REAL_DATA.exists():
        sets |= {f"reference, {code}": reference(harness.REAL_DATA, code) for code in ("en", "zh")}
    rows = [
        {"titles": name, "count": len(titles), "method": method}
        | dict(zip(("precision", "recall"), scores(matcher, titles), strict=True))
        for name, titles in sets.items()
        for method, matcher in methods.items()
    ]
    harness.report("Titles to dishes", rows)
    shares = {language: distinct_share(ours, language) for language in ("en", "fr", "ja")}
    harness.report("Share of the world's dish names that stay distinct", [shares])


if __name__ == "__main__":
    main()
