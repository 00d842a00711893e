"""The view of tags."""

from foodchi.db.views import View

VIEWS: dict[str, View] = {}
