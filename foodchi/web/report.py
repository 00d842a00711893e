"""The report: one HTML file that needs no network."""

import time
from importlib import metadata
from pathlib import Path

from foodchi import progress
from foodchi.db import sites
from foodchi.db.engine import Database
from foodchi.errors import BadInputError
from foodchi.lookup import coverage, dishes
from foodchi.ops.admin.files import draft_of
from foodchi.recommender.data.load import load_site
from foodchi.web import dish_map, quality, rating_test, shape
from foodchi.web.rendering import policy_hash, render, static_text

_POPULAR_DISHES = 12


def write_report(database: Database, site_name: str | None, file: Path, *, ratings: bool) -> list[str]:
    """Write the report on one site or on all, and return their names."""
    # The ending keeps a slip like `foodchi report foodchi.db` from replacing the database.
    if file.suffix.lower() not in (".html", ".htm") or file.is_dir():
        raise BadInputError(f"The report is an HTML file. Give a name like report.html, not {file}.")
    if not file.parent.is_dir():
        raise BadInputError(f"There is no folder {file.parent}. Create it, or write the report elsewhere.")
    with database.read() as connection:
        chosen = sites.chosen(connection, site_name)
    style, script = (
        static_text("style.css"),
        static_text("vendor/echarts.common.min.js", "charts.js", "map.js"),
    )
    inline = f"style-src {policy_hash(style)}; script-src {policy_hash(script)}"
    page = render(
        "report.html",
        sections=[_section(database, site, ratings) for site in chosen],
        policy=f"default-src 'none'; base-uri 'none'; {inline}",
        style=style,
        script=script,
        made_at=time.time(),
        version=metadata.version("foodchi"),
    )
    with draft_of(file) as draft:
        draft.write_text(page, encoding="utf-8")
    return [site.name for site in chosen]


def _section(database: Database, site: sites.StoredSite, ratings: bool) -> dict[str, object]:
    with progress.task(f"Reading {site.name}"):
        snapshot = load_site(database, site)
        with database.read() as connection:
            section = {
                "name": site.name,
                "shape": shape.of_site(snapshot),
                "coverage": coverage.of_site(connection, site),
                "popular": [dish for dish in dishes.of_site(connection, site) if dish.users][
                    :_POPULAR_DISHES
                ],
                "qualities": quality.read(connection, site),
                "map": dish_map.read_with_spellings(connection, site),
            }
    tests = map(rating_test.run, (snapshot.recipes, snapshot.dishes))
    return section | {"rating_tests": list(filter(None, tests)) if ratings else None}
