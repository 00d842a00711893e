"""The default download handler, which keeps each proxy's connections apart so that they can be replaced.

A rotating gateway picks its exit when a connection opens, and Scrapy's handlers would keep a banned one.
"""

import asyncio
import ssl
import time

import aiohttp
import yarl
from scrapy import Request, exceptions
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response, TextResponse


class DownloadHandler(BaseDownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._tls = ssl.create_default_context()
        self._max_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._sessions: dict[tuple[str, int], aiohttp.ClientSession] = {}
        self._busy: list[aiohttp.ClientSession] = []

    async def download_request(self, request: Request) -> Response:
        started, url = time.monotonic(), yarl.URL(request.url, encoded=True)
        headers = request.headers.to_tuple_list()
        login = {name: value for name, value in headers if name.lower() == "proxy-authorization"}
        if url.scheme == "https":  # Whatever goes through the tunnel would reach the site.
            headers = [(name, value) for name, value in headers if name not in login]
        self._busy.append(session := self._session(*request.meta["connection_pool"]))
        try:
            async with session.request(
                request.method,
                url,
                data=request.body or None,
                headers=headers,
                proxy=request.meta["proxy"],
                proxy_headers=login,
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(request.meta["download_timeout"]),
            ) as answer:
                body = bytearray()
                async for chunk in answer.content.iter_any():
                    body += chunk
                    if len(body) > self._max_bytes:
                        raise exceptions.DownloadCancelledError
        except TimeoutError as error:
            raise exceptions.DownloadTimeoutError from error
        except aiohttp.ClientConnectorDNSError as error:
            raise exceptions.CannotResolveHostError from error
        except aiohttp.ClientConnectorError as error:
            raise exceptions.DownloadConnectionRefusedError from error
        except aiohttp.ClientError as error:
            raise exceptions.DownloadFailedError from error
        finally:
            self._busy.remove(session)
            await self._close_replaced(*request.meta["connection_pool"])
        request.meta["download_latency"] = time.monotonic() - started
        is_text = any(word in answer.content_type for word in ("text", "json", "xml"))
        kind = HtmlResponse if "html" in answer.content_type else TextResponse if is_text else Response
        return kind(request.url, answer.status, list(answer.raw_headers), bytes(body))

    async def close(self) -> None:
        await asyncio.gather(*(session.close() for session in self._sessions.values()))

    def _session(self, proxy: str, setbacks: int) -> aiohttp.ClientSession:
        """A proxy gets new connections after each ban or failure."""
        if (proxy, setbacks) not in self._sessions:
            connector = aiohttp.TCPConnector(ssl=self._tls, limit=0)
            self._sessions[proxy, setbacks] = aiohttp.ClientSession(
                connector=connector, cookie_jar=aiohttp.DummyCookieJar(), auto_decompress=False
            )
        return self._sessions[proxy, setbacks]

    async def _close_replaced(self, proxy: str, setbacks: int) -> None:
        old = [key for key in self._sessions if key[0] == proxy and key[1] < setbacks]
        for session in [self._sessions.pop(key) for key in old if self._sessions[key] not in self._busy]:
            await session.close()
