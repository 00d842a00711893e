"""Crawls of a site whose content or layout has changed."""

import gzip
import re
import shlex
from dataclasses import replace

import pytest

from foodchi.db import crawl_shared, sites
from foodchi.db.tables import core
from tests import faults
from tests.crawler.rig import LISTS
from tests.faults import inject, status, then

DAY = 86400
SITE = "https://www.xiachufang.com"


def unstarred(rig, found):
    mine = rig.world.starred_by(found.owner_id)
    return next(id_ for other in rig.world.lists() for id_ in other.recipe_ids if id_ not in mine)


def test_new_stars_come_at_once_and_removed_ones_go_after_two_passes(rig):
    rig.crawl()
    found = rig.long_list()
    added, removed = (found.owner_id, unstarred(rig, found)), (found.owner_id, found.recipe_ids[-1])
    rig.world.add_star(found.id, added[1])
    rig.world.remove_star(found.id, removed[1])
    rig.world.rename_user(found.owner_id, "新名字")
    rig.world.rename_recipe(added[1], "新菜名")

    assert rig.recrawl()["new_stars"] == 1
    assert rig.stars() == rig.world.stars() | {removed}
    dated = "SELECT user_id, recipe_id, user_name, title FROM stars WHERE first_seen_at IS NOT NULL"
    assert rig.query(dated) == [(*added, "新名字", "新菜名")]

    assert rig.recrawl()["removed_stars"] == 1
    assert rig.has_all_stars()
    assert rig.query("SELECT count(*) FROM fc_stars WHERE removed_at IS NOT NULL") == [(1,)]

    rig.world.add_star(found.id, removed[1])
    rig.recrawl()
    assert rig.has_all_stars()


@pytest.mark.slow
def test_a_star_stays_while_imported_or_in_another_list(rig):
    first, second = next(
        lists for user in rig.world.users() if len(lists := rig.world.lists_of(user.id)) > 1
    )[:2]
    shared, imported, lone = [id_ for id_ in first.recipe_ids if id_ not in second.recipe_ids][:3]
    rig.world.add_star(second.id, shared)
    rig.crawl()
    with rig.database.write() as connection:
        recipe = core.recipes.select().where(core.recipes.c.external_id == imported)
        mark = core.stars.update().where(core.stars.c.recipe_id == connection.execute(recipe).one().id)
        connection.execute(mark.values(imported=True))
    for recipe_id in (shared, imported, lone):
        rig.world.remove_star(first.id, recipe_id)
    rig.recrawl()
    rig.recrawl()

    assert (first.owner_id, lone) not in rig.stars()
    assert rig.stars() == rig.world.stars() | {(first.owner_id, imported)}


@pytest.mark.slow
def test_a_star_that_slides_out_of_sight_between_two_pages_stays(make_rig, database):
    rig = make_rig(database, etags=False)
    found = rig.long_list()
    rig.crawl()
    slider = (found.owner_id, found.recipe_ids[20])

    def leave_page_one():
        rig.world.remove_star(found.id, found.recipe_ids[0])

    inject(rig.site, then(leave_page_one), path=f"/recipe_list/{found.id}/$", times=1)
    rig.recrawl()
    assert rig.query("SELECT count(*) FROM fc_crawl_entries WHERE misses = 1") == [(1,)]
    rig.recrawl()

    assert slider in rig.stars()
    assert rig.query("SELECT count(*) FROM fc_stars WHERE removed_at IS NOT NULL") == [(0,)]


@pytest.mark.slow
def test_a_pass_that_never_reaches_the_end_removes_nothing(http_rig):
    rig = http_rig
    rig.crawl()
    before, found = rig.stars(), rig.long_list()
    rig.world.remove_star(found.id, found.recipe_ids[0])
    inject(rig.site, faults.body(b"<html>Back soon.</html>"), path=f"/recipe_list/{found.id}/.page=2")
    for _ in range(2):
        assert rig.recrawl(max_attempts=1)["failed_pages"] == 1

    assert rig.stars() == before


@pytest.mark.slow
def test_later_pages_that_give_404_take_no_stars_with_them(make_rig, database):
    rig = make_rig(database, page_size=6)
    rig.crawl()
    mend = inject(rig.site, status(404), path=f"/recipe_list/{rig.long_list().id}/.page=5")
    for _ in range(2):
        assert rig.recrawl()["cut_lists"] == 1
    assert rig.has_all_stars()

    mend()
    inject(rig.site, status(404), path="page=2")
    rig.stopped("removals", refresh_after="0s")
    assert rig.has_all_stars()


