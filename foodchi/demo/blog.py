"""The practice world as a food blog with schema.org recipes, to be crawled as a site that is not built in."""

import hashlib
import json
import re
from collections.abc import Iterable
from html import escape
from typing import Any

from foodchi.demo.pages import Pages, Query, Route, json_response, page_of, positive
from foodchi.demo.wire import Response
from foodchi.demo.world import Review, id_of

ADDRESS = "https://blog.invalid"
"""The address to crawl it under. It cannot exist, so no made-up recipe links to a real site."""

_COMMENTS_IN_THE_PAGE = 3
_USUAL_FEED_SIZE = 10
_MAX_FEED_SIZE = 100


class BlogPages(Pages):
    disallowed = ("/wp-admin/", "/search/")

    def routes(self) -> list[Route]:
        return [
            (r"/(?:page/([1-9]\d{0,8})/)?", self.index),
            (r"/recipes/[a-z-]+-(\d{1,20})/", self.recipe),
            (r"/members/(\d{1,20})/", self.member),
            (r"/about/", self.about),
            (r"/calendar/(\d{1,9})/", self.calendar),
            (r"/wp-json/wp/v2/comments", self.comment_feed),
            (r"/maps/index\.xml", self.sitemap),
            (r"/maps/posts-(\d{1,9})\.xml\.gz", self.recipe_shard),
        ]

    def sitemap_path(self) -> str | None:
        """Only robots.txt tells where the sitemap is."""
        return "/maps/index.xml" if self.options.sitemap else None

    def recipe_path(self, recipe_id: str) -> str:
        words = re.findall("[a-z]+", self.world.recipe(recipe_id).dish.english.lower())
        return f"/recipes/{'-'.join(words)}-{recipe_id}/"

    def avatar_hash(self, user_id: str) -> str:
        return hashlib.sha256(f"{user_id}@blog.invalid".encode()).hexdigest()

    def index(self, _query: Query, number: str | None) -> Response:
        page, size, count = int(number or 1), self.options.page_size, self.world.recipe_count
        cards = self._cards(map(id_of, page_of(range(count), page, size)))
        older = f'<a rel="next" href="/page/{page + 1}/">Older posts</a>' if page * size < count else ""
        return self._page("Recipes", cards + older)

    def recipe(self, _query: Query, recipe_id: str) -> Response:
        recipe, reviews = self.world.recipe(recipe_id), self._reviews(recipe_id)
        data = recipe.linked_data() | {"review": [self._linked_review(review) for review in reviews]}
        graph = {"@context": "https://schema.org", "@graph": [{"@type": "WebSite"}, data]}
        script = json.dumps(graph).replace("<", r"\u003c")
        body = f"""<link rel="canonical" href="{self.url}{self.recipe_path(recipe_id)}">
<script type="application/ld+json">{script}</script>
<h1>{escape(recipe.english_title)}</h1>
<a href="?servings=8">Double it</a> <a href="?utm_source=blog#recipe">Jump to the recipe</a>"""
        if self.options.reviews == "comments":
            shown = reviews[:_COMMENTS_IN_THE_PAGE] if self.options.comments_api else reviews
            body += f"""<link rel="https://api.w.org/" href="{self.url}/wp-json/">
<link rel="shortlink" href="{self.url}/?p={recipe_id}">
<ol class="comment-list">{"".join(map(self._comment, shown))}</ol>"""
        return self._page(recipe.english_title, body)

    def member(self, _query: Query, user_id: str) -> Response:
        return self._page(self.world.user(user_id).name, self._cards(self.world.starred_by(user_id)))

    def about(self, _query: Query) -> Response:
        return self._page(
            "About", '<a href="https://elsewhere.invalid/">A friend</a> <a href="/lost/">More</a>'
        )

    def calendar(self, _query: Query, month: str) -> Response:
        if not self.options.calendar:
            raise LookupError(month)
        return self._page("Events", f'No events. <a href="/calendar/{int(month) + 1}/">Next month</a>')

    def comment_feed(self, query: Query) -> Response:
        if self.options.reviews != "comments" or not self.options.comments_api:
            return json_response({"code": "rest_cannot_access", "data": {"status": 401}}, status=401)
        size = min(positive(query, "per_page", _USUAL_FEED_SIZE), _MAX_FEED_SIZE)
        start = (positive(query, "page") - 1) * size
        reviews = self._reviews(query["post"] if query["post"].isdecimal() else "0")
        return json_response([self._feed_item(review) for review in reviews[start : start + size]])

    def sitemap(self, _query: Query) -> Response:
        shards = self.shards(self.world.recipe_count) if self.options.sitemap else ()
        return self.sitemap_index(f"/maps/posts-{number}.xml.gz" for number in shards)

    def recipe_shard(self, _query: Query, number: str) -> Response:
        recipes = [self.world.recipe(id_of(n)) for n in self.shard(number, self.world.recipe_count)]
        return self.sitemap_shard((self.recipe_path(recipe.id), recipe.published) for recipe in recipes)

    def _page(self, title: str, body: str) -> Response:
        calendar = '<a href="/calendar/1/">Events</a>' if self.options.calendar else ""
        return self.html(
            title, f'<nav><a href="/">Home</a> <a href="/about/">About</a> {calendar}</nav>\n{body}'
        )

    def _cards(self, recipe_ids: Iterable[str]) -> str:
        return "".join(
            f'<a href="{self.recipe_path(id_)}">{escape(self.world.recipe(id_).english_title)}</a>\n'
            for id_ in recipe_ids
        )

    def _reviews(self, recipe_id: str) -> list[Review]:
        return [self.world.review(fan, recipe_id) for fan in self.world.fans_of(recipe_id)]

    def _linked_review(self, review: Review) -> dict[str, Any]:
        author = {"@type": "Person", "name": self.world.user(review.user_id).name}
        if self.options.reviews == "profiles":
            author["url"] = f"{self.url}/members/{review.user_id}/"
        return {
            "@type": "Review",
            "author": author,
            "reviewRating": {"@type": "Rating", "ratingValue": str(review.rating)},
            "datePublished": review.submitted.isoformat(),
        }

    def _avatar(self, user_id: str) -> str:
        return f"https://gravatar.invalid/avatar/{self.avatar_hash(user_id)}?s=48"

    def _comment(self, review: Review) -> str:
        stars = f'<img class="wprm-comment-rating" alt="{review.rating} stars">' if review.rating else ""
        return f"""
<li class="comment depth-1" id="comment-{review.user_id}">
  <img class="avatar" src="{self._avatar(review.user_id)}">
  <b class="fn">{escape(self.world.user(review.user_id).name)}</b>
  <time datetime="{review.submitted.isoformat()}"></time>
  <div class="comment-content">{stars}Made this on Sunday.</div>
  <ol class="children"><li class="comment bypostauthor depth-2">
    <img class="avatar" src="{self._avatar("author")}">Thank you!
  </li></ol>
</li>"""

    def _feed_item(self, review: Review) -> dict[str, Any]:
        return {
            "post": int(review.recipe_id),
            "parent": 0,
            "type": "comment",
            "author_name": self.world.user(review.user_id).name,
            "author_avatar_urls": {"48": self._avatar(review.user_id)},
            "date_gmt": f"{review.submitted:%Y-%m-%dT%H:%M:%S}",
            "content": {"rendered": "<p>Made this on Sunday.</p>"},
            "link": f"{self.url}{self.recipe_path(review.recipe_id)}#comment-{review.user_id}",
            "meta": {"wprm-comment-rating": review.rating},
        }
