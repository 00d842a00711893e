"""The proxies of a crawl: those in a file, the one in the environment, or a direct connection."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from foodchi.errors import BadInputError

_HOST = r"(?P<host>\w[\w.-]*|\[[0-9a-f:.]+\])"
_SCHEME = r"(?:(?P<scheme>[a-z][a-z0-9]*)://)?"
_FIELDS = re.compile(rf"{_SCHEME}{_HOST}:(?P<port>\d+):(?P<user>[^:]+):(?P<password>.*)", re.I | re.A)
_URL = re.compile(
    rf"{_SCHEME}(?:(?P<user>[^:]+)(?::(?P<password>.*))?@)?{_HOST}(?::(?P<port>\d+))?/?", re.I | re.A
)
_HOST_FIRST = re.compile(rf"{_SCHEME}{_HOST}:(?P<port>\d+)@(?P<user>[^:]+):(?P<password>.*)", re.I | re.A)
_SURELY_A_HOST = re.compile(r"localhost|\[.*|[\w-]+(\.[\w-]+)+", re.I)
_COMMENT = re.compile(r"(?:^|\s)#.*")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_USUAL_PORTS = ("80", "443", "3128", "8080")
_SPELLINGS = "Write host:port, host:port:user:password or http://user:password@host:port."
_MAX_FILE_CHARACTERS = 10_000_000


@dataclass(frozen=True)
class Proxy:
    """`name` is safe to show and to store. `url` may hold a password, and is None for no proxy."""

    name: str
    url: str | None = field(default=None, repr=False)


DIRECT = Proxy("direct")


class ProxySource:
    """The proxies of a crawl, which follow edits to the proxy file."""

    def __init__(self, file: Path | None, site_url: str) -> None:
        self._file = file
        self._stamp = self._current_stamp()
        self.proxies = read_proxies(file) if file else [_from_environment(site_url)]

    def refresh(self) -> bool:
        """Whether the proxies changed. A bad edit raises once and leaves them as they were."""
        stamp = self._current_stamp()
        if not self._file or stamp in (None, self._stamp):
            return False
        self._stamp = stamp
        self.proxies = read_proxies(self._file)
        return True

    def _current_stamp(self) -> tuple[int, int] | None:
        try:
            # A pipe can be read only once, and an editor may remove the file for a moment.
            status = self._file.stat() if self._file and self._file.is_file() else None
        except OSError:
            return None
        return (status.st_mtime_ns, status.st_size) if status else None


def read_proxies(file: Path) -> list[Proxy]:
    proxies = {}
    for number, line in enumerate(_read_text(file).split("\n"), 1):
        if text := _COMMENT.sub("", line).strip():
            proxy = parse_proxy(text, f"{file}, line {number}")
            proxies[proxy.url] = proxy
    if not proxies:
        raise BadInputError(f"{file} lists no proxies. Add one a line, or crawl without --proxies.")
    return _named_apart(list(proxies.values()))


def parse_proxy(text: str, where: str) -> Proxy:
    """Errors name `where` and never repeat the text, which may hold a password."""
    parts = _FIELDS.fullmatch(text) or _URL.fullmatch(text)
    # Vendors also write host:port@user:password, which a password of digits makes look like a URL.
    if other := _HOST_FIRST.fullmatch(text):
        if parts and _likelihood(parts) == _likelihood(other):
            raise BadInputError(
                f"{where}: cannot tell the host from the user. Write host:port:user:password."
            )
        parts = max(parts or other, other, key=_likelihood)
    if not parts or not text.isprintable() or not (parts["port"] or parts["scheme"]):
        raise BadInputError(f"{where}: cannot read this proxy. {_SPELLINGS}")
    scheme = (parts["scheme"] or "http").lower()
    if scheme not in _DEFAULT_PORTS:
        raise BadInputError(f"{where}: only HTTP and HTTPS proxies work, not SOCKS or others.")
    port = int((parts["port"] or str(_DEFAULT_PORTS[scheme]))[:9])
    if not 0 < port < 2**16:
        raise BadInputError(f"{where}: a port is a number from 1 to 65535.")
    place = f"{parts['host'].lower()}:{port}"
    if not parts["user"]:
        return Proxy(place, f"{scheme}://{place}")
    user, password = parts["user"], parts["password"] or ""
    if parts.re is _URL:
        user, password = unquote(user), unquote(password)
    # A user name with no password is itself the secret.
    name = f"{user if password else '***'}@{place}"
    return Proxy(name, f"{scheme}://{quote(user, safe='')}:{quote(password, safe='')}@{place}")


def _likelihood(parts: re.Match[str]) -> tuple[bool, bool]:
    """Ranks the readings of a line by whether they give it a real host, and then a usual port."""
    is_host = bool(_SURELY_A_HOST.fullmatch(parts["host"]))
    return is_host, parts.re is _URL and (
        bool(parts["scheme"]) or (not is_host and parts["port"] in _USUAL_PORTS)
    )


def _read_text(file: Path) -> str:
    try:
        with file.open(encoding="utf-8-sig") as opened:
            text = opened.read(_MAX_FILE_CHARACTERS + 1)
    except OSError as error:
        if re.search(r"@|:/|:\d", str(file)):  # This is a proxy, and its password must not be repeated.
            raise BadInputError("--proxies takes a file that lists proxies, not a proxy itself.") from None
        raise BadInputError(f"Cannot read the proxy file {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BadInputError(f"{file} is not UTF-8. Save it as UTF-8.") from None
    if len(text) > _MAX_FILE_CHARACTERS:
        raise BadInputError(f"{file} is over 10 MB, too large for a list of proxies.")
    return text


def _named_apart(proxies: list[Proxy]) -> list[Proxy]:
    """Number the proxies that differ only in their secret."""
    seen: Counter[str] = Counter()
    named = []
    for proxy in proxies:
        seen[proxy.name] += 1
        named.append(proxy if seen[proxy.name] == 1 else Proxy(f"{proxy.name}#{seen[proxy.name]}", proxy.url))
    return named


def _from_environment(site_url: str) -> Proxy:
    site, proxies = urlsplit(site_url), getproxies()
    scheme = site.scheme if site.scheme in proxies else "all"
    if scheme not in proxies or proxy_bypass(site.netloc):
        return DIRECT
    return parse_proxy(proxies[scheme].strip(), f"{scheme.upper()}_PROXY")
