"""The Data Health page, opened in a real browser."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def chromium():
    path = shutil.which("chromium")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@contextmanager
def opened(browser, project, dataset, width=1100):
    run = project.airlock("report", dataset, "--out", "page.html")
    assert run.code == 0, run.err
    page, noise = browser.new_page(viewport={"width": width, "height": 900}), []
    page.on("request", lambda request: request.url.endswith("/page.html") or noise.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: noise.append(what))
    page.goto((project.path / "page.html").as_uri())
    yield page
    assert noise == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
