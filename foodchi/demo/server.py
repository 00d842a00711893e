"""The practice site: a web server on loopback, run on a thread of its own."""

import asyncio
import gzip
import ssl
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from foodchi.demo.blog import BlogPages
from foodchi.demo.foodcom import FoodcomPages
from foodchi.demo.pages import Options, Pages
from foodchi.demo.proxies import Proxy, ProxyKind
from foodchi.demo.wire import HOST, Request, Response, connection_handler, read_requests
from foodchi.demo.world import World
from foodchi.demo.xiachufang import XiachufangPages
from foodchi.errors import BadInputError

MARKUPS: dict[str, type[Pages]] = {"xiachufang": XiachufangPages, "foodcom": FoodcomPages, "blog": BlogPages}
MIXED_PROXIES: tuple[ProxyKind, ...] = ("healthy", "dead", "throttled", "healthy")

Hook = Callable[[Request, Response], Response]
"""Gets each request with the answer that it would have had, and returns the answer to send."""


@dataclass(frozen=True)
class Hit:
    """One request in the log. `time` is when it arrived, by `time.monotonic`."""

    time: float
    path: str
    proxy: str | None
    login: str | None
    status: int
    headers: dict[str, str]


class PracticeSite:
    """Serves `world` while it is open as a context manager. Faults are injected through `hooks`."""

    url: str
    pages: Pages

    def __init__(
        self,
        world: World,
        markup: str = "xiachufang",
        options: Options | None = None,
        *,
        port: int = 0,
        tls: ssl.SSLContext | None = None,
        keep_log: bool = True,
    ) -> None:
        self.world = world
        self.markup = markup
        self.options = options or Options()
        self.port = port
        self.hooks: list[Hook] = []
        self.log: list[Hit] = []
        self.proxies: list[Proxy] = []
        self._tls = tls
        self._keep_log = keep_log

    def __enter__(self) -> Self:
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._loop = self._runner.get_loop()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="practice-site", daemon=True)
        self._thread.start()
        try:
            asyncio.run_coroutine_threadsafe(self._listen(), self._loop).result()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_exception: object) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def add_proxy(self, kind: ProxyKind = "healthy", logins: dict[str, str] | None = None) -> Proxy:
        """Start a proxy. With `logins`, passwords by user name, it demands one of them."""
        proxy = Proxy(f"{kind}-{len(self.proxies) + 1}", self.port, logins or {}, self._loop)
        proxy.become(kind)
        self.proxies.append(proxy)
        return proxy

    @contextmanager
    def listed_proxies(self, file: Path) -> Iterator[None]:
        """Start a mixed lot of proxies, and list them in `file`, which must be new, for the time being."""
        urls = [self.add_proxy(kind).url for kind in MIXED_PROXIES]
        try:
            with file.open("x", encoding="utf-8") as stream:
                stream.writelines(f"{url}\n" for url in urls)
        except OSError as error:
            raise BadInputError(f"Cannot create {file}: {error.strerror}. Name a new file.") from None
        try:
            yield
        finally:
            file.unlink(missing_ok=True)

    def _run(self) -> None:
        self._server: asyncio.Server | None = None
        with self._runner:
            self._runner.run(self._closing.wait())
            for listener in (self._server, *self.proxies):
                if listener:
                    listener.close()

    async def _listen(self) -> None:
        handler = connection_handler(self._serve)
        self._server = await asyncio.start_server(handler, HOST, self.port, ssl=self._tls, backlog=1024)
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"{'https' if self._tls else 'http'}://{HOST}:{self.port}"
        self.pages = MARKUPS[self.markup](self.world, self.options, self.url)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client_port = writer.get_extra_info("peername")[1]
        async for request in read_requests(reader):
            arrived, request.connection = time.monotonic(), client_port
            proxy = next((proxy for proxy in self.proxies if client_port in proxy.logins_by_port), None)
            if proxy:
                request.proxy, request.login = proxy.name, proxy.logins_by_port[client_port]
            response = self._answer(request, proxy)
            if self._keep_log:
                hit = Hit(
                    arrived, request.path, request.proxy, request.login, response.status, request.headers
                )
                self.log.append(hit)
            if delay := self.options.latency + response.delay + (proxy.delay if proxy else 0):
                await asyncio.sleep(arrived + delay - time.monotonic())
            message = response.encode()
            writer.write(message.removesuffix(response.body) if request.method == "HEAD" else message)
            await writer.drain()
            if "close" in (request.headers.get("connection"), response.headers.get("Connection")):
                return

    def _answer(self, request: Request, proxy: Proxy | None) -> Response:
        if proxy and proxy.over_limit():
            return Response(b"Too many requests.", status=429, headers={"Retry-After": "1"})
        response = self.pages.get(request.path)
        for hook in tuple(self.hooks):
            response = hook(request, response)
        if response.status != 200:
            return response
        if self.options.etags:
            etag = f'W/"{zlib.crc32(response.body):08x}"'
            response = replace(response, headers={"ETag": etag} | response.headers)
            if request.headers.get("if-none-match") == etag:
                return Response(status=304, headers={"ETag": etag}, delay=response.delay)
        wanted = self.options.gzip and "gzip" in request.headers.get("accept-encoding", "")
        return compressed(response) if wanted else response


def compressed(response: Response) -> Response:
    if "Content-Encoding" in response.headers:
        return response
    body = gzip.compress(response.body, 1, mtime=0)
    return replace(response, body=body, headers=response.headers | {"Content-Encoding": "gzip"})
