import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

TIMEOUT_MS = 30_000
# Chromium may reach nothing but the servers that the tests start.
LOOPBACK_ONLY = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic"]


@pytest.fixture(scope="session")
def browser():
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=LOOPBACK_ONLY)


@pytest.fixture
def page(browser):
    """Fails the test if the page throws, breaks its content policy, or opens an alert."""
    faults = []

    def note(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        page.set_default_timeout(TIMEOUT_MS)
        page.on("console", note)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        yield page
        assert page.locator("main img, main script").count() == 0
    assert faults == []


@pytest.fixture
def site(start_site):
    return start_site()


@pytest.fixture
def client(site):
    return site.server.client()