@pytest.mark.slow
def test_one_crawl_makes_one_pass_though_the_sitemap_also_names_the_list(http_rig):
    rig = http_rig
    rig.crawl()
    before, found = rig.stars(), rig.short_list()
    rig.world.delete_list(found.id)
    inject(rig.site, faults.slow(1), path="/sitemap/recipe_list")
    rig.recrawl()

    assert len(rig.hits(f"/recipe_list/{found.id}/")) == 1
    assert rig.stars() == before


@pytest.mark.slow
def test_unchanged_pages_are_asked_for_conditionally_and_later_pages_still_read(http_rig):
    rig = http_rig
    rig.crawl()
    found = rig.long_list()
    last = found.recipe_ids[-1]
    rig.world.rename_recipe(last, "新菜名")
    rig.recrawl()

    changed = [hit.path for hit in rig.hits("/recipe_list/") if hit.status == 200]
    assert f"/recipe_list/{found.id}/?page=2" in changed
    assert f"/recipe_list/{found.id}/" not in changed
    assert rig.query("SELECT title FROM recipes WHERE recipe_id = :id", id=last) == [("新菜名",)]
    assert rig.query("SELECT max(misses) FROM fc_crawl_entries") == [(0,)]


@pytest.mark.slow
def test_lastmod_and_past_changes_bring_a_list_forward(rig):
    rig.crawl()
    found = rig.short_list()
    rig.world.add_star(found.id, unstarred(rig, found))
    with rig.database.write() as connection:  # Only the shard is old enough to be read again.
        connection.exec_driver_sql("UPDATE fc_crawl_pages SET due_at = 0 WHERE kind = 'list-sitemap'")
    only_that_list = [f"/recipe_list/{found.id}/"]

    rig.crawl()
    assert [hit.path for hit in rig.hits("/recipe_list/")] == only_that_list
    assert rig.has_all_stars()

    rig.age(DAY)
    rig.crawl()
    assert [hit.path for hit in rig.hits("/recipe_list/")] == only_that_list

    rig.age(7 * DAY)
    rig.crawl()
    assert len(rig.hits("/recipe_list/")) > len(list(rig.world.lists()))
    assert not rig.hits("/recipe/")


@pytest.mark.slow
def test_confirming_a_believed_miss_is_not_a_mass_removal(http_rig):
    rig = http_rig
    rig.crawl()
    rig.world.delete_list(rig.short_list().id)
    rig.recrawl()
    rig.age(DAY)  # Now that list alone is due, and all of it is missing.
    rig.crawl()

    assert rig.has_all_stars()


def test_a_mass_of_404s_is_held_until_the_site_recovers(rig):
    rig.crawl()
    recover = inject(rig.site, status(404), path=LISTS)

    assert "--allow-removals" in rig.stopped("removals", refresh_after="0s")
    rig.stopped("removals")
    assert rig.has_all_stars()
    recover()
    assert rig.crawl()["removed_stars"] == 0
    assert rig.has_all_stars()


@pytest.mark.slow
def test_real_mass_removals_go_through_when_allowed(rig):
    rig.crawl()
    for found in sorted(rig.world.lists(), key=lambda found: -len(found.recipe_ids))[:3]:
        rig.world.delete_list(found.id)

    rig.stopped("removals", refresh_after="0s")
    assert rig.stars() > rig.world.stars()
    rig.crawl(allow_removals=True)
    assert rig.has_all_stars()


def hidden_pager(request, response):
    """A pager that the parser cannot even suspect."""
    return faults.rewrite("?page=", "?from=")(request, faults.renamed_pager(request, response))


@pytest.mark.slow
def test_a_renamed_pager_stops_every_crawl_and_deletes_nothing(http_rig):
    rig = http_rig
    rig.crawl()
    mend = inject(rig.site, faults.renamed_pager, path=LISTS)

    for _ in range(2):
        assert "div.pager" in rig.stopped("layout", refresh_after="0s", max_attempts=2)
    assert rig.has_all_stars()
    assert rig.pages("failed") == 0
    mend()
    rig.crawl()
    assert rig.has_all_stars()


@pytest.mark.parametrize(
    ("fault", "selector"),
    [
        (hidden_pager, "div.pager"),
        (faults.renamed_owner, "a.avatar-link"),
        (faults.renamed_cards, "div.normal-recipe-list"),
    ],
)
@pytest.mark.slow
def test_other_changes_of_layout_do_too(http_rig, fault, selector):
    http_rig.crawl()
    inject(http_rig.site, fault, path=LISTS)

    for _ in range(2):
        assert selector in http_rig.stopped("layout", refresh_after="0s", max_attempts=1)
    assert http_rig.has_all_stars()


@pytest.mark.slow
def test_a_hidden_pager_is_noticed_on_a_first_crawl(http_rig):
    inject(http_rig.site, hidden_pager, path=LISTS)

    http_rig.stopped("layout")
    assert http_rig.has_all_stars()


