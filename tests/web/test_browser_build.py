"""The Build view in Chromium."""

import json
import threading
import zipfile

import pytest
from playwright.sync_api import expect

from tests.builds.support import (
    CASE_MATTERS,
    CODE,
    COUNTS,
    HEADLINE,
    KEEPS_CASE,
    PLAN,
    REPORT,
    SPLIT,
    TASK,
    TESTS,
    WORDS,
    by_module,
    plan_reply,
)
from tests.scripts import passes_plain_pytest
from tests.web.steps import button, expect_verdict, field

pytestmark = pytest.mark.browser

MARKUP = "![x](http://elsewhere.test/x.png) <b>$x$</b>"


def test_a_plan_is_edited_followed_through_a_backtrack_and_taken_away_as_a_zip(page, model, tmp_path):
    go_on = threading.Event()
    code = CODE | {"words.py": [KEEPS_CASE, lambda request: go_on.wait(240) and SPLIT], "report.py": HEADLINE}
    model.script = {
        "plan": [plan_reply(PLAN)],
        "generate_tests": by_module(TESTS | {"report.py": CASE_MATTERS}),
        "generate_code": by_module(code),
        "analyze_error": [f"Root cause: {MARKUP}\nFault: words.py"],
    }
    page.get_by_role("tab", name="Build").click()
    field(page, "What to build").fill(TASK)
    page.get_by_text("Quick", exact=True).click()
    button(page, "Build it").click()

    editor = field(page, "Plan to approve")
    expect(editor).not_to_be_empty()
    assert json.loads(editor.input_value())["steps"] == PLAN and len(model.requests) == 1
    editor.fill(json.dumps([{**WORDS, "needs": ["report"]}, COUNTS, REPORT]))
    button(page, "Approve plan").click()
    expect(page.get_by_role("alert")).to_contain_text("has a cycle")
    editor.fill(json.dumps([WORDS, COUNTS, {**REPORT, "name": MARKUP}]))
    button(page, "Approve plan").click()

    expect(page.locator(".cf-backtracks")).to_contain_text(f"Back from {MARKUP} to words")
    page.reload()
    states = page.locator(".cf-plan .cf-chip")
    expect(states).to_have_text(["in progress", "verified", "failed"])
    expect(page.locator(".cf-plan li li li b")).to_have_text(MARKUP)
    go_on.set()
    expect_verdict(page, "Passed")
    expect(states).to_have_text(["verified"] * 3)
    field(page, "Step").scroll_into_view_if_needed()
    page.wait_for_timeout(1000)  # a list of options closes when the page scrolls
    field(page, "Step").click()
    expect(page.get_by_role("option", name=MARKUP)).to_be_visible()
    page.get_by_role("option", name="words").click()
    expect(page.get_by_text(f"Round 2: Back from {MARKUP}")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="build.zip").click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path)
    assert "lower" in (tmp_path / "words.py").read_text() and passes_plain_pytest(tmp_path)


def test_a_build_that_spent_its_tokens_goes_on_with_more(page, model):
    model.script = {"plan": [plan_reply(PLAN)], "generate_tests": by_module(TESTS), "generate_code": by_module(CODE)}
    page.get_by_role("tab", name="Build").click()
    field(page, "What to build").fill(TASK)
    page.get_by_text("Quick", exact=True).click()
    page.get_by_text("More options").click()
    field(page, "Token budget").fill("1")
    button(page, "Build it").click()
    expect(page.locator(".cf-verdict")).to_contain_text("budget")
    field(page, "Tokens in all").fill("500000")
    button(page, "Resume with more").click()
    button(page, "Approve plan").click()
    expect(page.locator(".cf-verdict h2")).to_have_text("Passed")
    assert len(model.asked("plan")) == 1
