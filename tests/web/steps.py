"""What a person does on the page."""

from playwright.sync_api import expect


def fenced(code):
    return f"```python\n{code}```"


def field(page, label):
    return page.get_by_label(label, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def expect_verdict(page, title):
    expect(page.locator(".cf-verdict")).to_be_visible()
    assert page.locator(".cf-verdict h2").inner_text() == title, page.locator(".cf-verdict").inner_text()


def run_id(page):
    return page.locator(".cf-facts a").first.inner_text().removeprefix("#")
