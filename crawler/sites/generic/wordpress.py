"""WordPress comments, in a post's page and in the REST API. A commenter is known by their avatar's hash."""

import hashlib
import json
import re
from collections.abc import Iterator
from urllib.parse import SplitResult, parse_qsl

from selectolax.lexbor import LexborHTMLParser, LexborNode

from foodchi.crawler.sites.dates import read_date
from foodchi.crawler.sites.generic.reviews import Review, read_rating
from foodchi.crawler.sites.generic.urls import recipe_id_of
from foodchi.crawler.sites.markup import Scope, absolute, href_of, text_of
from foodchi.crawler.sites.schemaorg import Node, first_text, nodes_of

PAGE_SIZE = 100
"""The most comments that the API gives at once."""

_ROUTE = "wp/v2/comments"
_POST_ID = re.compile(r"(?:postid-|page-id-|/wp/v2/(?:posts|pages)/|\?p=)([0-9]{1,20})\b")
_NO_COMMENTS = re.compile(r'"commentCount":\s*"?0\b')
_COMMENT = 'li.comment, .comment[id*="comment-"], li[id^="comment-"], li[id^="li-comment-"]'
_NOT_A_REVIEW = re.compile(r"\b(?:bypostauthor|pingback|trackback|depth-(?:[2-9]|1[0-9]))\b")
_AVATAR = re.compile(r"avatar(?:/|%2F)([0-9a-f]{64}|[0-9a-f]{32})\b", re.IGNORECASE)
# Commenters who gave no email address all get the hash of one of these.
_ANONYMOUS = {
    hashlib.new(algorithm, address, usedforsecurity=False).hexdigest()
    for algorithm in ("md5", "sha256")
    for address in (b"", b"unknown@gravatar.com")
}
_STARS = re.compile(
    r'(?:stars-(?:alt-)?|data-rating=")([0-5])\b|\b([0-5](?:\.[0-9]+)?) (?:out of 5|stars?\b)'
)


def feed_of(parts: SplitResult) -> str | None:
    """The path and query of the comment feed that a URL asks for, without its page. None for other URLs."""
    query = dict(parse_qsl(parts.query))
    if not re.fullmatch("[0-9]{1,20}", post := query.get("post", "")):
        return None
    if parts.path.rstrip("/").endswith(f"/{_ROUTE}"):
        return f"{parts.path.rstrip('/')}?post={post}"
    return (
        f"{parts.path}?rest_route=/{_ROUTE}&post={post}" if query.get("rest_route") == f"/{_ROUTE}" else None
    )


def feed_link(html: LexborHTMLParser, text: str, page_url: str) -> str | None:
    """The address of the post's comments in the API, if the page names the API and may have comments."""
    api = html.css_first('link[rel="https://api.w.org/"]')
    clues = [html.body.attrs.get("class") or ""] if html.body else []
    clues += map(href_of, html.css('link[type="application/json"], link[rel="shortlink"]'))
    clues += (f"?p={field.attrs.get('value')}" for field in html.css('input[name="comment_post_ID"]'))
    post = _POST_ID.search(" ".join(clues))
    if api is None or post is None or _NO_COMMENTS.search(text):
        return None
    root = href_of(api).rstrip("/")
    return absolute(page_url, f"{root}/{_ROUTE}{'&' if '?' in root else '?'}post={post[1]}")


def page_reviews(html: LexborHTMLParser, recipe_id: str) -> Iterator[Review]:
    """Replies, and the comments of the post's author, are not reviews."""
    comments = {node.mem_id: node for node in html.css(_COMMENT)}
    for node in comments.values():
        if _is_inside(node, comments):
            continue
        own = LexborHTMLParser(node.html or "")
        for replies in reversed(own.css(".children, li li.comment")):
            replies.decompose()
        if any(_NOT_A_REVIEW.search(part.attrs.get("class") or "") for part in own.css(_COMMENT)):
            continue
        if identity := _avatar_hash(" ".join(image.html or "" for image in own.css("img"))):
            name = own.css_first(".comment-author-name, .fn") or own.css_first("cite, .comment-author")
            time = own.css_first("time, .comment-date, .comment-meta a")
            written_at = read_date(time.attrs.get("datetime") or text_of(time)) if time else None
            yield Review(identity, text_of(name) if name else None, recipe_id, _rating_in(own), written_at)


def read_feed(text: str) -> list[Node] | None:
    """None if the answer is not a list of comments, as when a site has turned the API off."""
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return list(nodes_of(data)) if isinstance(data, list) else None


def feed_reviews(comments: list[Node], feed_url: str) -> Iterator[Review]:
    for comment in comments:
        identity = _avatar_hash(str(comment.get("author_avatar_urls")))
        link = first_text(comment.get("link"))
        post = link and absolute(feed_url, link)
        if identity and post and not comment.get("parent") and comment.get("type", "comment") == "comment":
            written_at = read_date(first_text(comment.get("date_gmt"), comment.get("date")) or "")
            name = first_text(comment.get("author_name"))
            yield Review(identity, name, recipe_id_of(post), _feed_rating(comment), written_at)


def _is_inside(node: LexborNode, others: dict[int, LexborNode]) -> bool:
    parent = node.parent
    while parent is not None and parent.mem_id not in others:
        parent = parent.parent
    return parent is not None


def _avatar_hash(markup: str) -> str | None:
    match = _AVATAR.search(markup)
    digest = match[1].lower() if match else ""
    return digest if digest.strip("0") and digest not in _ANONYMOUS else None


def _feed_rating(comment: Node) -> float | None:
    """Recipe plug-ins give the rating in a field of their own, or draw it in the comment's text."""
    fields = comment | next(nodes_of(comment.get("meta")), {})
    ratings = (read_rating(value) for key, value in fields.items() if key.endswith("rating"))
    content = next(nodes_of(comment.get("content")), {}).get("rendered")
    return next(filter(None, ratings), None) or _rating_in(LexborHTMLParser(str(content)))


def _rating_in(comment: Scope) -> float | None:
    for node in comment.css('[class*="rating"]'):
        if match := _STARS.search(node.html or ""):
            return read_rating(match[1] or match[2])
        if stars := len(node.css(".wprm-rating-star-full")) or node.text().count("★"):
            return read_rating(stars)
    return None
