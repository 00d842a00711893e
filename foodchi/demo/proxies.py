"""Forward proxies, good and bad, that reach the practice site and nothing else."""

import asyncio
import time
from base64 import b64encode
from typing import Literal
from urllib.parse import quote, urlsplit

from foodchi.demo.wire import HOST, Request, Response, connection_handler, read_requests

ProxyKind = Literal["healthy", "dead", "throttled", "silent"]
THROTTLED_REQUESTS_A_SECOND = 3


class Proxy:
    """A proxy for plain HTTP and for CONNECT tunnels. Make one with `PracticeSite.add_proxy`.

    A dead one holds its port without listening, a silent one accepts and never answers, and a
    throttled one works, but the site answers 429 to all but a few of its requests each second.
    """

    def __init__(
        self, name: str, site_port: int, logins: dict[str, str], loop: asyncio.AbstractEventLoop
    ) -> None:
        self.name = name
        self.kind: ProxyKind = "dead"
        self.port = 0
        self.delay = 0.0
        """Seconds added to each answer that comes through this proxy."""
        self.connections = 0
        self.logins_by_port: dict[int, str | None] = {}
        """The open connections to the site, by which it tells who sent a request, even through TLS."""
        self._logins = logins
        self._site_port = site_port
        self._loop = loop
        self._server: asyncio.Server | None = None
        self._clients: set[asyncio.StreamWriter] = set()
        self._second = self._requests_this_second = 0

    @property
    def url(self) -> str:
        """The proxy's line in a proxy file, with its first login if it has any."""
        logins = [f"{quote(user, safe='')}:{quote(word, safe='')}@" for user, word in self._logins.items()]
        return f"http://{logins[0] if logins else ''}{HOST}:{self.port}"

    def become(self, kind: ProxyKind) -> None:
        """Die or recover on the same port, dropping open connections. Call it from outside a hook."""
        asyncio.run_coroutine_threadsafe(self._become(kind), self._loop).result()

    def over_limit(self) -> bool:
        """Count one request, and say whether the site should refuse it."""
        if self.kind != "throttled":
            return False
        second = int(time.monotonic())
        self._requests_this_second = self._requests_this_second + 1 if second == self._second else 1
        self._second = second
        return self._requests_this_second > THROTTLED_REQUESTS_A_SECOND

    def close(self) -> None:
        if self._server:
            self._server.close()
        for client in self._clients:
            client.transport.abort()

    async def _become(self, kind: ProxyKind) -> None:
        self.close()
        self.kind = kind
        self._server = await asyncio.start_server(
            connection_handler(self._serve), HOST, self.port, start_serving=kind != "dead"
        )
        self.port = self._server.sockets[0].getsockname()[1]

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.connections += 1
        self._clients.add(writer)
        try:
            await (reader.read() if self.kind == "silent" else self._relay(reader, writer))
        finally:
            self._clients.discard(writer)

    async def _relay(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        from_site, to_site = await asyncio.open_connection(HOST, self._site_port)
        port = to_site.get_extra_info("sockname")[1]
        answers = asyncio.ensure_future(connection_handler(_pipe)(from_site, writer))
        try:
            async for request in read_requests(reader):
                login = self._login(request.headers.pop("proxy-authorization", ""))
                if refusal := self._refusal(request, login):
                    writer.write(refusal.encode())
                    continue
                self.logins_by_port[port] = login
                if request.method == "CONNECT":
                    writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                    await _pipe(reader, to_site)
                    break
                request.path = urlsplit(request.path)._replace(scheme="", netloc="").geturl() or "/"
                to_site.write(request.encode())
        finally:
            self.logins_by_port.pop(port, None)
            answers.cancel()
            to_site.close()

    def _login(self, authorization: str) -> str | None:
        for user, password in self._logins.items():
            if authorization == "Basic " + b64encode(f"{user}:{password}".encode()).decode():
                return user
        return None

    def _refusal(self, request: Request, login: str | None) -> Response | None:
        if self._logins and login is None:
            return Response(status=407, headers={"Proxy-Authenticate": 'Basic realm="practice"'})
        target = request.path if request.method == "CONNECT" else urlsplit(request.path).netloc
        if target not in (f"{HOST}:{self._site_port}", f"localhost:{self._site_port}"):
            return Response(b"This proxy reaches only the practice site.", status=403)
        return None


async def _pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    while chunk := await reader.read(1 << 17):
        writer.write(chunk)
        await writer.drain()
