"""`foodchi train` and `foodchi rollback`, as seen through the views."""

import time

import numpy as np
import pytest

from foodchi.db import lists
from foodchi.recommender import train
from foodchi.recommender.data import text
from foodchi.recommender.evaluation import selection as select
from foodchi.recommender.models.ease import Ease
from foodchi.recommender.models.hybrid import model as hybrid
from tests.recommender.kitchen import execute, given_scores, map_titles, published, retrain, stock
from tests.support import add_stars, query, scalar

pytestmark = pytest.mark.usefixtures("no_map")


def live_models(database):
    return query(database, "SELECT level, model FROM model_runs WHERE live ORDER BY level")


def test_everyone_gets_a_list_of_their_taste_with_reasons_and_recipes(database, cli):
    stock(database)
    done = cli("train", "--db", database.target, "--model", "ease", "--top", 4, "--json").json["lists"]
    assert [(each["level"], each["users"], each["rows"]) for each in done] == [
        ("dish", 30, 120),
        ("recipe", 30, 120),
    ]
    starred = query(database, "SELECT user_id, title, recipe_id FROM stars")
    dishes = query(database, "SELECT user_id, rank, dish, because, recipe_id, score FROM recommendations")
    assert sorted(row[:2] for row in dishes) == sorted(
        (f"u{n}", rank) for n in range(30) for rank in (1, 2, 3, 4)
    )
    for user, _, dish, because, recipe, score in dishes:
        own = {title for starrer, title, _ in starred if starrer == user}
        assert dish not in own and because in {*own, None} and 0 < score < 1
        assert dish.endswith("stew" if int(user[1:]) % 2 else "cake")
        recipes = [recipe for _, title, recipe in starred if title == dish]
        assert recipes.count(recipe) == max(map(recipes.count, recipes))
    recipes = "SELECT user_id, recipe_id, because, because_recipe_id FROM recipe_recommendations"
    for user, recipe, *because in query(database, recipes):
        assert because == [None, None] or (user, *because) in starred
        assert (user, recipe) not in {(star[0], star[2]) for star in starred}
    assert query(database, "SELECT job, status FROM runs") == [("train", "ok")]


def test_odd_users_all_get_full_lists(database):
    site = stock(database)
    odd = [("7", "r0", 5), ("007", "r20", 5), ("1234567890123456789", "nameless", None), ("grump", "r1", 1)]
    add_stars(database, odd)
    map_titles(database)
    retrain(database, site, top=10)
    for view in ("recommendations", "recipe_recommendations"):
        sizes = dict(query(database, f"SELECT user_id, count(*) FROM {view} GROUP BY user_id"))
        assert len(sizes) == 34 and set(sizes.values()) == {10}
    firsts = dict(query(database, "SELECT user_id, reason FROM recommendations WHERE rank = 1"))
    assert [firsts[user] == "popular" for user, *_ in odd] == [False, False, True, True]
    assert not query(
        database, "SELECT 1 FROM recommendations WHERE user_id = 'grump' AND dish = 'ginger cake'"
    )


@pytest.mark.parametrize("scale", [1e-9, 1, 9.9999999, 1e12])
def test_scores_keep_their_sign_and_six_digits(database, monkeypatch, scale):
    site = add_stars(database, [("a", "seen")], dict.fromkeys("xyz"))
    values = np.array([[1, -0.123456, -1, 0]]) * scale
    monkeypatch.setattr(Ease, "fit", lambda *_: given_scores(values))
    retrain(database, site, level="recipe")
    rows = query(database, "SELECT recipe_id, score FROM recipe_recommendations ORDER BY rank")
    assert dict(rows) == pytest.approx(dict(zip("xyz", values[0], strict=False)), abs=scale * 1e-6)


def test_sites_are_trained_apart_and_one_failure_spares_the_rest(database, cli):
    stock(database, site="a")
    stock(database, users=10, site="b")
    cli("train", "--db", database.target, "--model", "ease", "--level", "recipe")
    execute(database, "DELETE FROM fc_stars WHERE user_id <= 20")
    refused = cli("train", "--db", database.target, "--model", "popular", "--level", "recipe", status=1)
    assert "a: The recipe lists' input fell" in refused.err
    by_site = "SELECT site, model, count(*) FROM recipe_recommendations GROUP BY site, model ORDER BY site"
    assert query(database, by_site) == [("a", "ease", 600), ("b", "popular", 200)]
    assert "--site" in cli("rollback", "--db", database.target, status=2).err


def test_too_little_data_falls_back_and_says_so(database, cli):
    assert "empty" in cli("train", "--db", database.target, status=2).err
    add_stars(database, [("a", "1"), ("b", "2")], {"1": "fig cake"})
    assert "foodchi etl" in cli("train", "--db", database.target, "--level", "dish", status=2).err
    done = cli("train", "--db", database.target)
    assert "Too little data" in done.out and "foodchi etl" in done.out
    assert live_models(database) == [("recipe", "hybrid")]
    assert "no signal" in cli("train", "--db", database.target, "--model", "svd").err


