"""What a form shows is what runs: through uploads, examples, reloads, a second tab and History."""

import io
import re
import threading
import zipfile

import httpx
import pytest
from playwright.sync_api import expect

from codefix.web.examples import BROKEN_EXAMPLES
from tests.nodes import needs_node
from tests.scripts import RIGHT, TASK, TESTS
from tests.web.steps import button, download, expect_verdict, fenced, field, pick, run_id, tab, type_case, upload

pytestmark = [pytest.mark.browser, pytest.mark.slow]

PASTE = "def add(a, b):\n    return a - b\n"
OTHER_HOST = {"Host": "elsewhere.test"}
DOUBLE = b"def double(x):\n    return x * 3\n"


def wait_for_other_run(page, earlier):
    expect(page.locator(".cf-facts a").first).not_to_have_text(f"#{earlier}")
    return run_id(page)


def test_a_file_or_an_example_replaces_a_paste_and_what_belonged_to_the_last_file(page, model):
    model.script = {"analyze_error": ["It triples."], "generate_code": [fenced("def double(x):\n    return x * 2\n")]}
    tab(page, "Fix")
    field(page, "Code").fill(PASTE)
    button(page, BROKEN_EXAMPLES[0].name).click()
    expect(field(page, "Code")).to_have_value(BROKEN_EXAMPLES[0].code)
    button(page, "Clear all").click()
    expect(field(page, "Code")).to_be_empty()

    page.get_by_text("Quick", exact=True).click()
    type_case(page, 1, "double(2)", "4")
    field(page, "Code").fill(PASTE)
    upload(page, "code", "double.py", DOUBLE)
    button(page, "Fix it").click()
    expect_verdict(page, "Passed")
    assert download(page, "double.py") == DOUBLE.replace(b"3", b"2") and "add" not in model.requests[0].prompt
    first = run_id(page)

    page.goto(f"{page.url.partition('?')[0]}?run={first}")
    expect(field(page, "Expression 1")).to_have_value("double(2)")
    upload(page, "cases", "cases.csv", b"input,expected\ndouble(2),6\n")
    page.reload()
    expect(page.locator(".cf-upload", has_text="cases.csv")).to_be_visible()
    button(page, "Fix it").click()
    wait_for_other_run(page, first)
    expect_verdict(page, "Passed")
    expect(page.locator(".st-key-stage .cf-tests li")).to_have_text([re.compile(r"double\(2\) → 6")])

    upload(page, "code", "sums.py", PASTE.encode())
    expect(page.locator(".cf-upload")).to_have_text([re.compile("sums.py")])
    button(page, "Bring them back").click()
    expect(page.locator(".cf-upload")).to_have_text([re.compile("sums.py"), re.compile("cases.csv")])
    expect(field(page, "Code")).to_have_value(PASTE)


@needs_node
def test_javascript_pasted_over_an_uploaded_python_file_runs_as_javascript(page, model):
    broken = "function add(a, b) {\n  return a - b;\n}\n"
    model.script = {"analyze_error": ["It subtracts."], "generate_code": [f"```js\n{broken.replace('-', '+')}```"]}
    tab(page, "Fix")
    page.get_by_text("Quick", exact=True).click()
    upload(page, "code", "sums.py", PASTE.encode())
    expect(field(page, "Code")).to_have_value(PASTE)
    type_case(page, 1, "add(1, 2)", "3")
    field(page, "Code").fill(broken)
    button(page, "Fix it").click()
    expect_verdict(page, "Passed")
    assert download(page, "solution.js").decode() == broken.replace("-", "+")
    expect(page.locator(".cf-upload")).to_have_count(0)
    assert not any("sums" in request.prompt or "def add" in request.prompt for request in model.requests)


