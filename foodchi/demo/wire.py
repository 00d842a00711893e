"""As much HTTP/1.1 as the practice site and its proxies need.

A web framework would cost more for each request than the crawler under test, and could neither
tunnel nor misbehave on purpose.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from http.client import responses

HOST = "127.0.0.1"


@dataclass
class Request:
    """`path` includes the query; header names are in lower case. `proxy` is None when it came direct."""

    method: str
    path: str
    headers: dict[str, str]
    proxy: str | None = None
    login: str | None = None
    connection: int = 0  # The client's port, which tells one connection from another.

    def encode(self) -> bytes:
        return _head(f"{self.method} {self.path} HTTP/1.1", self.headers)


@dataclass
class Response:
    """`headers` beat the defaults, even Content-Length. `delay` is in seconds, and may be infinite."""

    body: bytes = b""
    status: int = 200
    content_type: str = "text/html; charset=utf-8"
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0.0

    def encode(self) -> bytes:
        headers = {"Content-Type": self.content_type, "Content-Length": str(len(self.body))} | self.headers
        return _head(f"HTTP/1.1 {self.status} {responses.get(self.status, 'Unknown')}", headers) + self.body


def _head(first_line: str, headers: dict[str, str]) -> bytes:
    lines = [first_line, *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    return "\r\n".join(lines).encode("latin-1")


async def read_requests(reader: asyncio.StreamReader) -> AsyncIterator[Request]:
    """A connection's requests, which have no bodies, until the client leaves or stops speaking HTTP."""
    while True:
        try:
            head = await reader.readuntil(b"\r\n\r\n")
            first_line, *lines = head[:-4].decode("latin-1").split("\r\n")
            method, path, _version = first_line.split(" ")
        except (asyncio.IncompleteReadError, asyncio.LimitOverrunError, ValueError):
            return
        fields = (line.partition(":") for line in lines)
        yield Request(method, path, {name.lower(): value.strip() for name, _, value in fields})


Talk = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


def connection_handler(talk: Talk) -> Talk:
    """Wrap `talk` so that its connection is always closed, and a client that vanishes is no error."""

    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            await talk(reader, writer)
        except (OSError, asyncio.CancelledError):
            writer.transport.abort()
        finally:
            writer.close()

    return handle