@pytest.mark.parametrize("flags", [("--model", "best"), ("--top", 0), ("--top", 10**9), ("--level", "menu")])
def test_bad_flags_create_nothing(cli, flags, tmp_path):
    assert flags[0] in cli("train", *flags, status=2).err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_choice_is_reused_until_it_is_old_or_the_data_has_changed(database, monkeypatch):
    site = stock(database, users=60)
    monkeypatch.setattr(select, "COMPARED_MODELS", ("popular", "ease"))

    def compared(**settings):
        retrain(database, site, "auto", level="recipe", **settings)
        latest = "SELECT model FROM model_runs WHERE version = (SELECT max(version) FROM model_runs)"
        return ("popular",) in query(database, f"{latest} AND ndcg BETWEEN ndcg_low AND ndcg_high")

    assert [compared(), compared(), compared(force=True)] == [True, False, True]
    assert len(set(query(database, "SELECT params FROM model_runs WHERE model = 'ease'"))) == 1
    execute(database, "UPDATE fc_list_versions SET searched_at = searched_at - 8 * 86400")
    assert [compared(), compared()] == [True, False]
    stock(database, users=80)
    assert compared()
    assert live_models(database) == [("recipe", "ease")]


def test_if_changed_skips_only_what_is_unchanged(database):
    site = stock(database)

    def statuses(**settings):
        return [outcome.status for outcome in retrain(database, site, if_changed=True, **settings)]

    assert statuses() == ["published", "published"]
    execute(database, "UPDATE fc_live_versions SET checked_at = 0")
    assert statuses() == ["unchanged", "unchanged"]
    assert scalar(database, "SELECT min(checked_at) FROM fc_live_versions") > 0
    execute(database, "UPDATE fc_recipe_dishes SET dish_id = NULL WHERE recipe_id = 1")
    assert statuses() == ["published", "published"]
    execute(database, "UPDATE fc_recipes SET title = 'plum tart' WHERE id = 1")
    assert statuses() == ["unchanged", "published"]
    add_stars(database, [("u0", "r39")])
    assert statuses() == statuses(top=5) == ["published", "published"]


def test_rollback_restores_and_holds_until_forced(database, cli):
    site = stock(database)
    retrain(database, site)
    assert "no earlier lists" in cli("rollback", "--db", database.target, status=2).err
    first = published(database)
    retrain(database, site, "popular")
    assert len(cli("rollback", "--db", database.target, "--json").json["lists"]) == 2
    assert "--force" in cli("train", "--db", database.target, "--model", "trending").out
    for view in ("recommendations", "recipe_recommendations", "similar_dishes"):
        assert published(database)[view] == first[view]
    history = "SELECT DISTINCT version, model, live FROM recommendation_history ORDER BY version"
    assert [row[1:] for row in query(database, history)] == [("ease", True), ("popular", False)]

    retrain(database, site, "trending", force=True)
    cli("rollback", "--db", database.target, "--level", "dish")
    assert live_models(database) == [("dish", "ease"), ("recipe", "trending")]
    assert [outcome.status for outcome in retrain(database, site)] == ["held", "published"]
    with database.read() as connection:
        assert [version.held for version in lists.live(connection, site).values()] == [True, False]


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM fc_stars WHERE (user_id + recipe_id) % 2 = 0",
        "DELETE FROM fc_stars",
        "UPDATE fc_recipe_dishes SET dish_id = NULL",
    ],
)
def test_collapsed_input_keeps_the_old_lists_unless_forced(database, cli, damage):
    retrain(database, stock(database))
    execute(database, damage)
    before = published(database)
    assert "--force" in cli("train", "--db", database.target, "--model", "ease", status=1).err
    assert published(database) == before
    assert '"collapse"' in scalar(database, "SELECT CAST(facts AS text) FROM fc_runs WHERE status = 'failed'")
    cli("train", "--db", database.target, "--model", "ease", "--force")
    assert published(database)["recommendations"] != before["recommendations"]
    cli("train", "--db", database.target, "--model", "ease")


@pytest.mark.parametrize("score", [np.nan, 0.0, 1.0], ids=["not numbers", "no opinions", "all alike"])
def test_broken_output_keeps_the_old_lists_at_both_levels_unless_forced(database, cli, monkeypatch, score):
    retrain(database, stock(database, users=60))
    before, fit = published(database), Ease.fit
    broken = given_scores(np.full((60, 40), score))
    broken.logarithmic = False
    monkeypatch.setattr(Ease, "fit", lambda self, data: broken if data.level == "recipe" else fit(self, data))
    assert "Nothing was published" in cli("train", "--db", database.target, "--model", "ease", status=1).err
    assert published(database) == before
    cli("train", "--db", database.target, "--model", "ease", "--force")
    assert scalar(database, "SELECT count(score) FROM recipe_recommendations") == 1200


@pytest.mark.slow
def test_a_stored_setting_that_no_longer_exists_brings_a_fresh_selection(database, monkeypatch):
    site = stock(database, users=60)
    monkeypatch.setattr(select, "COMPARED_MODELS", ("popular", "ease"))
    retrain(database, site, "auto", level="recipe")
    execute(database, """UPDATE fc_list_versions SET params = '{"bygone": 1}'""")
    [outcome] = retrain(database, site, "auto", level="recipe")
    assert outcome.model == "ease" and outcome.ndcg is not None


