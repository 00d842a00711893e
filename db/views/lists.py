"""Views of the lists stage."""

from foodchi.db.views import View

VIEWS: dict[str, View] = {}
