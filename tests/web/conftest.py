import os
import shutil
import subprocess

import pandas as pd
import pytest
from filelock import FileLock

from tests.lookup.kitchen import kitchen, postgres_kitchen, sqlite_kitchen  # noqa: F401
from tests.support import FOODCHI
from tests.web.browsing import chromium
from tests.web.serving import serving


@pytest.fixture(scope="session")
def sqlite_client(request):
    with serving(request.getfixturevalue("sqlite_kitchen")) as client:
        yield client


@pytest.fixture(scope="session")
def postgres_client(request):
    with serving(request.getfixturevalue("postgres_kitchen")) as client:
        yield client


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def client(request):
    """A client of a server that shows the kitchen."""
    return request.getfixturevalue(f"{request.param}_client")


@pytest.fixture(scope="module")
def browser():
    if not (executable := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH")
    with chromium(executable) as launched:
        yield launched


@pytest.fixture(scope="session")
def demo_db(tmp_path_factory):
    return _built_once(tmp_path_factory, "demo", lambda _folder: [["demo", "--users", "150"]])


@pytest.fixture(scope="session")
def foodcom_db(tmp_path_factory, shared_data):
    """The 1,200 most reviewed recipes of the Food.com sample, and a fifth of its users."""

    def commands(folder):
        stars, recipes = (
            pd.read_csv(shared_data / f"foodcom/{n}.csv.gz") for n in ("interactions", "recipes")
        )
        kept = stars.recipe_id.value_counts().index[:1200]
        stars[stars.recipe_id.isin(kept) & (stars.user_id % 5 == 0)].to_csv(folder / "stars.csv", index=False)
        recipes[recipes.recipe_id.isin(kept)].to_csv(folder / "recipes.csv", index=False)
        load = ["import", "stars.csv", "--recipes", "recipes.csv", "--site", "foodcom-sample"]
        return [load, ["etl"], ["train", "--model", "ease"]]

    return _built_once(tmp_path_factory, "foodcom", commands)


def _built_once(tmp_path_factory, name, commands):
    """A database that the processes of one test run share."""
    root = tmp_path_factory.getbasetemp()
    folder = (root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / f"web-{name}"
    folder.mkdir(exist_ok=True)
    plain = {key: value for key, value in os.environ.items() if not key.startswith("FOODCHI_")}
    with FileLock(folder / "lock"):
        if not (folder / "done").exists():
            for command in commands(folder):
                subprocess.run([*FOODCHI, *command, "--db", "site.db"], cwd=folder, env=plain, check=True)
            (folder / "done").touch()
    return str(folder / "site.db")
