"""Reads sitemaps and sitemap indexes (sitemaps.org), packed or not, in bounded memory."""

import gzip
import io
import re
import zlib
from codecs import BOM_UTF8
from xml.parsers import expat

from foodchi.crawler.sites.base import DriftError, Link, PageError
from foodchi.crawler.sites.dates import read_time

MAX_BYTES = 50 * 2**20
"""The protocol's limit on a sitemap once unpacked."""
MAX_ENTRIES = 200_000
"""The protocol says 50,000, but a site that overshoots should not cost us the whole shard."""

_GZIP_MAGIC = b"\x1f\x8b"
_ROOT = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)[\s>/]")
_HEAD_BYTES = 4096
_ROOT_DEPTH, _ENTRY_DEPTH, _FIELD_DEPTH = 1, 2, 3
_MAX_DEPTH = 20


def is_sitemap(body: bytes) -> bool:
    return body.startswith(_GZIP_MAGIC) or bool(_ROOT.search(body, 0, _HEAD_BYTES))


def read_sitemap(body: bytes) -> list[Link]:
    """Every `loc`, with its `lastmod`. A shard that is cut short is an error, never a shorter shard."""
    entries = _Entries()
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.buffer_text = True
    parser.StartElementHandler = entries.start
    parser.EndElementHandler = entries.end
    parser.CharacterDataHandler = entries.text.append
    parser.StartDoctypeDeclHandler = _refuse_doctype
    try:
        # Templates often leave a blank line before the XML declaration.
        parser.Parse(_unpack(body).removeprefix(BOM_UTF8).lstrip(), True)
    except (expat.ExpatError, LookupError, ValueError) as error:
        raise PageError(f"the sitemap is not well-formed XML: {error}") from error
    if entries.count and not entries.links:
        raise DriftError("loc")
    return entries.links


def _unpack(body: bytes) -> bytes:
    # Shards come as application/octet-stream, and some servers have already unpacked a ".gz".
    if body.startswith(_GZIP_MAGIC):
        try:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise PageError(f"the sitemap cannot be unpacked: {error}") from error
    if len(body) > MAX_BYTES:
        raise PageError(f"the sitemap is larger than the limit of {MAX_BYTES // 2**20} MiB when unpacked")
    return body


def _refuse_doctype(*_declaration: object) -> None:
    raise PageError("this is not a sitemap: it has a DOCTYPE")


class _Entries:
    """Collects links from the parser's events. Depth tells a page's `loc` from an image's."""

    def __init__(self) -> None:
        self.links: list[Link] = []
        self.count = 0
        self.text: list[str] = []
        self._fields: dict[str, str] = {}
        self._depth = 0

    def start(self, name: str, _attributes: object) -> None:
        self._depth += 1
        self.text.clear()
        if self._depth == _ROOT_DEPTH and _local(name) not in ("urlset", "sitemapindex"):
            raise PageError("this is not a sitemap: it starts with neither urlset nor sitemapindex")
        if self._depth > _MAX_DEPTH:
            raise PageError(f"this is not a sitemap: it nests more than {_MAX_DEPTH} deep")

    def end(self, name: str) -> None:
        if self._depth == _FIELD_DEPTH:
            self._fields[_local(name)] = "".join(self.text).strip()
        elif self._depth == _ENTRY_DEPTH:
            self._finish_entry()
        self._depth -= 1

    def _finish_entry(self) -> None:
        self.count += 1
        if self.count > MAX_ENTRIES:
            raise PageError(f"the sitemap has more than the limit of {MAX_ENTRIES:,} entries")
        if url := self._fields.get("loc"):
            self.links.append(Link(url, read_time(self._fields.get("lastmod", ""))))
        self._fields.clear()


def _local(name: str) -> str:
    return name.rpartition(" ")[2]
