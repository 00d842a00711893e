"""The database side of a worker, driven by hand, so that the site can change at any chosen moment."""

import random

import pytest
import sqlalchemy as sa
from scrapy.http import Response

from foodchi.crawler import job
from foodchi.crawler.frontier.sync import FrontierClient, SyncRequest
from foodchi.crawler.pipelines import deletions
from foodchi.crawler.robots import Robots
from foodchi.crawler.settings import CrawlSettings
from foodchi.crawler.spiders import parsing


class Hand:
    """Plays one worker of a crawl that reads every list again."""

    def __init__(self, rig):
        self.rig = rig
        starts = [rig.url_of(found) for found in rig.world.lists()]
        settings = CrawlSettings(base_url=rig.site.url, rate=1e6, refresh_after="0s", start=starts)
        self.job = job.begin(rig.database, job.prepare("xiachufang", settings))
        robots = Robots(self.job.origins, settings, {f"{rig.site.url}/": ""})
        self.client = FrontierClient(rig.database, self.job, robots)

    def sync(self, visits=(), wanted=3):
        return self.client.sync(SyncRequest(list(visits), kinds=["list"], wanted=wanted))

    def fetch(self, lease):
        page = self.rig.site.pages.get(lease.address.url.removeprefix("https://www.xiachufang.com"))
        return parsing.read(self.job.origins, lease, Response(lease.address.url, page.status, body=page.body))

    def finish(self, between=lambda: None):
        visits = []
        while leases := self.sync(visits).leases:
            visits = [self.fetch(lease) for lease, _ in leases]
            between()
        deletions.settle(self.rig.database, self.job.site, allow=True)


@pytest.mark.parametrize("seed", range(2))
def test_whatever_the_edits_two_quiet_passes_give_the_truth_and_one_never_loses_a_star(
    make_rig, database, seed
):
    rig, chance = make_rig(database, users=3, seed=seed, page_size=5), random.Random(seed)
    recipes = sorted({recipe_id for _, recipe_id in rig.world.stars()})

    def edit():
        found = chance.choice(list(rig.world.lists()))
        if found.recipe_ids and chance.random() < 0.6:
            rig.world.remove_star(found.id, chance.choice(found.recipe_ids))
        else:
            rig.world.add_star(found.id, chance.choice(recipes))

    Hand(rig).finish()
    for _ in range(2):
        before = rig.stars()
        Hand(rig).finish(between=edit)
        assert rig.stars() >= before & rig.world.stars()
        Hand(rig).finish()
        assert rig.stars() >= rig.world.stars()
        Hand(rig).finish()
        assert rig.has_all_stars()
    rig.check_counts()


def test_a_failure_at_any_statement_leaves_the_old_state_or_the_new(rig):
    hand = Hand(rig)
    visits = [hand.fetch(lease) for lease, _ in hand.sync().leases]
    state = (
        "SELECT (SELECT count(*) FROM fc_stars), (SELECT count(*) FROM fc_crawl_pages WHERE state = 'leased')"
    )
    left = failures = 0

    def fail(*_):
        nonlocal left
        if (left := left - 1) == -1:
            raise InterruptedError

    sa.event.listen(rig.database.engine, "before_cursor_execute", fail)
    while rig.query(state) == [(0, 3)]:
        left = failures
        try:
            hand.sync(visits, wanted=0)
        except InterruptedError:
            failures += 1
    left = -1

    assert failures > 10
    assert rig.query(state) == [(len({star[:2] for o in visits for star in o.page.stars}), 0)]
    rig.check_counts()


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("30", 30),
        ("Sat, 02 Jan 2027 10:01:00 GMT", 60),
        ("Sat, 02 Jan 2027 09:00:00 GMT", None),
        ("9" * 400, 7 * 86400),
        ("soon", None),
        ("-1", None),
    ],
)
def test_retry_after_is_read_by_the_sites_own_clock(value, seconds):
    headers = {"Retry-After": value, "Date": "Sat, 02 Jan 2027 10:00:00 GMT"}
    assert parsing.retry_after(Response("http://site/", 429, headers)) == seconds
