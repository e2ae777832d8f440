"""The system's Chromium, driven by Playwright. No browser is ever downloaded."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest
from playwright.sync_api import Page, expect, sync_playwright

CHROMIUM = shutil.which("chromium")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="there is no `chromium` on the PATH")
expect.set_options(timeout=60_000)


@dataclass
class Tab:
    page: Page
    requests: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


@contextmanager
def opened(address=None):
    """Not a fixture, as Playwright occupies the thread's event loop for as long as it is open."""
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[offline])
        tab = Tab(browser.new_page())
        tab.page.on("request", lambda request: tab.requests.append(request.url))
        tab.page.on("pageerror", lambda error: tab.errors.append(str(error)))
        tab.page.on("console", lambda line: line.type == "error" and tab.errors.append(line.text))
        if address:
            tab.page.goto(address)
        yield tab
        browser.close()
