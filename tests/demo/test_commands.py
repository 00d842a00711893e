import json
import signal
import subprocess
from pathlib import Path

import httpx
import pytest

from foodchi.demo.world import World
from tests.support import FOODCHI, query
from tests.web.serving import serving


def test_the_demo_finds_every_star_and_lists_fit_tastes(cli, target):
    tour = cli("demo", "--users", 90, "--db", target, "--json").json

    world = World(90, recipes=360)
    assert set(query(target, "SELECT user_id, recipe_id FROM stars WHERE site = 'demo'")) == world.stars()
    answered = {proxy["proxy"]: proxy["answered"] for proxy in tour["proxies"]}
    assert answered["dead-2"] == 0 < min(answered["healthy-1"], answered["healthy-4"])
    for view in ("recommendations", "recipe_recommendations"):
        rows = query(target, f"SELECT user_id, recipe_id FROM {view} WHERE rank <= 5")
        assert len(rows) == 90 * 5
        assert sum(
            world.user(user).taste == world.recipe(recipe).dish.taste for user, recipe in rows
        ) > 0.7 * len(rows)
    assert len({sample["taste"] for sample in tour["samples"]}) == 3
    for sample in tour["samples"]:
        assert query(target, sample["sql"]) == [tuple(row.values()) for row in sample["recommendations"]]
    with serving(target) as client:
        operations = client.get("/sites/demo/operations").text
    for shown in (
        f"{len(world.stars()):,}",
        "Did the jobs work?",
        "could not connect",
        "How the models compare",
    ):
        assert shown in operations


@pytest.mark.slow
def test_the_demo_can_be_repeated_at_any_size_and_spares_the_configured_database(cli):
    Path("foodchi.toml").write_text('db = "real.db"')
    for users, expected in ((1, 1), (8, 8), (4, 8)):
        out = cli("demo", "--users", users).out
        stars = len(World(expected, recipes=360).stars())
        assert f"Crawled {stars} of the site's {stars} stars" in out
        assert "synthetic" in out
        assert "FROM recommendations" in out
    assert not Path("real.db").exists()
    assert query("foodchi-demo.db", "SELECT DISTINCT status FROM runs") == [("ok",)]


def test_the_practice_site_runs_as_a_process_until_stopped():
    command = [*FOODCHI, "practice", "foodcom", "--users", "10000000", "--proxies", "proxies.txt", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            served = json.loads(process.stdout.readline())
            assert Path("proxies.txt").read_text().split() == served["proxies"]
            feed = f"{served['url']}/external/v1/members/109999998/feed/reviews"
            assert len(httpx.get(feed, proxy=served["proxies"][0]).json()["data"]["items"]) == 5
        finally:
            process.send_signal(signal.SIGTERM)
        assert (process.wait(), process.stderr.read()) == (0, b"")
    assert not Path("proxies.txt").exists()


def test_the_practice_site_never_overwrites_a_proxy_file(cli):
    Path("proxies.txt").write_text("paid for")
    assert "Name a new file" in cli("practice", "--proxies", "proxies.txt", status=2).err
    assert Path("proxies.txt").read_text() == "paid for"


def test_a_flag_for_another_practice_site_is_refused(cli):
    assert "practice blog" in cli("practice", "foodcom", "--calendar", status=2).err
    assert "practice xiachufang" in cli("practice", "blog", "--no-list-sitemap", status=2).err


def test_a_busy_port_is_one_line(cli, practice):
    [line] = cli("practice", "--port", practice.port, status=1).err.splitlines()
    assert "in use" in line
