import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from foodchi.db import schema
from foodchi.db.tables.core import recipes, stars
from foodchi.etl import mapping, popularity, workers
from foodchi.etl.dishes import stored
from foodchi.etl.dishes.rules import Rules
from foodchi.etl.job import run_etl
from tests.support import add_stars, query, scalar

TITLES = [
    "番茄炒蛋",
    "西红柿炒鸡蛋!",
    "红烧肉",
    "芦笋炒杏鲍菇",
    "杏鲍菇芦笋",
    "减脂便当",
    None,
    "Mom's meatloaf",
    "plum tart",
]
POPULAR = "SELECT rank, dish, dish_en, users FROM popular_dishes ORDER BY site, rank"
MAPPED = "SELECT recipe_id, title, dish, dish_en, family, confidence, method FROM recipe_dishes"


def result(database):
    return sorted(query(database, MAPPED), key=lambda row: row[0]), query(database, POPULAR)


def test_titles_are_mapped_and_likes_are_counted(database):
    liked = [("ann", "1", 5), ("ann", "2", 4), ("ann", "3", 5), ("bo", "2", None), ("bo", "4", 5)]
    titles = {"1": "番茄炒蛋", "2": "鸡蛋炒西红柿🍅", "3": "红烧肉", "4": "午餐便当"}
    site = add_stars(database, [*liked, ("bo", "3", 2), ("bo", "untitled", 5)], titles)
    summary = run_etl(database, site)

    assert (summary.mapped, summary.recipes_with_a_dish, summary.dishes) == (5, 3, 2)
    assert [row[:1] + row[2::4] for row in result(database)[0]] == [
        ("1", "番茄炒蛋", "dictionary"),
        ("2", "番茄炒蛋", "dictionary"),
        ("3", "红烧肉", "dictionary"),
        ("4", None, "none"),
        ("untitled", None, "none"),
    ]
    assert [(rank, dish, users) for rank, dish, _, users in query(database, POPULAR)] == [
        (1, "番茄炒蛋", 2),
        (2, "红烧肉", 1),
    ]
    counts = query(database, "SELECT user_id, dish, recipes, rating FROM dish_counts")
    assert sorted(counts) == [("ann", "番茄炒蛋", 2, 6), ("ann", "红烧肉", 1, 5), ("bo", "番茄炒蛋", 1, 5)]
    assert scalar(database, "SELECT pinyin FROM fc_dishes WHERE name = '红烧肉'") == "hong shao rou"
    assert query(database, "SELECT job, site, status FROM runs") == [("etl", "local", "ok")]
    assert run_etl(database, site).mapped == 0


def test_incremental_runs_give_what_a_full_run_gives(database, tmp_path, monkeypatch):
    monkeypatch.setattr(mapping, "BATCH", 4)
    monkeypatch.setattr(popularity, "USERS_AT_A_TIME", 3)
    chance = random.Random(1)
    ids = {}
    for step in range(6):
        titles = {f"{step}-{n}": chance.choice(TITLES) for n in range(5)}
        new = [(f"u{chance.randrange(9)}", recipe, chance.choice([1, 5, None])) for recipe in [*titles] * 3]
        site = add_stars(database, new, titles)
        with database.write() as connection:
            some = [chance.randrange(1, 5 * step + 2) for _ in range(3)]
            connection.execute(
                recipes.update().where(recipes.c.id == some[0]).values(title=chance.choice(TITLES))
            )
            connection.execute(stars.update().where(stars.c.recipe_id == some[1]).values(removed_at=1))
            connection.execute(stars.delete().where(stars.c.recipe_id == some[2]))
        assert run_etl(database, site).mapped in (5, 6)
        for name, dish_id in query(database, "SELECT dish, dish_id FROM recipe_dishes"):
            assert ids.setdefault(name, dish_id) == dish_id

    incremental = result(database)
    by_sql = query(database, "SELECT dish, count(*) FROM dish_counts GROUP BY dish")
    assert {dish: users for _, dish, _, users in incremental[1]} == dict(by_sql)
    assert run_etl(database, site, full=True).changed == 0
    assert result(database) == incremental
    with schema.open_for_writing(str(tmp_path / "fresh.db")) as fresh:
        all_stars = query(database, "SELECT user_id, recipe_id, rating FROM stars")
        run_etl(fresh, add_stars(fresh, all_stars, {row[0]: row[1] for row in reversed(incremental[0])}))
        assert result(fresh) == incremental


