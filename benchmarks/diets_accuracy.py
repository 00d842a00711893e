"""Scores the vegetarian tag on model-labelled lines, and counts how much of real recipes is understood."""

import argparse
import ast
from pathlib import Path

import pandas as pd

from benchmarks import harness
from foodchi.db.tables.ingredients import DIETS
from foodchi.etl.ingredients.diets import analyze
from foodchi.etl.ingredients.reading import read

LABELLED = Path(__file__).with_name("ingredients")

Recipe = tuple[str, list[str]]
"""A title and its ingredient lines."""


def labelled(language: str, label: str) -> list[str]:
    lines = (LABELLED / f"{language}_{label}.txt").read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def is_vegetarian(line: str) -> bool:
    """Whether a recipe of this line and water gets the tag."""
    return bool(analyze(None, f"water|{line}").diets & DIETS["vegetarian"])


def real_recipes() -> dict[str, list[Recipe]]:
    """The recipes with ingredients in each of the real files."""

    def load(file: str, title: str, separator: str | None) -> list[Recipe]:
        rows = pd.read_csv(harness.REAL_DATA / file)[[title, "ingredients"]].dropna().to_numpy()
        return [(name, text.split(separator) if separator else ast.literal_eval(text)) for name, text in rows]

    return {
        "Food.com": load("foodcom/recipes.csv.gz", "name", "|"),
        "Food.com, raw sample": load("foodcom-files/RAW_recipes_sample.csv", "name", None),
        "Allrecipes": load("titles/allrecipes_cuisines.csv.gz", "name", ", "),
        "Xiachufang": load("titles/titles_zh.csv.gz", "title", "|"),
    }


def coverage(recipes: list[Recipe]) -> dict[str, object]:
    understood = [read(line).understood for _, lines in recipes for line in lines]
    contents = [analyze(title, "|".join(lines)) for title, lines in recipes]
    return {
        "recipes": len(recipes),
        "lines understood": _share(understood),
        "recipes understood": _share([each.may_hold is not None for each in contents]),
        "vegetarian": _share([bool(each.diets & DIETS["vegetarian"]) for each in contents]),
    }


def _share(answers: list[bool]) -> str:
    return f"{sum(answers) / len(answers):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mistakes", action="store_true", help="list the lines that were judged wrongly")
    mistakes = parser.parse_args().mistakes
    rows = []
    for language in ("english", "chinese"):
        for label in ("animal", "look_alike"):
            lines = labelled(language, label)
            passed = [is_vegetarian(line) for line in lines]
            rows.append({"set": f"{language} {label}", "lines": len(lines), "pass": _share(passed)})
            if mistakes:
                wrong = [line for line in lines if is_vegetarian(line) == (label == "animal")]
                print(f"{language} {label}:", *wrong, sep="\n  ")
    harness.report("Model-labelled lines that pass as vegetarian", rows)
    if harness.REAL_DATA.is_dir():
        covered = [{"data": name} | coverage(recipes) for name, recipes in real_recipes().items()]
        harness.report("Real recipes", covered)
    else:
        print(f"Real recipes were not read, because {harness.REAL_DATA} is missing.")


if __name__ == "__main__":
    main()
