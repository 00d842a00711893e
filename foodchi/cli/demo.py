"""`foodchi demo` and `foodchi practice`, which both start the practice site."""

import json
import shlex
import sys
import time
from contextlib import nullcontext, suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from foodchi.cli import output
from foodchi.cli.options import ConfigOption, DbOption, JsonOption, load_config

app = typer.Typer()

SeedOption = Annotated[int, typer.Option(metavar="N", help="The same seed gives the same users and stars.")]


class Markup(StrEnum):
    XIACHUFANG = "xiachufang"
    FOODCOM = "foodcom"


@app.command()
def practice(
    site: Annotated[
        Markup, typer.Argument(metavar="[SITE]", help="xiachufang or foodcom.")
    ] = Markup.XIACHUFANG,
    users: Annotated[int, typer.Option(min=1, max=100_000_000, metavar="N", help="Users on the site.")] = 200,
    seed: SeedOption = 0,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free port.")] = 0,
    proxies: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Start four proxies, one dead and one throttled; list them in FILE."
        ),
    ] = None,
    latency: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="The wait for each answer.")] = 0,
    page_size: Annotated[int, typer.Option(min=1, metavar="N", help="Recipes on a page of a list.")] = 20,
    page_bytes: Annotated[int, typer.Option(min=0, metavar="N", help="Pad pages to this size.")] = 0,
    list_size: Annotated[
        int | None, typer.Option(min=1, max=10_000, metavar="N", help="Give each user one list of N recipes.")
    ] = None,
    list_sitemap: Annotated[bool, typer.Option(help="Whether the sitemap names the lists.")] = True,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve a synthetic recipe site on loopback until stopped, to try crawls on.

    Example: foodchi practice xiachufang --port 8800 --users 1000
    """
    from foodchi.demo.pages import Options
    from foodchi.demo.server import PracticeSite
    from foodchi.demo.world import World

    load_config(config, db)
    options = Options(page_size, page_bytes, latency, list_sitemap=list_sitemap)
    world = World(users, seed, list_size=list_size)
    with (
        suppress(KeyboardInterrupt),
        PracticeSite(world, site, options, port=port, keep_log=False) as served,
        served.listed_proxies(proxies) if proxies else nullcontext(),
    ):
        if as_json:
            print(json.dumps({"url": served.url, "proxies": [proxy.url for proxy in served.proxies]}))
        else:
            through = f" --proxies {shlex.quote(str(proxies))}" if proxies else ""
            output.print_line(f"Serving {users:,} synthetic users at {served.url} until Ctrl-C. Try:")
            output.print_line(
                f"  foodchi crawl {site} --base-url {served.url}{through} --rate 200 --db practice.db"
            )
        sys.stdout.flush()
        while True:
            time.sleep(3600)
