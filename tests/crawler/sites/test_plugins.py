import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from foodchi.crawler.sites import load_site, site_names
from foodchi.demo.wire import Response
from foodchi.errors import BadInputError
from tests.support import FOODCHI, query

MANUAL = Path(__file__).parents[3] / "docs/sites.md"


def soupclub(site):
    """A hook that shows the practice world in the markup that the manual's example reads."""

    def hook(request, response):
        if request.path == "/sitemap.xml":
            return site.pages.sitemap_shard(
                (f"/members/{user.id}/favourites", None) for user in site.world.users()
            )
        if not (match := re.fullmatch(r"/members/(\d+)/favourites\?page=(\d+)", request.path)):
            return response
        rest = site.world.starred_by(match[1])[(int(match[2]) - 1) * 10 :]
        cards = "".join(f'<li data-id="{recipe_id}">Soup</li>' for recipe_id in rest[:10])
        more = '<a rel="next">More</a>' if rest[10:] else ""
        return Response(f'<h1>A member</h1><ul class="favourites">{cards}</ul>{more}'.encode())

    return hook


@pytest.mark.skipif(not shutil.which("uv"), reason="uv is not installed")
def test_the_manuals_example_installs_and_is_crawled(practice, target, tmp_path):
    for name, code in re.findall(r"# (soupclub/\S+)\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(code)
    install = ["uv", "pip", "install", "--offline", "--python", sys.executable, "--target", "installed"]
    subprocess.run([*install, "./soupclub"], check=True)
    practice.hooks.append(soupclub(practice))

    crawl = [*FOODCHI, "crawl", "soupclub", "--base-url", practice.url, "--rate", "500", "--db", target]
    subprocess.run(crawl, env=os.environ | {"PYTHONPATH": str(tmp_path / "installed")}, check=True)

    stars = query(target, "SELECT user_id, recipe_id FROM stars WHERE site = 'soupclub'")
    assert set(stars) == practice.world.stars()


@pytest.fixture
def register(tmp_path, monkeypatch):
    def register(name, value):
        folder = tmp_path / "plugin-1.0.dist-info"
        folder.mkdir()
        (folder / "METADATA").write_text("Name: plugin\nVersion: 1.0\n")
        (folder / "entry_points.txt").write_text(f"[foodchi.sites]\n{name} = {value}\n")
        monkeypatch.syspath_prepend(tmp_path)

    return register


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("no_such_module:Site", "No module named 'no_such_module'"),
        ("foodchi.crawler.sites.base:Site", "abstract"),
        ("builtins:dict", "must be a subclass"),
        ("foodchi.crawler.sites.foodcom:Foodcom", "calls itself 'foodcom'"),
    ],
)
def test_a_broken_plugin_is_explained_and_harms_no_other_site(register, value, message):
    register("broken", value)
    assert "broken" in site_names()
    with pytest.raises(BadInputError, match=message):
        load_site("broken")
    assert load_site("xiachufang").name == "xiachufang"


def test_a_plugin_replaces_the_built_in_site_of_its_name(register):
    Path("mended.py").write_text(
        "from foodchi.crawler.sites.foodcom import Foodcom\nclass Mended(Foodcom): ...\n"
    )
    register("foodcom", "mended:Mended")
    assert type(load_site("foodcom")).__name__ == "Mended"
