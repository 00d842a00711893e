"""`serve` and `report`."""

from pathlib import Path
from typing import Annotated

import typer

from foodchi.cli.options import ConfigOption, DbOption, JsonOption, SiteOption, load_config
from foodchi.cli.output import print_json, print_line

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[
        str | None, typer.Option(metavar="H", help="Any but loopback needs a token. [default: 127.0.0.1]")
    ] = None,
    port: Annotated[int | None, typer.Option(metavar="P", help="0 picks a free one. [default: 8000]")] = None,
    token: Annotated[
        str | None,
        typer.Option(
            metavar="SECRET", help="What clients must send. FOODCHI_SERVE__TOKEN keeps it out of `ps`."
        ),
    ] = None,
    site: SiteOption = None,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve the web page and the JSON API, read-only, until stopped.

    Example: foodchi serve --db foodchi-demo.db
    """
    from foodchi.config import with_flags
    from foodchi.web import server

    def announce(url: str) -> None:
        if as_json:
            print_json({"url": url})
        else:
            print_line(f"Serving on {url} (Ctrl-C stops it)")

    settings = load_config(config, db, site)
    serving = with_flags(settings.serve, host=host, port=port, token=token)
    server.run(settings.model_copy(update={"serve": serving}), announce)


@app.command()
def report(
    file: Annotated[Path, typer.Argument(metavar="FILE.html", help="The file to write.")],
    ratings: Annotated[
        bool, typer.Option(help="Fit rating models for the histograms, which is most of the time taken.")
    ] = True,
    site: SiteOption = None,
    db: DbOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write one HTML file, which opens offline, on the data, the mapping and the models.

    Example: foodchi report report.html --db foodchi-demo.db
    """
    from foodchi.db import schema
    from foodchi.web.report import write_report

    settings = load_config(config, db, site)
    with schema.open_for_reading(settings.database) as database:
        covered = write_report(database, settings.site, file, ratings=ratings)
    if as_json:
        print_json({"file": file, "sites": covered})
    else:
        print_line(f"Wrote {file}")
