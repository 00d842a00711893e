import pytest

from tests.support import query, scalar

LISTS = {"recipe_recommendations": "recipe_id", "recommendations": "dish_id"}
STARRED = "stars JOIN recipe_dishes USING (site, recipe_id)"


@pytest.mark.realdata
@pytest.mark.slow
@pytest.mark.timeout(600)
def test_real_stars_become_full_lists(cli, shared_data):
    folder, target = shared_data / "foodcom", "foodchi.db"
    files = (folder / "interactions.csv.gz", "--recipes", folder / "recipes.csv.gz")
    cli("import", *files, "--site", "foodcom-sample", "--db", target)
    cli("etl", "--db", target)
    # Model selection takes minutes, and would pick `hybrid`, which is slow enough to try at one level only.
    cli("train", "--db", target, "--level", "dish", "--model", "item-knn")
    cli("train", "--db", target, "--level", "recipe", "--model", "hybrid")

    assert scalar(target, "SELECT count(*) FROM stars") == 405_025
    for view, item in LISTS.items():
        lengths = f"SELECT count(*) AS length FROM {view} GROUP BY user_id"
        assert query(target, f"SELECT length, count(*) FROM ({lengths}) AS lists GROUP BY 1") == [
            (20, 15_744)
        ]
        pairs = f"SELECT user_id, {item} FROM"
        assert query(target, f"{pairs} {view} INTERSECT {pairs} {STARRED}") == []
    assert query(target, "SELECT job, status FROM runs ORDER BY id") == [
        ("import", "ok"),
        ("etl", "ok"),
        ("train", "ok"),
        ("train", "ok"),
    ]
