"""The report: one HTML file that needs no network."""

import base64
import hashlib
import time
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from foodchi import progress
from foodchi.db import sites
from foodchi.db.engine import Database
from foodchi.errors import BadInputError
from foodchi.lookup import coverage, dishes
from foodchi.ops.admin.files import draft_of
from foodchi.recommender.data.dataset import Dataset
from foodchi.recommender.data.load import load_site
from foodchi.recommender.evaluation.ratings import RatingError, rating_errors
from foodchi.recommender.evaluation.splits import sample_users
from foodchi.web import charts, dish_map, quality, shape
from foodchi.web.rendering import STATIC, render

_RATING_MODELS = ("svd", "nmf")
_MOST_RATINGS = 200_000
_POPULAR_DISHES = 12


@dataclass(frozen=True)
class _Ratings:
    level: str
    is_sample: bool
    errors: list[RatingError]


def write_report(database: Database, site_name: str | None, file: Path, *, ratings: bool) -> list[str]:
    """Write the report on one site or on all, and return their names."""
    # The ending keeps a slip like `foodchi report foodchi.db` from replacing the database.
    if file.suffix.lower() not in (".html", ".htm") or file.is_dir():
        raise BadInputError(f"The report is an HTML file. Give a name like report.html, not {file}.")
    if not file.parent.is_dir():
        raise BadInputError(f"There is no folder {file.parent}. Create it, or write the report elsewhere.")
    with database.read() as connection:
        chosen = sites.chosen(connection, site_name)
    style, script = ((STATIC / name).read_text(encoding="utf-8") for name in ("style.css", "map.js"))
    inline = f"style-src {_digest(style)}; script-src {_digest(script)}"
    page = render(
        "report.html",
        sections=[_section(database, site, ratings) for site in chosen],
        policy=f"default-src 'none'; base-uri 'none'; {inline}",
        style=style,
        script=script,
        histogram=charts.histogram,
        made_at=time.time(),
        version=metadata.version("foodchi"),
    )
    with draft_of(file) as draft:
        draft.write_text(page, encoding="utf-8")
    return [site.name for site in chosen]


def _section(database: Database, site: sites.Site, ratings: bool) -> dict[str, object]:
    with progress.task(f"Reading {site.name}"):
        snapshot = load_site(database, site)
        with database.read() as connection:
            section = {
                "name": site.name,
                "shape": shape.of_site(snapshot),
                "coverage": coverage.of_site(connection, site),
                "popular": dishes.of_site(connection, site)[:_POPULAR_DISHES],
                "qualities": quality.read(connection, site),
                "map": dish_map.read(connection, site),
            }
    rated = list(filter(None, map(_ratings, (snapshot.dishes, snapshot.recipes)))) if ratings else None
    return section | {"ratings": rated}


def _ratings(data: Dataset) -> _Ratings | None:
    """None if too few stars have a rating."""
    sample = sample_users(data, _MOST_RATINGS)
    try:
        return _Ratings(data.level, sample is not data, rating_errors(sample, _RATING_MODELS))
    except BadInputError:
        return None


def _digest(text: str) -> str:
    """How a Content-Security-Policy names the one inline script or style that it allows."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
