"""Chromium, kept from reaching anything but the page under test."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextmanager
def chromium(executable):
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable, args=_QUIET) as browser,
    ):
        yield browser


@contextmanager
def watched_page(browser, allowed, **options):
    """A page that may load only addresses that start with `allowed`. Any other, or any error, fails."""
    troubles = []

    def admit(route):
        if route.request.url.startswith(allowed):
            route.continue_()
        else:
            troubles.append(f"Asked for {route.request.url}")
            route.abort()

    with browser.new_context(**options) as context:
        context.route("**/*", admit)
        page = context.new_page()
        page.on("pageerror", lambda error: troubles.append(str(error)))
        page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
        yield page
    assert troubles == []
