"""`foodchi parse`: what a site's parser makes of a saved page."""

from pathlib import Path
from typing import Annotated

import typer

from foodchi.cli import output
from foodchi.cli.options import ConfigOption, DbOption, JsonOption, load_config

app = typer.Typer()


@app.command()
def parse(
    site: Annotated[
        str,
        typer.Argument(
            metavar="SITE", help="xiachufang, foodcom, a plug-in site, or https://HOST for any other."
        ),
    ],
    url: Annotated[str, typer.Argument(metavar="URL", help="The address that the page was saved from.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The saved page, feed or sitemap.")],
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The mirror or practice site that it came from.")
    ] = None,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print as JSON what a saved page yields. Nothing is fetched or stored.

    Example: foodchi parse xiachufang https://www.xiachufang.com/recipe_list/100000000/ list.html
    """
    from foodchi.crawler.sites import load_site
    from foodchi.crawler.sites.saved import describe_saved_page

    load_config(config, db)
    output.print_json(describe_saved_page(load_site(site), url, file, base_url))
