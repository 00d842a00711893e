"""Views of the crawl stage."""

from foodchi.db.views import View

VIEWS: dict[str, View] = {}
