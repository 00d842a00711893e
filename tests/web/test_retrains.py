"""An app's data over four nights, with tags, minutes and a named list, as the pages and the API show it."""

import html
import random
import re

import pandas as pd
import pytest

import foodchi
from foodchi.config import load
from tests.lookup.kitchen import BAKING, SICHUAN
from tests.support import query
from tests.web.serving import serving

RECIPES = pd.DataFrame(
    {"recipe_id": key, "title": title, "ingredients": ingredients, "minutes": 10 * (n % 6 + 1), "tags": tag}
    for tag, group in (("sichuan", SICHUAN), ("baking", BAKING))
    for n, (key, (title, ingredients)) in enumerate(group.items())
)
QUICK = set(RECIPES.recipe_id[RECIPES.minutes <= 30])


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("app"), random.Random(0)
    target, config = str(folder / "app.db"), folder / "foodchi.toml"
    config.write_text('[lists.quick]\nmax_minutes = 30\n[train]\nmodel = "ease"\n')
    liked = {f"cook{n}": chance.sample(list([SICHUAN, BAKING][n % 2]), 5) for n in range(60)}
    db = foodchi.connect(target, config=config)
    for night in range(2, 6):
        stars = pd.DataFrame([(user, key) for user in liked for key in liked[user][:night]])
        db.import_data(stars=stars.set_axis(["user", "recipe"], axis=1), recipes=RECIPES, site="app")
        db.etl()
        db.train()
    with serving(target, lists=load(config).lists) as client:
        yield client, target


def shown_recipes(page):
    return re.findall(r'class="name" href="/sites/app/recipes/([^"?]+)', page.partition('id="answer"')[2])


def test_each_retrain_has_its_figure_and_the_trend_a_sentence(app):
    client, target = app
    page = client.get("/sites/app/operations").text
    results = query(target, "SELECT hit_rate FROM list_results WHERE level = 'recipe' ORDER BY version DESC")
    table = page.partition('aria-label="Results of the recipe lists"')[2].partition("</table>")[0]
    assert len(results) == 3
    assert re.findall('"Hit rate" class="number">([^<]+)', table) == [f"{rate:.1%}" for (rate,) in results]
    assert f"foresaw a new like for {results[0][0]:.1%} of 60 active users" in page
    assert "over the 2 retrains before" in page


def test_a_named_list_is_the_same_on_the_page_in_the_api_and_in_the_view(app):
    client, target = app
    sql = "SELECT recipe_id FROM named_recommendations WHERE user_id = 'cook0' ORDER BY rank"
    stored = [recipe_id for (recipe_id,) in query(target, sql)]
    assert stored
    assert client.get("/api/sites/app/lists").json() == {"lists": ["quick"]}
    link = re.search(r'href="([^"]+list=quick)"', client.get("/sites/app/users/cook0").text)[1]
    assert shown_recipes(client.get(html.unescape(link)).text) == stored
    answer = client.get("/api/sites/app/users/cook0/recommendations?list=quick").json()
    assert [row["recipe_id"] for row in answer["recommendations"]] == stored


def test_an_unknown_user_s_way_out_keeps_the_filter_of_a_named_list(app):
    client, _ = app
    path = "/api/sites/app/users/nobody/recommendations"
    answer = client.get(client.get(f"{path}?list=quick").json()["popular"]).json()
    assert {row["recipe_id"] for row in answer["recommendations"]} == QUICK
    assert client.get(f"{path}?list=other").json()["popular"] is None


def test_the_site_s_tags_and_times_are_offered_and_filter_lists_and_similar_recipes(app):
    client, _ = app
    assert {"vegetarian", "sichuan", "baking"} <= set(client.get("/api/sites/app/tags").json()["tags"])
    for path in ("/sites/app", "/sites/app/recipes/mapo"):
        page = client.get(f"{path}?level=recipe&tag=baking&max_minutes=30").text
        assert 'value="30" selected' in page
        assert 'value="baking" checked' in page
        assert set(shown_recipes(page)) == QUICK & set(BAKING)
