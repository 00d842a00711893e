"""Chromium, kept from reaching anything but the page under test."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "phone": {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True},
}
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

    def hear(message):
        # The login and the page for an unknown name have these statuses on purpose.
        if message.type == "error" and not any(f"status of {n}" in message.text for n in (401, 404)):
            troubles.append(message.text)

    with browser.new_context(**options) as context:
        context.route("**/*", admit)
        page = context.new_page()
        page.on("pageerror", lambda error: troubles.append(str(error)))
        page.on("console", hear)
        yield page
    assert troubles == []


def is_phone(page):
    return page.viewport_size == SCREENS["phone"]["viewport"]


def press(locator):
    """Taps on a phone, and clicks on a desktop."""
    (locator.tap if is_phone(locator.page) else locator.click)()


def settle(page):
    """Waits until the page shows what its address says."""
    expect(page.locator("body[aria-busy]")).to_have_count(0)


@contextmanager
def composing(page, pinyin, characters):
    """Types as a Chinese input method does. The block runs while the pinyin is still being composed."""
    session = page.context.new_cdp_session(page)
    for end in range(1, len(pinyin) + 1):
        session.send(
            "Input.imeSetComposition", {"text": pinyin[:end], "selectionStart": end, "selectionEnd": end}
        )
    yield
    session.send("Input.insertText", {"text": characters})


def pinch(page, x, y):
    """Two fingers move apart around a point."""
    session = page.context.new_cdp_session(page)
    for gap in range(20, 90, 10):
        fingers = [{"x": x + side * gap, "y": y, "id": n} for n, side in enumerate((-1, 1))]
        kind = "touchStart" if gap == 20 else "touchMove"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def assert_fits(page):
    """Nothing reaches past the right edge of the screen or of its card, and nothing has to be scrolled to."""
    cut = page.evaluate(
        """() => [document.documentElement, ...document.querySelectorAll(".card")]
            .filter((each) => each.scrollWidth > each.clientWidth + 1)
            .map((each) => each.innerText.slice(0, 80))"""
    )
    assert (cut, page.evaluate("innerWidth")) == ([], page.viewport_size["width"]), page.url
