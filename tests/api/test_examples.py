"""The manual's page and the example notebook do what they show."""

import doctest
import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import foodchi
from tests.api.tables import app_tables

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs" / "python.md").read_text()


def test_the_manuals_examples_run_and_print_what_it_shows():
    stars, recipes = app_tables()
    stars.to_csv("stars.csv", index=False)
    recipes.assign(ingredients=recipes["ingredients"].str.join("|")).to_csv("recipes.csv", index=False)
    names = {}
    for kind, code in re.findall(r"```(python|pycon)\n(.*?)```", PAGE, re.DOTALL):
        if kind == "python":
            exec(code, names)
        else:
            example = doctest.DocTestParser().get_doctest(code, names, "python.md", None, 0)
            assert not doctest.DocTestRunner().run(example).failed
    names["db"].close()


def test_the_manual_names_every_call():
    assert all(f"`db.{name}(" in PAGE for name in vars(foodchi.Client) if not name.startswith("_"))
    assert all(f"`foodchi.{name}" in PAGE for name in foodchi.__all__)


@pytest.mark.slow
def test_the_notebook_reproduces_the_reports_steps():
    notebook = nbformat.read(ROOT / "examples" / "food-chi-report.ipynb", as_version=4)
    checks = """
assert set(mapped["method"]) <= {"jaro-winkler", "none"}
assert set(mapped["dish"].dropna()) <= set(dictionary["name"])
assert (counts["rating"] == (counts["recipes"] + 4).clip(upper=10)).all() and counts["rating"].max() > 5
tastes = menu.set_index("chinese")["taste"]
assert (tastes[neighbours["similar_dish"]] == tastes["宫保鸡丁"]).sum() >= 3
assert errors.index.tolist() == ["mean", "svd", "nmf"] and errors["rmse"].between(0.01, 2).all()
assert lists["ndcg"]["auto"] > 2 * lists["ndcg"]["svd"]
"""
    notebook.cells.append(nbformat.v4.new_code_cell(checks))
    NotebookClient(notebook, timeout=240).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("\rFitting word2vec" in output.get("text", "") for output in outputs)