def test_other_choices_make_another_run_and_history_fills_the_form(page, model):
    release = threading.Event()
    model.script = {"generate_tests": [lambda request: release.wait(240) and TESTS], "generate_code": [RIGHT]}
    page.get_by_text("Quick", exact=True).click()
    field(page, "Task").fill(TASK)
    field(page, "Task").press("Control+Enter")
    first = run_id(page)
    page.get_by_text("More options").click()
    field(page, "Token budget").fill("41000")
    button(page, "Run").click()
    second = wait_for_other_run(page, first)
    field(page, "Rules, one a line").fill("no eval")
    pick(page, "Require", "Strong")
    button(page, "Run").click()
    wait_for_other_run(page, second)
    release.set()
    expect_verdict(page, "Passed")
    expect(page.locator(".cf-note.bad")).to_contain_text("You required strong evidence")

    tab(page, "Fix")
    expect(page.locator(".cf-verdict")).to_have_count(0)
    button(page, f"Open {second}").click()
    expect(field(page, "Token budget")).to_have_value("41000")
    expect(field(page, "Rules, one a line")).to_be_empty()
    expect(field(page, "Task")).to_have_value(TASK)


def test_a_reload_keeps_what_was_typed_and_chosen_and_a_second_tab_goes_its_own_way(page, model, browser):
    model.script = {"generate_tests": [TESTS], "generate_code": [RIGHT]}
    field(page, "Task").fill(TASK)
    page.reload()
    expect(field(page, "Task")).to_have_value(TASK)
    for switch in ("Quick", "Review the tests first"):
        page.get_by_text(switch, exact=True).click()
    page.get_by_text("More options").click()
    upload(page, "attach", "numbers.txt", b"1\n2\n")
    field(page, "Attempts").fill("3")
    page.reload()
    expect(field(page, "Attempts")).to_have_value("3")
    expect(page.locator(".cf-upload")).to_contain_text("numbers.txt")

    other = browser.new_page()
    other.goto(page.url)
    expect(field(other, "Task")).to_have_value(TASK)
    button(other, "Remove").click()
    expect(other.locator(".cf-upload")).to_have_count(0)
    other.close()

    button(page, "Run").click()
    page.get_by_text("More options").click()
    expect(field(page, "Attempts")).to_be_hidden()
    editor = field(page, "Tests to approve")
    expect(editor).not_to_be_empty()
    edited = f"{editor.input_value()}\n\ndef test_added_in_review():\n    assert add(0, 7) == 7\n"
    editor.fill(edited)
    page.reload()
    expect(editor).to_have_value(edited)
    page.get_by_text("More options").click()
    expect(field(page, "Attempts")).to_have_value("3")
    button(page, "Approve tests").click()
    expect_verdict(page, "Passed")
    files = zipfile.ZipFile(io.BytesIO(download(page, "solution.zip")))
    assert files.read("numbers.txt") == b"1\n2\n" and b"test_added_in_review" in files.read("test_solution.py")
    assert "numbers.txt" in model.asked("generate_code")[0].prompt


def test_a_spent_budget_and_a_deleted_follow_up_are_no_dead_ends(page, model):
    model.script = {"generate_tests": [TESTS], "generate_code": [RIGHT]}
    page.get_by_text("Quick", exact=True).click()
    page.get_by_text("More options").click()
    field(page, "Token budget").fill("1")
    field(page, "Task").fill(TASK)
    button(page, "Run").click()
    expect(page.locator(".cf-verdict")).to_contain_text("budget")
    field(page, "Tokens in all").fill("50000")
    button(page, "Resume with more").dblclick()
    expect(page.locator(".cf-verdict h2")).to_have_text("Passed")
    assert len(model.asked("generate_tests")) == 1 and page.locator(".cf-note.bad").count() == 0
    first, followers = run_id(page), set()

    for _ in range(2):
        field(page, "Not quite right? Say what to change").fill("also handle None")
        button(page, "Continue").click()
        followers.add(wait_for_other_run(page, first))
        address = page.locator(".cf-downloads a").first.evaluate("link => link.href")
        assert [httpx.get(address, headers=host, trust_env=False).status_code for host in ({}, OTHER_HOST)] == [
            200,
            403,
        ]
        page.get_by_role("button", name="Delete").click()
        button(page, "Delete this run").click()
        expect(page.locator(".cf-verdict")).to_have_count(0)
        assert httpx.get(address, trust_env=False).status_code == 404
        button(page, f"Open {first}").click()
    assert len(followers) == 2
