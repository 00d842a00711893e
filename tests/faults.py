"""Faults for the practice site: `inject(site, status(500), path="/recipe_list/", times=2)`.

A fault is any function from a request and its normal response to the response to send.
"""

import gzip
import math
import re
from dataclasses import replace

from foodchi.demo.server import compressed
from foodchi.demo.wire import Response


def inject(site, fault, *, path="", proxy=None, after=0, times=math.inf):
    """Apply `fault` to requests whose path and query match the pattern `path`, and that came by `proxy`.

    The first `after` such requests are spared, and the fault ends after `times` more.
    Returns a function that ends it sooner.
    """
    seen = 0

    def hook(request, response):
        nonlocal seen
        if not re.search(path, request.path) or (proxy and request.proxy != proxy.name):
            return response
        seen += 1
        return fault(request, response) if after < seen <= after + times else response

    site.hooks.append(hook)
    return lambda: site.hooks.remove(hook)


def status(code, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return lambda request, response: Response(b"Something went wrong.", code, headers=headers)


def body(content, content_type="text/html; charset=utf-8"):
    return lambda request, response: Response(content, content_type=content_type)


def redirect(location, code=302):
    return lambda request, response: Response(status=code, headers={"Location": location})


def rewrite(old, new):
    def fault(request, response):
        return replace(response, body=response.body.replace(old.encode(), new.encode()))

    return fault


def slow(seconds):
    return lambda request, response: replace(response, delay=seconds)


def then(action):
    """Call `action` once the page is made, as when the site changes between two reads."""

    def fault(request, response):
        action()
        return response

    return fault


def captcha(request, response):
    """A gzipped challenge with status 200."""
    return compressed(Response("<html><head><title>滑动验证</title></head><body></body></html>".encode()))


def captcha_redirect(request, response):
    return Response(status=302, headers={"Location": f"/auth/humancheck_captcha/?next={request.path}"})


def cut_short(request, response):
    """Half the page, then the connection closes."""
    headers = {"Content-Length": str(len(response.body)), "Connection": "close"}
    return replace(response, body=response.body[: len(response.body) // 2], headers=headers)


def gzip_bomb(megabytes, *, as_file=True):
    """A small answer that unpacks to `megabytes`: a .gz file, or else a compressed page."""
    packed = gzip.compress(b" " * 2**20) * megabytes
    if as_file:
        return body(packed, "application/octet-stream")
    return lambda request, response: Response(packed, headers={"Content-Encoding": "gzip"})


def endless_pager(site):
    """Every page of a list repeats the first, and offers another."""

    def fault(request, response):
        path, _, page = request.path.partition("?page=")
        first = site.pages.get(path)
        pager = f'<div class="pager"><a class="next" href="{path}?page={int(page or 1) + 1}">下一页</a></div>'
        unpaged = re.sub(rb'<div class="pager">.*?</div>', b"", first.body)
        return replace(first, body=unpaged.replace(b"</ul></div>", b"</ul></div>" + pager.encode(), 1))

    return fault


def circular_pager(request, response):
    """The last page's "next" leads back to the first."""
    link = f'<a class="next" href="{request.path.partition("?")[0]}?page=1">下一页</a>'
    return rewrite('<span class="next">下一页</span>', link)(request, response)


never_answer = slow(math.inf)
renamed_pager = rewrite('class="pager"', 'class="paging"')
renamed_next = rewrite('class="next"', 'class="forward"')
renamed_owner = rewrite("avatar-link", "profile-link")
renamed_cards = rewrite("normal-recipe-list", "recipe-grid")
renamed_card_names = rewrite('<p class="name">', '<p class="heading">')