def test_sites_share_dishes_but_not_counts_even_when_mapped_at_once(database):
    titles = {str(n): title for n, title in enumerate(TITLES)}
    one = add_stars(database, [("ann", "0"), ("bo", "0")], titles, site="one")
    two = add_stars(database, [("ann", "1")], titles, site="two")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda site: run_etl(database, site), (one, two)))
    rows = query(database, "SELECT site, users, dish_id FROM popular_dishes ORDER BY site")
    assert rows == [("one", 2, rows[0][2]), ("two", 1, rows[0][2])]


def test_an_upgrade_remaps_and_keeps_pins(database, monkeypatch):
    site = add_stars(database, [], {"1": "红烧肉", "2": "奶奶的拿手菜"})
    with database.write() as connection:
        stored.pin(connection, "奶奶的拿手菜", "东坡肉")
    run_etl(database, site)
    expected = result(database)
    with database.write() as connection:
        connection.execute(sa.text("UPDATE fc_recipe_dishes SET dish_id = NULL"))
        connection.execute(sa.text("UPDATE fc_dishes SET name_en = 'as an older version had it'"))
    monkeypatch.setattr("foodchi.etl.dishes.rules._installed", lambda: "a newer version")
    assert run_etl(database, site).changed == 2
    assert result(database) == expected


def test_a_remap_that_is_cut_short_is_done_again_even_under_the_old_rules(database, monkeypatch):
    site = add_stars(database, [], {"1": "红烧肉", "2": "回锅肉"})
    run_etl(database, site)
    expected = result(database)
    real = mapping.map_batches

    def one_batch(*arguments):
        yield next(real(*arguments))
        raise KeyboardInterrupt

    with database.write() as connection:
        stored.pin(connection, "红烧肉", None)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(mapping, "BATCH", 1)
        patch.setattr(mapping, "map_batches", one_batch)
        run_etl(database, site)
    assert result(database) != expected
    with database.write() as connection:
        stored.unpin(connection, "红烧肉")
    run_etl(database, site)
    assert result(database) == expected


def test_worker_processes_give_what_one_process_gives(monkeypatch):
    rules = Rules(pins=(("红烧肉", "东坡肉"),))
    batches = [TITLES[start:] for start in range(7)]
    alone = list(workers.map_batches(rules, batches, total=0))
    monkeypatch.setattr(workers, "_cores", lambda: 2)
    together = list(workers.map_batches(rules, batches, total=workers.PARALLEL_FROM))
    assert [batch[:3] for batch in together] == [batch[:3] for batch in alone]
    assert {dish for batch in together for dish in batch.described} == set(alone[0].described)


def test_a_look_up_loads_nothing_heavy():
    code = (
        "import sys; from foodchi.etl.dishes import stored; stored.Rules().matcher().match('家常蛋羹');"
        "print(*{'pandas', 'numba', 'pyarrow', 'pypinyin'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_every_dish_has_a_base_that_is_its_own_base(database):
    titles = {"1": "shrimp pad thai", "2": "抹茶戚风", "3": "戚风蛋糕", "4": "减脂便当"}
    run_etl(database, add_stars(database, [], titles))
    assert sorted(query(database, "SELECT recipe_id, dish, base_dish FROM recipe_dishes")) == [
        ("1", "shrimp pad thai", "pad thai"),
        ("2", "抹茶戚风蛋糕", "戚风蛋糕"),
        ("3", "戚风蛋糕", "戚风蛋糕"),
        ("4", None, None),
    ]
    bases = query(database, "SELECT name, family FROM fc_dishes WHERE base_id IS NULL")
    assert sorted(bases) == [("pad thai", "noodles"), ("戚风蛋糕", "cake")]


def test_titles_in_other_languages_are_counted(database):
    titles = {"1": "Tarte aux pommes", "2": "豆腐のサラダ", "3": "apple tart"}
    summary = run_etl(database, add_stars(database, [], titles))
    assert (summary.other_languages, summary.dishes) == (2, 3)
    assert "In other languages, and so each kept as its own dish: 2." in str(summary)
