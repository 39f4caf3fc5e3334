import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.kit import write_specs
from tests.report.panel import OpenReport, example


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium, or else Playwright's. `scripts/system-packages tests` installs one; nothing skips."""
    program = shutil.which("chromium") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A page that fails the test if its script does, or if it asks for anything but itself."""
    context = browser.new_context(reduced_motion="reduce", permissions=["clipboard-read", "clipboard-write"])
    page, faults = context.new_page(), []
    page.set_default_timeout(15_000)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.endswith("/report.html") or faults.append(request.url))
    yield page
    context.close()
    assert not faults


@pytest.fixture
def welds(page, tmp_path):
    return OpenReport(page, tmp_path, *example("welds"))


@pytest.fixture
def report_for(page, tmp_path):
    def opened(teams, rows, options=None, **config):
        return OpenReport(page, tmp_path, write_specs(tmp_path / "specs", teams, **config), rows, options)

    return opened
