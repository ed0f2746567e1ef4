"""A repair whose session is on the server, and `--server`, which is its caller."""

import threading

import pytest

import codefix
from codefix.runs import remote_sessions, sessions
from codefix.runs.remote_sessions import RemoteSessions
from codefix.server.guard import Access
from tests.model_server import KEY, HttpError, ModelServer, call
from tests.repair.support import EDIT, PRICES, READ, SUBMIT, is_mended, shop
from tests.server.support import refusal

START = {"file_tree": [PRICES], "test_output": f"1 failed, and printed {KEY}", "previous_session_id": None}
TOKEN = "a-token-that-is-long-enough"


def answer(client, turn):
    results = [{"id": made["id"], "output": "done"} for made in turn["calls"]]
    return client.post("/agent/continue", json={"session_id": turn["session_id"], "results": results})


def test_the_routes_as_a_caller_of_ones_own_meets_them(serve, client):
    model = serve(repair=[READ, HttpError(401), SUBMIT])
    turn = client.post("/agent/start", json=START).json()
    assert turn["calls"] == [{"id": "call00001", "name": "read_file", "arguments": {"path": PRICES}}]
    refusal(answer(client, turn), 502, "provider")
    second = answer(client, turn).json()
    assert second["calls"][0]["name"] == "submit_fix" and second["usage"]["calls"] == 2
    assert answer(client, turn).json() == second and len(model.requests) == 3
    assert KEY not in model.requests[0].prompt
    assert "call00002" in refusal(answer(client, second | {"calls": []}), 422, "bad_input")
    assert "previous_session_id" in refusal(answer(client, turn | {"session_id": "other"}), 404, "not_found")
    assert "test_output" in refusal(client.post("/agent/start", json={"file_tree": []}), 422, "bad_input")


def test_a_caller_confines_what_the_server_asks_for_and_outlives_an_expiry(serve, connect, tmp_path, monkeypatch):
    def expire(request):
        monkeypatch.setattr(sessions, "IDLE_SECONDS", -1)
        return EDIT

    project, url = shop(tmp_path), str(connect(Access(TOKEN)).base_url)
    (tmp_path / "outside.txt").write_text("private remark")
    model = serve(repair=[call("read_file", path="../outside.txt"), expire, SUBMIT])
    monkeypatch.setenv("CODEFIX_TOKEN", TOKEN)
    result = codefix.repair(project, server=url, apply=True)
    assert (result.status, result.model, result.usage.calls) == ("passed", "openai:scripted", 3) and is_mended(project)
    _, refused, successor = (request.prompt for request in model.requests)
    assert "Refused" in refused and "private remark" not in refused
    assert "An earlier session" in successor and "`price + price` to `price - price`" in successor


def start_at(url, token=None):
    with pytest.raises(codefix.ProviderError) as caught:
        RemoteSessions(url, token, print, print, threading.Event()).start([], "", None)
    return str(caught.value)


def test_a_server_that_cannot_help_is_named_with_the_next_step(connect, monkeypatch):
    monkeypatch.setattr(remote_sessions, "PAUSES", (0,))
    with ModelServer() as other:
        assert "too old" in start_at(other.url)
    assert "Cannot reach" in start_at(other.url)
    url = str(connect(Access(TOKEN)).base_url)
    assert "CODEFIX_TOKEN" in start_at(url) and "another token" in start_at(url, "wrong")
    monkeypatch.setenv("CODEFIX_MODEL", "groq:any")
    assert "GROQ_API_KEY" in start_at(url, TOKEN)
