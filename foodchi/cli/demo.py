"""`foodchi demo` and `foodchi practice`, which both start the practice site."""

import json
import logging
import shlex
import sys
import time
from contextlib import nullcontext, suppress
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from foodchi.cli import output
from foodchi.cli.options import ConfigOption, DbOption, JsonOption, load_config
from foodchi.credentials import masked
from foodchi.errors import BadInputError

if TYPE_CHECKING:
    from foodchi.demo.tour import Tour

log = logging.getLogger(__name__)

app = typer.Typer()

DEMO_DATABASE = "foodchi-demo.db"


class Markup(StrEnum):
    XIACHUFANG = "xiachufang"
    FOODCOM = "foodcom"
    BLOG = "blog"


class Reviews(StrEnum):
    COMMENTS = "comments"
    PROFILES = "profiles"
    NAMES = "names"


@app.command()
def demo(
    users: Annotated[int, typer.Option(min=1, max=1_000_000, metavar="N", help="Users on the site.")] = 300,
    db: Annotated[
        str,
        typer.Option(
            metavar="PATH|URL",
            help="A SQLite file or a postgresql:// URL. Only this flag counts, so that synthetic data "
            "stays out of the database in your config.",
        ),
    ] = DEMO_DATABASE,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Crawl a synthetic site on loopback, map its titles, train, and show some lists.

    Example: foodchi demo --users 300
    """
    from foodchi.db import schema
    from foodchi.demo.tour import take_tour

    load_config(config, db)
    with schema.open_for_writing(db) as database:
        log.info("Starting a practice site and four proxies on loopback. Its data is synthetic.")
        tour = take_tour(database, users)
    if as_json:
        output.print_json({"site": "demo", "synthetic": True, **asdict(tour)})
    else:
        _print_tour(tour, db)


def _print_tour(tour: "Tour", db: str) -> None:
    from foodchi.demo.menu import TASTES
    from foodchi.demo.tour import SHOWN_RANKS

    say = output.print_line
    say("\nAll of this data is synthetic: the users, their stars and the recipes are made up.\n")
    say(f"Crawled {tour.stars:,} of the site's {tour.stars_on_site:,} stars, from {tour.users:,} users:")
    output.print_table(tour.proxies)
    say(f"\nMapped {tour.recipes:,} recipe titles to {tour.dishes:,} dishes.")
    say(f"Trained {' and '.join(f'{level} lists with {model}' for level, model in tour.models.items())}.")
    for sample in tour.samples:
        say(f"\n{sample.user_name} likes {sample.taste}, and starred, among others:")
        for title in sample.starred:
            say(f"  {title}")
        say(f"\n{sample.sql}")
        output.print_table(sample.recommendations)
    if tour.on_taste is not None:
        say(
            f"\nOver all users, {tour.on_taste:.0%} of the top {SHOWN_RANKS} dishes fit the user's taste, "
            f"which the model was never told. Chance would give {1 / len(TASTES):.0%}."
        )
    where = f"--site demo --db {shlex.quote(masked(db))}"
    say("\nTry next:")
    for command in (f"recommend {tour.samples[0].user_id}", "similar 麻婆豆腐", "serve"):
        say(f"  foodchi {command} {where}")


@app.command()
def practice(
    site: Annotated[
        Markup, typer.Argument(metavar="SITE", help="xiachufang, foodcom or blog.")
    ] = Markup.XIACHUFANG,
    users: Annotated[int, typer.Option(min=1, max=100_000_000, metavar="N", help="Users on the site.")] = 200,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same site.")] = 0,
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
    sitemap: Annotated[bool, typer.Option(help="Whether the blog has a sitemap.")] = True,
    reviews: Annotated[
        Reviews, typer.Option(help="How the blog's reviewers are known. Names alone give no stars.")
    ] = Reviews.COMMENTS,
    calendar: Annotated[bool, typer.Option("--calendar", help="Give the blog an endless calendar.")] = False,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve a synthetic recipe site on loopback until stopped, to try crawls on.

    Example: foodchi practice xiachufang --port 8800 --users 1000
    """
    from foodchi.demo import blog
    from foodchi.demo.pages import Options
    from foodchi.demo.server import PracticeSite
    from foodchi.demo.world import World

    load_config(config, db)
    if site is not Markup.BLOG and (not sitemap or calendar or reviews is not Reviews.COMMENTS):
        raise BadInputError("--no-sitemap, --reviews and --calendar are for `foodchi practice blog`.")
    if site is not Markup.XIACHUFANG and not list_sitemap:
        raise BadInputError("--no-list-sitemap is for `foodchi practice xiachufang`.")
    options = Options(
        page_size,
        page_bytes,
        latency,
        list_sitemap=list_sitemap,
        sitemap=sitemap,
        reviews=reviews.value,
        calendar=calendar,
    )
    world = World(users, seed, list_size=list_size)
    with (
        suppress(KeyboardInterrupt),
        PracticeSite(world, site, options, port=port, keep_log=False) as served,
        served.listed_proxies(proxies) if proxies else nullcontext(),
    ):
        if as_json:
            print(json.dumps({"url": served.url, "proxies": [proxy.url for proxy in served.proxies]}))
        else:
            name = blog.ADDRESS if site is Markup.BLOG else site
            through = f" --proxies {shlex.quote(str(proxies))}" if proxies else ""
            output.print_line(f"Serving {users:,} synthetic users at {served.url} until Ctrl-C. Try:")
            output.print_line(
                f"  foodchi crawl {name} --base-url {served.url}{through} --rate 200 --db practice.db"
            )
        sys.stdout.flush()
        while True:
            time.sleep(3600)