@pytest.mark.slow
def test_drift_stops_a_large_crawl_early_and_keeps_a_sample_for_parse(make_rig, cli):
    rig = make_rig(users=2000, recipes=None)
    inject(rig.site, faults.renamed_owner, path=LISTS)

    message = rig.stopped("layout")
    assert len(rig.hits("/recipe_list/")) < 200
    assert "a.avatar-link" in cli(*shlex.split(message.partition("sample: foodchi ")[2]), status=3).err


@pytest.mark.slow
def test_lists_that_are_all_empty_are_drift(make_rig):
    rig = make_rig(users=15)
    for found in list(rig.world.lists()):
        for recipe_id in found.recipe_ids:
            rig.world.remove_star(found.id, recipe_id)

    rig.stopped("layout")


@pytest.mark.slow
def test_one_odd_page_is_not_drift(http_rig):
    inject(http_rig.site, faults.renamed_owner, path=f"/recipe_list/{http_rig.short_list().id}/")

    assert http_rig.crawl()["failed_pages"] == 1
    assert http_rig.crawl()["failed_pages"] == 1


@pytest.mark.parametrize("markup", ["xiachufang", "foodcom"])
def test_a_forgotten_user_does_not_come_back(make_rig, database, markup):
    rig = make_rig(database, markup, users=4, recipes=20)
    rig.crawl()
    user_id = rig.long_list().owner_id
    with database.write() as connection:
        site = sites.one(connection, None)
        crawl_shared.erase_user(connection, site, user_id)
        user = connection.execute(
            core.users.delete().filter_by(external_id=user_id).returning(core.users.c.id)
        )
        connection.execute(core.stars.delete().filter_by(user_id=user.scalar_one()))
        digest = sites.user_digest(site.name, user_id)
        connection.execute(core.forgotten_users.insert().values(digest=digest))
    rig.site.options.etags = False
    rig.recrawl()

    assert rig.stars() == {star for star in rig.world.stars() if star[0] != user_id}
    assert not rig.hits(f"/external/v1/members/{user_id}/")
    for table, column in (
        ("fc_users", "external_id"),
        ("fc_crawl_lists", "owner"),
        ("fc_crawl_pages", "owner"),
    ):
        assert not rig.query(f"SELECT 1 FROM {table} WHERE {column} = :user", user=user_id)
    assert not rig.query("SELECT 1 FROM fc_crawl_entries WHERE user_id NOT IN (SELECT id FROM fc_users)")


@pytest.mark.slow
def test_a_sitemap_that_dates_everything_today_makes_nothing_due(rig):
    today = "2031-01-01"

    def stamp(request, response):
        xml = re.sub(rb"<lastmod>.*?</lastmod>", b"", gzip.decompress(response.body))
        return replace(response, body=xml.replace(b"</loc>", f"</loc><lastmod>{today}</lastmod>".encode()))

    inject(rig.site, stamp, path="^/sitemap/")
    rig.crawl()
    today = "2031-01-02"
    with rig.database.write() as connection:
        connection.exec_driver_sql(
            "UPDATE fc_crawl_pages SET due_at = 0 WHERE kind <> 'list' AND kind <> 'recipe'"
        )
    rig.crawl()

    assert rig.hits("/sitemap/") and not rig.hits("/recipe")


@pytest.mark.slow
def test_one_star_that_leaves_the_only_list_that_is_due_is_removed(make_rig, database):
    rig = make_rig(database, list_size=3)
    rig.crawl()
    found = rig.short_list()
    rig.world.remove_star(found.id, found.recipe_ids[0])
    with rig.database.write() as connection:
        connection.exec_driver_sql(
            f"UPDATE fc_crawl_pages SET due_at = 0 WHERE url = '{SITE}/recipe_list/{found.id}/'"
        )
    rig.crawl()
    rig.age(DAY)

    assert rig.crawl()["removed_stars"] == 1
    assert rig.has_all_stars()


@pytest.mark.slow
def test_a_starred_recipe_whose_page_is_gone_is_withdrawn_and_keeps_its_stars(rig):
    gone = rig.long_list().recipe_ids[0]
    mend = inject(rig.site, status(404), path=f"^/recipe/{gone}/")
    rig.crawl()
    assert rig.query("SELECT recipe_id FROM recipes WHERE NOT available") == [(gone,)]
    assert rig.has_all_stars()

    mend()
    rig.age(8 * DAY)
    rig.crawl()
    assert [hit.path for hit in rig.hits("/recipe/")] == [f"/recipe/{gone}/"]
    assert not rig.query("SELECT 1 FROM recipes WHERE NOT available")
