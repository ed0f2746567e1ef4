"""A team's page behind nginx with TLS: sign-in, sign-out, downloads, and a run that loses its worker."""

import io
import json
import os
import shutil
import subprocess
import threading
import zipfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from codefix.web.sign_in import COOKIE
from tests.builds import support as build
from tests.postgres import free_port, query
from tests.scripts import COMMAND, RIGHT, TASK, TESTS, wait_for
from tests.team.provider import Provider
from tests.team.proxy import NGINX, tls_proxy
from tests.team.support import OPERATOR_TOKEN, ended
from tests.web.conftest import PATIENCE, QUIET_CHROMIUM, _listens
from tests.web.steps import button, download, expect, expect_verdict, field, run_id, tab

pytestmark = [
    pytest.mark.postgres,
    pytest.mark.slow,
    pytest.mark.skipif(not (NGINX or os.environ.get("CI")), reason="needs nginx"),
]

ADA = "ada@example.test"


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


@pytest.fixture
def site(team, provider, tmp_path):
    port, log = free_port(), tmp_path / "page.log"
    with tls_proxy(tmp_path, free_port(), port) as proxy, log.open("w") as output:
        Path(".streamlit").mkdir()
        Path(".streamlit/secrets.toml").write_text(provider.secrets_for(proxy.address))
        server = subprocess.Popen([*COMMAND, "ui", "--port", str(port)], stdout=output, stderr=output)
        try:
            wait_for(lambda: _listens(port) or server.poll() is not None)
            yield proxy
        finally:
            server.kill()
            server.wait()
    assert "Traceback" not in log.read_text(), log.read_text()


@pytest.fixture
def visitor(site):
    """A new client with cookies of its own, which is signed in if it is given a token."""
    with ExitStack() as stack:

        def arrive(token=None, **options):
            client = httpx.Client(base_url=site.address, verify=site.trust, trust_env=False, timeout=120, **options)
            stack.enter_context(client)
            if token:
                client.post("/sign-in", data={"token": token})
            return client

        yield arrive


@pytest.fixture
def profile(site, tmp_path):
    from playwright.sync_api import sync_playwright

    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            tmp_path / "profile",
            executable_path=shutil.which("chromium"),
            args=[*QUIET_CHROMIUM, f"--ignore-certificate-errors-spki-list={site.pin}"],
            viewport={"width": 1400, "height": 1000},
            reduced_motion="reduce",
        )
        context.set_default_timeout(PATIENCE)
        yield context
        context.close()


def sign_in(page, token):
    field(page, "Token").fill(token)
    button(page, "Sign in").click()


def sees(page, text):
    expect(page.get_by_text(text).first).to_be_visible()


def fetch_status(page, address):
    return page.evaluate("async address => (await fetch(address)).status", address)


def test_only_a_sign_in_that_still_holds_gets_a_download(team, model, provider, visitor, start_worker, database_url):
    model.script = {"generate_tests": [TESTS], "generate_code": [RIGHT]}
    token, manager = team.people.add(ADA), team.manager(ADA)
    hers = manager.start(TASK, quick=True)
    start_worker()
    code, file = ended(manager, hers).files["solution.py"], f"/download/{hers}/solution.py"

    ada = visitor()
    answer = ada.post("/sign-in", data={"token": f" {token}\n", "run": "//elsewhere.test"})
    assert answer.headers["Location"] == "/?run=%2F%2Felsewhere.test"
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(answer.headers["Set-Cookie"].split("; "))
    assert ada.cookies[COOKIE] not in str(query(database_url, "SELECT * FROM sign_ins"))
    assert (ada.get(file).text, ada.get(file).headers["Cache-Control"]) == (code, "no-store")
    assert ada.get(f"/download/{hers}/absent.py").status_code == 404
    others = [visitor(), visitor("not-a-token"), visitor(team.people.add("bob")), visitor(OPERATOR_TOKEN)]
    assert [client.get(file).status_code for client in others] == [403, 403, 404, 404]

    for headers in ({"Sec-Fetch-Site": "cross-site"}, {"Origin": "https://elsewhere.test"}):
        assert ada.post("/sign-out", headers=headers).status_code == 403
        assert visitor().post("/sign-in", data={"token": token}, headers=headers).status_code == 403
    copy, elsewhere = visitor(cookies={COOKIE: ada.cookies[COOKIE]}), visitor(token)
    assert copy.get(file).status_code == 200
    ada.post("/sign-out")
    assert [client.get(file).status_code for client in (ada, copy, elsewhere)] == [403, 403, 200]

    provider.claims = {"email": "Ada@Example.test", "email_verified": True}
    for end in (
        lambda: query(database_url, "UPDATE sign_ins SET expires = now()"),
        lambda: team.people.renew(ADA),
        lambda: (team.people.remove(ADA), team.people.add(ADA)),
    ):
        assert ada.get(f"/sign-in/account?run={hers}", follow_redirects=True).url.params["run"] == hers
        assert ada.get(file).status_code == 200
        end()
        assert ada.get(file).status_code == 403

    for claims, refusal in [
        ({"email": "stranger@example.test", "email_verified": True}, "stranger"),
        ({"email": ADA, "email_verified": False}, "unverified"),
    ]:
        provider.claims = claims
        assert ada.get("/sign-in/account", follow_redirects=True).url.params["refused"] == refusal
    assert ada.get("/oauth2callback?code=old&state=old").headers["Location"] == "/?refused=provider"
    assert ada.get(file).status_code == 403

    ada = visitor(team.people.renew(ADA))
    assert ada.get(file).status_code == 200
    manager.delete(hers)
    assert ada.get(file).status_code == 404