def test_a_routine_run_learns_again_only_what_has_changed(database, monkeypatch):
    site, calls = stock(database), []
    for module, name in [(hybrid, "learn"), (text, "text_features")]:
        original = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, n=name, f=original: calls.append(n) or f(*given))

    def learned(**settings):
        calls.clear()
        retrain(database, site, "hybrid", level="recipe", **settings)
        return set(calls)

    assert [learned(), learned()] == [{"learn", "text_features"}, set()]
    add_stars(database, [("u0", "r39")])
    assert learned() == set()
    add_stars(database, [], {"new": "pear cake"})
    assert [learned(), learned(variety=0)] == [{"text_features"}, {"learn"}]
    assert learned(variety=0, force=True) == {"learn", "text_features"}


def test_a_failed_map_is_reported_and_the_lists_are_published(database, monkeypatch):
    monkeypatch.setattr(train, "map_arrays", lambda *_: 1 / 0)
    dishes, recipes = retrain(database, stock(database))
    assert "map of dishes could not be drawn" in dishes.note and not recipes.note
    assert scalar(database, "SELECT count(DISTINCT user_id) FROM recommendations") == 30
    assert "ZeroDivisionError" in scalar(
        database, "SELECT CAST(facts AS text) FROM fc_runs WHERE status = 'ok'"
    )


def test_a_site_with_no_stars_gets_similar_recipes_and_lists_for_likes(database, cli):
    titles = {"1": "banana bread", "2": "beef stew", "3": "banana muffins", "4": "lamb stew"}
    add_stars(database, [], titles)
    cli("train", "--db", database.target)
    assert query(database, "SELECT similar_title FROM similar_recipes WHERE recipe_id = '2'") == [
        ("lamb stew",)
    ]
    answer = cli(
        "recommend", "--likes", "banana bread", "--level", "recipe", "--db", database.target, "--json"
    )
    assert answer.json["recommendations"][0]["title"] == "banana muffins"


def test_a_recipe_added_since_the_first_lists_reaches_someone(database):
    site = stock(database)
    retrain(database, site, level="recipe")
    add_stars(database, [], {"new": "fig and plum cake"})
    execute(database, f"UPDATE fc_recipes SET added_at = {int(time.time()) + 1} WHERE external_id = 'new'")
    retrain(database, site, level="recipe")
    rows = query(database, "SELECT user_id, rank, reason FROM recipe_recommendations WHERE recipe_id = 'new'")
    assert rows and all(int(user[1:]) % 2 == 0 and rest == [10, "new"] for user, *rest in rows)


def test_a_retrain_records_how_the_lists_that_it_replaces_did(database):
    site = stock(database)
    retrain(database, site, top=3)
    [(first,)] = query(
        database, "SELECT recipe_id FROM recipe_recommendations WHERE user_id = 'u0' AND rank = 1"
    )
    add_stars(database, [("u0", first), ("u1", "r0"), ("stranger", "r0")])
    execute(database, "UPDATE fc_stars SET stored_at = NULL")
    for user, recipe in [("u0", first), ("u1", "r0"), ("stranger", "r0")]:
        whose = f"user_id = (SELECT id FROM fc_users WHERE external_id = '{user}')"
        which = f"recipe_id = (SELECT id FROM fc_recipes WHERE external_id = '{recipe}')"
        execute(database, f"UPDATE fc_stars SET stored_at = 4e9 WHERE {whose} AND {which}")
    retrain(database, site, top=3)
    found = query(
        database, "SELECT level, model, users, hit_rate, popular_hit_rate FROM list_results ORDER BY level"
    )
    assert [row[:4] for row in found] == [("dish", "ease", 2, 0.5), ("recipe", "ease", 2, 0.5)]
    assert all(row[4] in (0, 0.5, 1) for row in found)


def test_named_lists_come_from_the_config_and_a_bad_one_is_named(database, cli, tmp_path):
    stock(database)
    execute(database, "UPDATE fc_recipes SET minutes = id")
    config = tmp_path / "foodchi.toml"
    config.write_text("[lists.quick]\nmax_minutes = 12\ntop = 3\n")
    arguments = ("train", "--db", database.target, "--config", config, "--model", "ease", "--if-changed")
    cli(*arguments)
    slowest = (
        "SELECT list, count(*), max(minutes) FROM named_recommendations JOIN recipes USING (site, recipe_id)"
    )
    assert query(database, f"{slowest} GROUP BY list") == [("quick", 90, 12)]
    config.write_text("[lists.quick]\nmax_minutes = 10\ntop = 3\n")
    cli(*arguments)
    assert query(database, f"{slowest} GROUP BY list") == [("quick", 90, 10)]
    config.write_text('[lists.odd]\ntags = ["vegetarain"]\n')
    assert "[lists.odd]" in cli(*arguments, status=None).err
