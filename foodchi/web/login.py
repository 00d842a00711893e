"""Checks the token. A program sends it in a header, and a person types it into a form and gets a cookie."""

import base64
import hmac
import time
from urllib.parse import parse_qs, quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response

from foodchi.web.rendering import policy_hash, render, static_text

_SESSION_SECONDS = 30 * 86400
_MAX_FORM_BYTES = 8192


async def challenge(request: Request, token: str) -> Response | None:
    """The answer to a request that may not pass as it is, or None if it may."""
    is_browser = "text/html" in request.headers.get("accept", "")
    if is_browser and request.method == "POST":
        is_right = _equal(await _typed_token(request), token)
        return _start_session(request, token) if is_right else _form(was_wrong=True)
    if _equal(_sent_token(request), token) or _has_session(request, token):
        return None
    if is_browser:
        return _form(was_wrong=False)
    reason = "Send the server's token in the header 'Authorization: Bearer TOKEN'."
    return JSONResponse(
        {"detail": reason}, 401, {"WWW-Authenticate": 'Basic realm="The token is the password"'}
    )


def _form(*, was_wrong: bool) -> Response:
    style = static_text("style.css")
    policy = (
        f"default-src 'none'; style-src {policy_hash(style)}; img-src data:; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
    # A browser answers the Basic challenge with a dialog of its own, which cannot say what to type.
    headers = {"WWW-Authenticate": "Bearer", "Content-Security-Policy": policy}
    return HTMLResponse(render("login.html", style=style, was_wrong=was_wrong), 401, headers)


async def _typed_token(request: Request) -> str:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_FORM_BYTES:
            return ""
    return parse_qs(body.decode(errors="replace")).get("token", [""])[0].strip()


def _sent_token(request: Request) -> str:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    try:
        if scheme.lower() == "basic":
            return base64.b64decode(value).partition(b":")[2].decode()
        return value.strip().encode("latin-1").decode() if scheme.lower() == "bearer" else ""
    except ValueError:
        return ""


def _start_session(request: Request, token: str) -> Response:
    """Send the browser back to the page that it asked for, with a cookie that does not reveal the token."""
    # An address that began with two slashes would name another host.
    path = "/" + quote(request.scope["path"].lstrip("/"))
    query = request.scope["query_string"].decode("latin-1")
    response = RedirectResponse(f"{path}?{query}" if query else path, 303)
    expires = str(int(time.time()) + _SESSION_SECONDS)
    response.set_cookie(
        _cookie_name(token),
        f"{expires}.{_sign(expires, token)}",
        max_age=_SESSION_SECONDS,
        httponly=True,
        secure=request.scope["scheme"] == "https",
    )
    return response


def _has_session(request: Request, token: str) -> bool:
    expires, _, signature = request.cookies.get(_cookie_name(token), "").partition(".")
    return _equal(signature, _sign(expires, token)) and int(expires) > time.time()


def _cookie_name(token: str) -> str:
    """Servers on one host share their cookies whatever their ports, so each token has a name of its own."""
    return f"foodchi-{_sign('cookie name', token)[:8]}"


def _sign(text: str, token: str) -> str:
    return hmac.new(token.encode(), text.encode(), "sha256").hexdigest()


def _equal(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(), secret.encode())
