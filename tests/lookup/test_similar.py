import pytest

from tests.lookup.kitchen import BAKING, SICHUAN
from tests.support import query


@pytest.fixture
def similar(cli, kitchen):
    return lambda *arguments: cli("similar", *arguments, "--db", kitchen, "--json").json


def test_recipes_are_the_rows_of_the_view_by_id_title_or_dish(similar, kitchen):
    sql = "SELECT similar_recipe_id, score FROM similar_recipes WHERE recipe_id = 'pie' ORDER BY rank"
    for typed in ("pie", "easy, quick apple pie", "apple pie"):
        answer = similar(typed, "--level", "recipe")
        assert [(row["similar_recipe_id"], row["score"]) for row in answer["similar"]] == query(kitchen, sql)
    assert {row["similar_recipe_id"] for row in answer["similar"][:5]} <= set(BAKING)


def test_a_filter_is_applied_before_the_top_and_says_which_rows_it_added(similar):
    answer = similar("mapo", "--level", "recipe", "--tag", "vegetarian", "--top", 5)
    rows = answer["similar"]
    assert [row["rank"] for row in rows] == [1, 2, 3, 4, 5]
    assert {row["similar_recipe_id"] for row in rows} <= {*BAKING, "tomato", "dandan", "dandan-plain"}
    assert rows[0]["similar_recipe_id"] not in BAKING and rows[-1]["score"] is None
    assert "Rows with no score" in answer["notes"][0]


def test_word2vec_gives_cosines_from_stars_alone(similar, cli, kitchen):
    rows = similar("mapo tofu", "--model", "word2vec", "--top", 5)["similar"]
    assert {row["similar_dish"] for row in rows} <= {title for title, _ in SICHUAN.values()} - {"麻婆豆腐"}
    scores = [row["score"] for row in rows]
    assert len(scores) == 5 and scores == sorted(scores, reverse=True) and 0 < scores[-1] <= scores[0] <= 1
    refused = cli("similar", "pie", "--model", "word2vec", "--level", "recipe", "--db", kitchen, status=2)
    assert "dishes only" in refused.err