@pytest.mark.browser
def test_a_sign_in_lasts_until_it_ends_in_every_tab_and_a_lost_worker_is_no_dead_end(
    team, model, provider, site, profile, start_worker, database_url
):
    is_held, release = threading.Event(), threading.Event()
    model.script = {
        "plan": [build.plan_reply(build.PLAN)],
        "generate_tests": build.by_module(build.TESTS),
        "generate_code": build.by_module(
            build.CODE | {"report.py": [lambda request: is_held.set() or (release.wait(600) and build.HEADLINE)]}
        ),
    }
    token, bobs_token, worker = team.people.add(ADA), team.people.add("bob"), start_worker("--drain", 0)
    page = profile.pages[0]
    page.goto(site.address)
    sign_in(page, "not-a-token")
    sees(page, "That token is not known here")
    sign_in(page, token)
    sees(page, ADA)
    page.reload()
    tab(page, "Repair")
    sees(page, "--server URL")
    assert page.evaluate("document.cookie").count(COOKIE) == field(page, "Project folder").count() == 0
    tab(page, "Build")
    field(page, "What to build").fill(f"{build.TASK} Her secret plan.")
    assert page.get_by_label("Provider").count() == page.get_by_label("Python", exact=True).count() == 0
    page.get_by_text("Quick", exact=True).click()
    button(page, "Build it").click()

    editor, edited = field(page, "Plan to approve"), json.dumps([build.WORDS, build.COUNTS, build.REPORT])
    expect(editor).not_to_be_empty()
    editor.fill(edited)
    hers = run_id(page)
    team.people.limit(ADA, None, 1)
    button(page, "Approve plan").click()
    sees(page, "your limit is 1")
    button(page, "Stop").click()
    expect_verdict(page, "Stopped")
    team.people.limit(ADA, None, 1_000_000)
    button(page, "Resume").click()
    expect(editor).to_have_value(edited)
    assert len(model.requests) == 1
    button(page, "Approve plan").click()

    assert is_held.wait(240)
    is_held.clear()
    worker.process.terminate()
    sees(page, "Another takes over")
    worker = start_worker()
    assert is_held.wait(240)
    worker.kill()
    release.set()
    sees(page, "No worker is alive")
    button(page, "Stop").click()
    expect_verdict(page, "Stopped")
    expect(page.get_by_text("Another takes over")).to_have_count(0)
    files = zipfile.ZipFile(io.BytesIO(download(page, "build.zip"))).namelist()
    assert {"words.py", "counts.py"} <= set(files) and "report.py" not in files

    other = profile.new_page()
    other.goto(page.url)
    expect_verdict(other, "Stopped")
    file = button(other, "Download build.zip").get_attribute("href")
    assert fetch_status(other, file) == 200
    button(page, "Sign out").click()
    expect(field(other, "Token")).to_be_visible()
    assert fetch_status(other, file) == 403
    expect(other.get_by_text("secret plan")).to_have_count(0)
    sign_in(other, bobs_token)
    sees(other, f"There is no run '{hers}'. History lists yours.")
    assert "secret plan" not in other.content() and fetch_status(other, file) == 404
    team.people.remove("bob")
    expect(field(other, "Token")).to_be_visible()

    provider.claims = {"email": ADA, "email_verified": True}
    button(other, "Sign in with your account").click()
    expect_verdict(other, "Stopped")
    other.reload()
    expect(field(other, "What to build")).to_have_value(f"{build.TASK} Her secret plan.")
    query(database_url, "UPDATE sign_ins SET expires = now()")
    expect(field(other, "Token")).to_be_visible()
