"""The Data Health page, opened in a real browser."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
WIDTHS = (1280, 390)


@contextmanager
def chromium():
    path = shutil.which("chromium")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def written(project, dataset, name="page.html", trial=False):
    run = project.airlock("report", dataset, "--out", name, *(["--trial"] if trial else []))
    assert run.code == 0, run.err
    return project.path / name


@contextmanager
def shown(browser, path, width=1100):
    """A page that must load nothing but pages beside it, raise no error, and fit the width."""
    page, noise = browser.new_page(viewport={"width": width, "height": 900}, has_touch=width < 500), []
    own = {each.as_uri() for each in path.parent.glob("*.html")}
    page.on("request", lambda request: request.url in own or noise.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: noise.append(what))
    page.goto(path.as_uri())
    yield page
    assert noise == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.close()


def opened(browser, project, dataset, width=1100, trial=False):
    return shown(browser, written(project, dataset, trial=trial), width)


def press(page, text):
    """Tab to the next link or fold whose words start with `text`, and press Enter."""
    for _ in range(300):
        page.keyboard.press("Tab")
        if (
            page.evaluate("document.activeElement.matches('a, summary') && document.activeElement.innerText || ''")
            .strip()
            .startswith(text)
        ):
            page.keyboard.press("Enter")
            return
    pytest.fail(f"the keyboard does not reach {text!r}")


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]
