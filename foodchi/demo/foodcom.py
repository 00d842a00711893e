"""The practice world in Food.com's markup. One address serves both the pages and the API."""

import json
import re
from typing import Any

from foodchi.demo.pages import Pages, Query, Route, json_response, positive
from foodchi.demo.wire import Response
from foodchi.demo.world import id_of

_USUAL_FEED_SIZE = 5
_MAX_FEED_SIZE = 20


class FoodcomPages(Pages):
    disallowed = ("/search/",)

    def routes(self) -> list[Route]:
        return [
            (r"/external/v1/recipes/(\d{1,20})/feed/reviews", self.recipe_feed),
            (r"/external/v1/members/(\d{1,20})/feed/reviews", self.member_feed),
            (r"/recipe/[\w-]*-(\d{1,20})", self.recipe),
            (r"/sitemap\.xml", self.sitemap),
            (r"/sitemap-(\d{1,9})\.xml\.gz", self.recipe_shard),
        ]

    def recipe(self, _query: Query, recipe_id: str) -> Response:
        recipe = self.world.recipe(recipe_id)
        data = {"@context": "http://schema.org"} | recipe.linked_data()
        feed = json.dumps(self._recipe_reviews({}, recipe_id), separators=(",", ":")).replace("<", r"\u003c")
        literal = re.sub(r'(?<=[{,])"(\w+)":', r"\1:", feed)
        body = f"""<script type="application/ld+json">{json.dumps(data)}</script>
<h1>{data["name"]}</h1>
<script>start({{reviewFeed:{literal}}})</script>"""
        return self.html(f"{recipe.english_title} Recipe - Food.com", body)

    def recipe_feed(self, query: Query, recipe_id: str) -> Response:
        return json_response(self._recipe_reviews(query, recipe_id))

    def member_feed(self, query: Query, user_id: str) -> Response:
        stars = [(user_id, recipe_id) for recipe_id in self.world.starred_by(user_id)]
        return json_response(self._feed(query, {"memberId": int(user_id)}, stars))

    def sitemap(self, _query: Query) -> Response:
        return self.sitemap_index(f"/sitemap-{n}.xml.gz" for n in self.shards(self.world.recipe_count))

    def recipe_shard(self, _query: Query, number: str) -> Response:
        paths = [self._recipe_path(id_of(recipe)) for recipe in self.shard(number, self.world.recipe_count)]
        return self.sitemap_shard((path, None) for path in [f"/ideas/weeknight-dinners-{number}", *paths])

    def _recipe_path(self, recipe_id: str) -> str:
        words = re.findall(r"[a-z0-9]+", self.world.recipe(recipe_id).english_title.lower())
        return f"/recipe/{'-'.join(words)}-{recipe_id}"

    def _recipe_reviews(self, query: Query, recipe_id: str) -> dict[str, Any]:
        fans = self.world.fans_of(recipe_id)
        return self._feed(query, {"recipeId": int(recipe_id)}, [(fan, recipe_id) for fan in fans])

    def _feed(self, query: Query, subject: dict[str, int], stars: list[tuple[str, str]]) -> dict[str, Any]:
        size = min(positive(query, "size", _USUAL_FEED_SIZE), _MAX_FEED_SIZE, self.options.page_size)
        start = (positive(query, "pn") - 1) * size
        return {
            "status": 200,
            "total": len(stars),
            "params": subject | {"type": "review", "start": start, "size": size},
            "data": {"items": [self._item(*star) for star in stars[start : start + size]], "pinnedItems": []},
            "errors": [],
        }

    def _item(self, user_id: str, recipe_id: str) -> dict[str, Any]:
        review = self.world.review(user_id, recipe_id)
        return {
            "type": "review",
            "recipeId": int(recipe_id),
            "memberId": int(user_id),
            "memberName": self.world.user(user_id).name + " ",
            "rating": review.rating,
            "text": "Made this on Sunday.",
            "submitted": f"{review.submitted:%Y-%m-%dT%H:%M:%SZ}",
            "shareUrl": f"{self.url}{self._recipe_path(recipe_id)}/reviews/{user_id}",
        }
