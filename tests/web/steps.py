"""What a person does on the page."""

import re

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect


def fenced(code):
    return f"```python\n{code}```"


def field(page, label):
    return page.get_by_label(label, exact=True).filter(visible=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def expect_verdict(page, title):
    expect(page.locator(".cf-verdict")).to_be_visible()
    assert page.locator(".cf-verdict h2").inner_text() == title, page.locator(".cf-verdict").inner_text()


def run_id(page):
    return page.locator(".cf-facts a").first.inner_text().removeprefix("#")


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def type_case(page, row, call, expected):
    field(page, f"Expression {row}").fill(call)
    field(page, f"Expected {row}").fill(expected)


def upload(page, place, name, content):
    """Returns when the page has taken the file, and so has replaced the uploader."""
    uploader = page.locator(f'[class*="st-key-draft-"][class*="-upload-{place}-"]')
    expect(uploader).to_have_count(1)
    key = re.search(r"st-key-\S+", uploader.get_attribute("class"))[0]
    file = {"name": name, "mimeType": "text/plain", "buffer": content}
    # If a rerun begins at that moment, Streamlit drops its reply with the upload's address, and nothing is sent.
    for tries_left in reversed(range(4)):
        try:
            with page.expect_request("**/upload_file/**", timeout=30_000):
                uploader.locator("input[type=file]").set_input_files(file)
            break
        except PlaywrightTimeout:
            if not tries_left:
                raise
    expect(page.locator(f".{key}")).to_have_count(0)


def download(page, name):
    with page.expect_download() as started:
        button(page, f"Download {name}").click()
    assert started.value.suggested_filename == name
    return started.value.path().read_bytes()


def unfold_attempt(page, number):
    attempt = page.locator(f".st-key-attempt-{number}")
    expect(attempt.locator("details[open]")).to_have_count(0)
    attempt.locator("summary").click()
    return attempt


def pick(page, label, option, exact=True):
    """A list of options closes when the page scrolls or is drawn again, so it may have to be opened again."""
    for tries_left in reversed(range(12)):
        page.get_by_role("combobox", name=label).click()
        try:
            page.get_by_role("option", name=option, exact=exact).click(timeout=10_000)
            return
        except PlaywrightTimeout:
            if not tries_left:
                raise
