import gzip
import tracemalloc
from datetime import UTC, datetime

import pytest

from foodchi.crawler.sites import sitemap
from foodchi.crawler.sites.base import Link, PageError
from foodchi.crawler.sites.sitemap import read_sitemap

SHARD = b"""
<?xml version="1.0"?>
<s:urlset xmlns:s="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="urn:image">
  <s:url><s:lastmod>2024-05-06T08:00:00+08:00</s:lastmod><s:loc> https://a.example/?x=1&amp;y=2 </s:loc>
    <image:image><image:loc>https://a.example/photo.jpg</image:loc></image:image></s:url>
  <s:url><s:loc><![CDATA[https://a.example/2]]></s:loc><s:lastmod>2024-05-07</s:lastmod></s:url>
  <s:url><s:loc>https://a.example/3</s:loc><s:lastmod>yesterday</s:lastmod></s:url>
  <s:url><s:loc>https://a.example/4</s:loc></s:url>
</s:urlset>"""


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_locations_and_dates(pack):
    assert read_sitemap(pack(SHARD)) == [
        Link("https://a.example/?x=1&y=2", datetime(2024, 5, 6, tzinfo=UTC)),
        Link("https://a.example/2", datetime(2024, 5, 7, tzinfo=UTC)),
        Link("https://a.example/3"),
        Link("https://a.example/4"),
    ]


def test_an_empty_shard_is_no_error():
    assert read_sitemap(b"<urlset/>") == []


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (SHARD[:-20], "not well-formed"),
        (gzip.compress(SHARD, mtime=0)[:-4], "cannot be unpacked"),
        (b"<html><body>Down for maintenance</body></html>", "not a sitemap"),
        (b'<!DOCTYPE x [<!ENTITY a "aaaa">]><urlset>&a;</urlset>', "DOCTYPE"),
        (b"<urlset>" + b"<a>" * 30, "nests"),
        (b"<urlset><url><location>https://a.example/</location></url></urlset>", "nothing matches loc"),
    ],
)
def test_what_is_not_a_whole_sitemap_is_refused(body, message):
    with pytest.raises(PageError, match=message):
        read_sitemap(body)


def test_too_many_entries_are_refused(monkeypatch):
    monkeypatch.setattr(sitemap, "MAX_ENTRIES", 3)
    with pytest.raises(PageError, match="limit of 3 entries"):
        read_sitemap(SHARD)


def test_a_shard_that_unpacks_to_gigabytes_is_refused_in_bounded_memory():
    packed = gzip.compress(b" " * 2**20) * 4000
    tracemalloc.start()
    try:
        with pytest.raises(PageError, match="limit of 50 MiB"):
            read_sitemap(packed)
        assert tracemalloc.get_traced_memory()[1] < 2 * sitemap.MAX_BYTES
    finally:
        tracemalloc.stop()
