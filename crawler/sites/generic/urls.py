"""Which URLs of an unknown site are worth fetching, and how each is spelt."""

import hashlib
import re
from collections import Counter
from urllib.parse import SplitResult, unquote, urlsplit

from w3lib.url import safe_url_string

from foodchi.db.text import MAX_ID_LENGTH
from foodchi.errors import BadInputError

MAX_PATH_SEGMENTS = 12
MAX_SEGMENT_REPEATS = 2
MAX_PARAMETERS = 4

_HOST = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_TRACKING = re.compile(
    r"(?:utm_\w+|fbclid|gclid|msclkid|mc_[ce]id|_ga|phpsessid|jsessionid|sessionid|replytocom)(?:=.*)?",
    re.IGNORECASE,
)
_SESSION_IN_PATH = re.compile(r";jsessionid=[^/]*", re.IGNORECASE)
_FILE = re.compile(
    r"\.(?:jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|css|js|pdf|docx?|xlsx?|epub|ics|zip|rss|atom"
    r"|mp[34]|m4[av]|mov|webm|woff2?|ttf)$",
    re.IGNORECASE,
)
_SITEMAP = re.compile(r"^/robots\.txt$|\.(?:xml|gz)$|sitemap[^/]*\.txt$", re.IGNORECASE)
_NO_RECIPES = re.compile(
    r"/(?:wp-(?:admin|content|includes|json|login\.php)|xmlrpc\.php|cdn-cgi|feed|(?:wprm_)?print"
    r"|(?:log|sign)[-_]?(?:in|out|up)|register|cart|checkout|my-account)(?:[/?]|$)"
    r"|[?&](?:print|share|add-to-cart|redirect_to|oldid|diff|action=(?:edit|history|logout))(?:[=&]|$)",
    re.IGNORECASE,
)
_COMMENT_PAGE = re.compile(r"/(?:comment-page-[0-9]+|amp)/?$")
_PAGING = re.compile(r"c?page=[0-9]{1,4}")


def split_site(address: str) -> SplitResult:
    """The parts of a site's address, with its host in lower case and without a default port."""
    try:
        parts = urlsplit(safe_url_string(address if "://" in address else f"https://{address}"))
        host, port = parts.hostname or "", parts.port
        if parts.scheme in _DEFAULT_PORTS and _HOST.fullmatch(host) and "@" not in parts.netloc:
            usual = port in (None, _DEFAULT_PORTS[parts.scheme])
            return parts._replace(netloc=host if usual else f"{host}:{port}")
    except ValueError:
        pass
    # The address is not repeated, since it may hold a password.
    raise BadInputError("Write a site's address like https://www.example.com, with no user name or password.")


def with_and_without_www(host: str) -> list[str]:
    if host.startswith("www."):
        return [host, host.removeprefix("www.")]
    is_domain = re.search(r"\.[a-z][^.]*$", host)
    return [host, f"www.{host}"] if is_domain else [host]


def target_of(parts: SplitResult) -> str:
    """The path and query, without the parts that only track a visitor."""
    query = "&".join(part for part in parts.query.split("&") if part and not _TRACKING.fullmatch(part))
    return (_SESSION_IN_PATH.sub("", parts.path) or "/") + (f"?{query}" if query else "")


def is_file(path: str) -> bool:
    return bool(_FILE.search(path))


def is_sitemap(path: str) -> bool:
    return bool(_SITEMAP.search(path))


def recipe_id_of(url: str) -> str:
    """A recipe is known by its page's path and query, whatever the host or the page of comments."""
    path, parameters = _identity(url)
    text = unquote((path or "/") + ("?" + "&".join(sorted(parameters)) if parameters else ""))
    if len(text) <= MAX_ID_LENGTH and text.isprintable() and text == text.strip():
        return text
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def is_worth_following(url: str) -> bool:
    """False for links that cannot lead to a new recipe, and for the shapes that endless links grow into."""
    parts = urlsplit(url)
    segments = Counter(filter(None, parts.path.split("/")))
    return (
        not _NO_RECIPES.search(target_of(parts))
        and (not is_sitemap(parts.path) or "sitemap" in parts.path)
        and segments.total() <= MAX_PATH_SEGMENTS
        and max(segments.values(), default=0) <= MAX_SEGMENT_REPEATS
        and parts.query.count("&") < MAX_PARAMETERS
    )


def is_view_of(url: str, recipe_url: str) -> bool:
    """Whether `url` only adds parameters to a recipe's address, as "?servings=4" does."""
    (path, parameters), (recipe_path, recipe_parameters) = _identity(url), _identity(recipe_url)
    return path == recipe_path and parameters > recipe_parameters and bool(path or recipe_parameters)


def _identity(url: str) -> tuple[str, set[str]]:
    path, _, query = target_of(urlsplit(url)).partition("?")
    parameters = {part for part in query.split("&") if part and not _PAGING.fullmatch(part)}
    return _COMMENT_PAGE.sub("", path).strip("/"), parameters
