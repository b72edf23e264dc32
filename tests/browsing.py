"""Debian's Chromium, without a window."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from device import PATIENCE, program

PHONE = {"width": 360, "height": 740}
DESKTOP = {"width": 1200, "height": 800}
MARKUP = "</svg></title>\"'><img src=x> $a^$ &amp;"

expect.set_options(timeout=1000 * PATIENCE)


@contextmanager
def browser_page(viewport):
    """Any error in the page fails the test, a breach of its content policy too."""
    chromium, errors = program("chromium"), []
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(viewport=viewport)
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        yield page
    assert not errors


def fits_its_width(page):
    return page.locator("html").evaluate("root => root.scrollWidth <= root.clientWidth")
