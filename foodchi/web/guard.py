"""Decides who may ask, and what a browser may do with the answer."""

from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foodchi.errors import BadInputError
from foodchi.web import login
from foodchi.web.settings import ServeSettings, is_loopback

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-cache, private",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Our addresses hold user ids, which recipe sites have no need to see.
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def refuse_unsafe(settings: ServeSettings) -> None:
    if settings.token is None and not is_loopback(settings.host):
        raise BadInputError(
            f"Serving on {settings.host} would show your users' data to other machines. "
            "Set a token in FOODCHI_SERVE__TOKEN, or leave out --host."
        )


class Guard:
    """Checks the Host header and the token, and adds the protective headers to every response."""

    def __init__(self, app: ASGIApp, settings: ServeSettings) -> None:
        self.app = app
        self.settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = await self._refusal(Request(scope, receive))
        return await (refusal or self.app)(scope, receive, send_protected)

    async def _refusal(self, request: Request) -> Response | None:
        if not self._host_is_ours(request.headers.get("host", "")):
            reason = "Unknown Host header. Use localhost, or add the name to allowed_hosts under [serve]."
            return JSONResponse({"detail": reason}, 400)
        # Orchestrators probe /healthz without secrets, and it tells nothing about the data.
        if self.settings.token is None or request.scope["path"] == "/healthz":
            return None
        return await login.challenge(request, self.settings.token.get_secret_value())

    def _host_is_ours(self, header: str) -> bool:
        """A web page elsewhere can point its own name at 127.0.0.1 and then read from us (DNS rebinding)."""
        if not is_loopback(self.settings.host) and not self.settings.allowed_hosts:
            return True
        try:
            name = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or name in map(str.lower, self.settings.allowed_hosts)
