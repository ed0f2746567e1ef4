"""The tools that read and edit, on one workspace that is opened once."""

import os
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codefix.text import plain
from codefix.tools import ToolCall
from codefix.workspace import RepairOptions, apply, checked
from codefix.workspace.copy.files import Refused
from codefix.workspace.copy.privacy import Scrubber, is_private
from codefix.workspace.diffs import patch
from codefix.workspace.opening import opened
from codefix.workspace.suites.suites import SuiteResults
from codefix.workspace.tools import reading
from codefix.workspace.tools.editing import _splice
from codefix.workspace.tools.toolbox import Toolbox
from codefix.workspace.verdict import Candidate, make_result
from tests.workspace.support import CALC, contents, patched, write

TOKEN = "q7Zp3LmX9vRt2KdW"
KEY_BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7made0up0for0a0test"
KEY = f"-----BEGIN PRIVATE KEY-----\n{KEY_BODY}\n-----END PRIVATE KEY-----\n"
FILES = CALC | {
    "crlf.py": b"def f(a, b):\r\n    total = 0\r\n    return a - b",
    "latin.py": "# coding: latin-1\nNAME = 'caf\xe9'\nSIZE = 1\n".encode("latin-1"),
    "marked.py": b"\xef\xbb\xbfSIZE = 1\n",
    "notes.txt": "SIZE = 1\r\nd\xe9j\xe0\r\n".encode("utf-16"),
    "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR SIZE = 1\0",
    "thrice.py": "x = 1\ny = 2\nx = 1\nz = 3\nx = 1\n",
    "documented.py": 'def half(n):\n    """\n    >>> half(4)\n    2\n    """\n    return n // 3\n',
    "odd name é.py": "SIZE = 1\n",
    "empty.py": "",
    "long.txt": "".join(f"line {number}\n" for number in range(1, 5001)) + "a" * 60 + "!\n",
    "settings.py": f"TOKEN = '{TOKEN}'\nDEBUG = 1\n",
    "pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['.']\n",
    ".env": f"SERVICE_TOKEN={TOKEN}\n",
    ".aws/credentials": "[default]\naws_secret_access_key = Aw5MadeUp9x8y7z6w\n",
    ".docker/config.json": '{"auth":"Dk1MadeUp998"}',
    "compose.yml": "A: Aw5MadeUp9x8y7z6w\nB: Dk1MadeUp998\n",
    "merge.py": "def merge(a, b):\n    for key in b:\n        a[key] = key\n",
    ".env.example": "SERVICE_TOKEN=\n",
    "deploy/.env.production": "PASSWORD=Hunter-2-Hunter\n",
    "deploy/id_rsa": KEY,
    "deploy/account.json": '{"private_key": "' + KEY.replace("\n", "\\n") + '"}',
    "tests/server.pem": KEY,
    ".git/config": "[remote]\nurl = hidden-remote\n",
    "node_modules/left/index.js": "SIZE = 1\n",
}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, bare_environment):
    top = tmp_path_factory.mktemp("tools")
    project = write(top / "project", FILES)
    write(top, {"outside/diary.txt": "dear diary\n"})
    links = {"out": top / "outside", "diary.txt": "../outside/diary.txt", "harmless.txt": ".env", "loop": "loop"}
    for name, target in (links | {"alias.py": project / "calc.py", "checks.py": "tests/test_calc.py"}).items():
        os.symlink(target, project / name)
    os.mkfifo(project / "pipe")
    (project / "crlf.py").chmod(0o755)
    options = checked(RepairOptions(project=str(project), python=str(bare_environment)))
    with opened(options, lambda event: None, threading.Event(), str) as found:
        yield found


@pytest.fixture
def use(workspace):
    toolbox = Toolbox(workspace)
    toolbox.discard_edits()

    def use(name, **arguments):
        try:
            return toolbox.use(ToolCall(id="1", name=name, arguments=arguments))
        except Refused as refusal:
            return f"Refused: {refusal}"

    return use


def test_each_file_is_edited_in_its_own_form_and_git_applies_the_diff(workspace, use):
    assert "3|    return a + b" in use(
        "edit_file", path="crlf.py", old="0\n    return a - b", new="0\n    return a + b"
    )
    assert patch(workspace.files, workspace.files.edits).count("\n+") == 2  # the header, and one line
    for name in ("latin.py", "marked.py", "notes.txt", "odd name é.py"):
        assert use("edit_file", path=name, old="SIZE = 1", new="SIZE = 2").startswith("Edited")
    assert "binary" in use("edit_file", path="logo.png", old="SIZE = 1", new="SIZE = 2")
    assert "cannot hold" in use("edit_file", path="latin.py", old="caf", new="caf€")
    use("write_file", path="new/deep/__init__.py", content="")
    use("write_file", path="new/deep/code.py", content="A = 1")
    use("delete_file", path="thrice.py")
    use("delete_file", path="empty.py")

    project = workspace.options.project
    wanted = contents(project) | {
        "crlf.py": FILES["crlf.py"].replace(b"-", b"+"),
        "latin.py": FILES["latin.py"].replace(b"= 1", b"= 2"),
        "marked.py": b"\xef\xbb\xbfSIZE = 2\n",
        "notes.txt": "SIZE = 2\r\nd\xe9j\xe0\r\n".encode("utf-16"),
        "odd name é.py": b"SIZE = 2\n",
        "new/deep/__init__.py": b"",
        "new/deep/code.py": b"A = 1",
    }
    del wanted["thrice.py"], wanted["empty.py"]
    start = workspace.suites.start
    state = SuiteResults(workspace.files.edits, start.outcomes, start.reports, {})
    result = make_result(workspace, Candidate(state), ending="", explanation="", attempts=1)
    os.unlink(f"{project}/pipe")
    by_git = patched(project, result.diff)
    assert contents(by_git) == wanted
    by_us = write(f"{project}-applied", contents(project))
    (by_us / "crlf.py").chmod(0o755)
    apply(str(by_us), result.changes)
    assert contents(by_us) == wanted
    assert (by_git / "crlf.py").stat().st_mode & 0o777 == (by_us / "crlf.py").stat().st_mode & 0o777 == 0o755


def test_a_whole_file_written_in_lf_keeps_its_line_ends(workspace, use):
    use("write_file", path="crlf.py", content="def f(a, b):\n    total = 0\n    return a + b\n")
    assert workspace.files.read("crlf.py") == FILES["crlf.py"].replace(b"-", b"+")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["a", "b", "\n", "\r\n"])).map("".join), st.text("ac\n", max_size=6), st.data())
def test_an_edit_changes_only_what_it_names(exact, new, data):
    text = plain(exact)
    start = data.draw(st.integers(0, len(text)))
    length = data.draw(st.integers(0, len(text) - start))
    changed = _splice(exact, start, length, new)
    assert plain(changed) == text[:start] + new + text[start + length :]
    if "\n" in exact and exact.count("\r\n") == exact.count("\n"):
        assert changed.count("\r\n") == changed.count("\n")


def test_an_edit_that_cannot_land_says_why(use):
    assert "2|    total = 0" in use("edit_file", path="crlf.py", old="total=0", new="total=1")
    assert "3 times in thrice.py, at lines 1, 3, 5" in use("edit_file", path="thrice.py", old="x = 1", new="x = 2")
    for old, new in (("a - b", "a + b"), ("    return a * 2", "    a += 0\n    return a * 2")):
        assert use("edit_file", path="calc.py", old=old, new=new).startswith("Edited")
        assert "already applied" in use("edit_file", path="calc.py", old=old, new=new)
    assert "Did you mean calc.py?" in use("edit_file", path="src/calc.py", old="a", new="b")
    assert "in place of code" in use(
        "write_file", path="calc.py", content="def add(a, b):\n    return a + b\n# ... rest of the code unchanged\n"
    )
    emptied = "def add(a, b):\n    return b + a\n\n\ndef double(a):\n    pass  # без изменений\n"
    assert "leaves a function empty" in use("write_file", path="calc.py", content=emptied)
    assert "no longer valid Python" in use("edit_file", path="calc.py", old="a + b", new="a +")


@pytest.mark.parametrize("path", ["calc.py/inner.py", "Calc.py", "Deploy/new.py", "tests", ".codefix/logs/run-1.log"])
def test_a_file_is_not_written_where_none_can_be(workspace, use, path):
    assert use("write_file", path=path, content="A = 1\n").startswith("Refused")
    assert not workspace.files.edits


@pytest.mark.parametrize(
    "path",
    [
        *("../outside/diary.txt", "tests/../../outside/diary.txt", "/etc/hostname", "~/x", "C:\\x", "..\\outside\\diary.txt"),
        *("out/diary.txt", "out/new.txt", "diary.txt", "harmless.txt", "loop", "node_modules/left/index.js", "a\0b"),
        *(".env", "./.ENV", ".env.local", "deploy/.env.production", "deploy/id_rsa", "deploy/account.json"),
        *("tests/server.pem", ".git/config", ".git/hooks/pre-commit", "deploy/.git"),
    ],
)  # fmt: skip
def test_no_tool_reaches_what_is_private_or_outside(workspace, use, path):
    for name in ("read_file", "ls_files", "edit_file", "write_file", "delete_file"):
        assert use(name, path=path, old="d", new="e", content="x").startswith("Refused"), name
    assert not workspace.files.edits


def test_no_listing_or_search_shows_a_secret(workspace, use):
    listing = use("ls_files").split("\n")
    assert [path for path in listing if "env" in path or "deploy" in path or "pem" in path] == [".env.example"]
    for secret in (TOKEN, TOKEN[:6], KEY_BODY[:20], "Hunter", "MadeUp", "hidden-remote", "dear diary"):
        assert use("grep", pattern=secret).startswith("No match")
    assert "TOKEN = '[secret]'" in use("read_file", path="settings.py")
    assert "is not in" in use("edit_file", path="settings.py", old=TOKEN[:4], new="    ")
    assert "placeholder" in use("write_file", path="settings.py", content="TOKEN = '[secret]'\nDEBUG = 0\n")
    assert "stands for a private" in use("edit_file", path="settings.py", old="= '[secret]'", new="= b'[secret]'")
    assert TOKEN not in use("edit_file", path="settings.py", old="DEBUG = 1", new="DEBUG = 0")
    assert TOKEN.encode() in workspace.files.read("settings.py")


def test_private_names():
    private = [
        ".env copy",
        "prod.env.bak",
        "docker.env.local",
        "secrets.prod.yaml",
        ".netrc.old",
        "credentials (1).json",
    ]
    public = ["vite.env.d.ts", "prod.env.example", "secrets.example.yaml", "secrets.py", ".docker/Dockerfile"]
    assert list(filter(is_private, private + public)) == private


@pytest.mark.parametrize(
    "content",
    [
        "DATABASE_URL=postgres://app:made-Up7@db/app",
        "URL=redis://:made%2DUp7@db",
        "machine x login me password made-Up7",
        '{"user":"app","password":"made-Up7"}',
        "db:5432:app:app:made-Up7",
    ],
)
def test_a_password_is_learnt_from_each_form(content):
    scrub = Scrubber(str)
    scrub.learn(content.encode())
    assert scrub("app has made-Up7") == "app has [secret]"


@pytest.mark.parametrize(
    "setting",
    [
        *("AUTH_HEADER=Authorization", "API_KEY_HEADER=X-Api-Key", "TOKEN_TYPE=Bearer", "AUTHOR=Jonathan"),
        *("AUTH_BACKEND=django.contrib.auth", "SECRET_KEY_FILE=/run/secrets/key", "SORT_KEY=created_at"),
        *("TOKEN_URL=https://example.com/token", "passwordField=Password", "TOKEN_TTL=360000", "AUTH_REALM=Restricted"),
    ],
)
def test_a_setting_about_secrets_blanks_nothing_in_the_code(setting):
    scrub, code = Scrubber(str), f"value = {setting.partition('=')[2]!r}"
    scrub.learn(setting.encode())
    assert scrub(code) == code


@pytest.mark.parametrize(
    "setting",
    [
        *("DB_PASSWORD=Sunshine", "PGPASSWORD=Sunshine", "PASSWORD_PROD=Sunshine", "DB_PASS_ADMIN=Sunshine"),
        *("REDIS_AUTH=Sunshine", "apiKey=my_made_up_key", "API_KEY_2=Sunshine", "TOKEN_ADMIN=123456"),
        *("AUTH_HEADER=Bearer sunshine", "KEY_PROD=qXzvRTkLmWpa", "TOKEN_CI=qwhzkvnrtplmxsdfgb"),
        *("AUTH_URL=https://example.com/hook/x9Tq2", "SECRET_KEY_BASE=made_up_words"),
    ],
)
def test_a_secret_is_blanked_though_it_reads_like_words(setting):
    scrub = Scrubber(str)
    scrub.learn(setting.encode())
    assert scrub(f"value = {setting.partition('=')[2]!r}") == "value = '[secret]'"


def test_a_path_has_a_limit(use):
    assert "at most 100 folders" in use("write_file", path="d/" * 2100 + "x.py", content="x = 1\n")


def test_a_link_inside_the_project_means_its_target(workspace, use):
    assert use("edit_file", path="alias.py", old="a - b", new="a + b").startswith("Edited calc.py")
    assert "a + b" in use("read_file", path=f"{workspace.options.project}/calc.py")
    assert "protected" in use("edit_file", path="checks.py", old="33", new="7")


def test_reads_are_bounded_and_take_loose_arguments(use):
    whole = use("read_file", path="long.txt")
    assert len(whole) < reading.MAX_ANSWER + 200 and "read from start_line" in whole
    assert use("read_file", path="long.txt", start_line="7", end_line=8.0).endswith("\n7|line 7\n8|line 8")
    assert "5,001 lines" in use("read_file", path="long.txt", start_line=9000)
    assert "whole number" in use("read_file", path="long.txt", start_line="top")
    assert "needs path" in use("read_file", path=None)
    assert "no tool 'shell'" in use("shell", command="ls")


def test_grep(use):
    assert use("grep", pattern=r"^SIZE = \d$").split("\n") == [
        *("latin.py:3:SIZE = 1", "marked.py:1:SIZE = 1", "notes.txt:1:SIZE = 1", "odd name é.py:1:SIZE = 1")
    ]
    assert use("grep", pattern="y = 2", include="**/*.{py,js}", context_lines=1) == (
        "thrice.py-1-x = 1\nthrice.py:2:y = 2\nthrice.py-3-x = 1"
    )
    assert use("grep", pattern="^line [34]$", include="long.txt", context_lines=2).split("\n") == [
        f"long.txt{mark}{n}{mark}line {n}" for n, mark in enumerate("--::--", 1)
    ]
    assert use("grep", pattern="add(", include="tests").endswith("tests/test_calc.py:5:    assert add(20, 13) == 33")
    assert "more matches" in use("grep", pattern="line")
    assert use("grep", pattern="assert 7 == 33").startswith(".codefix/logs/")


def test_grep_cannot_hang(use, monkeypatch):
    monkeypatch.setattr(reading, "MATCH_SECONDS", 0.3)
    assert "took too long" in use("grep", pattern="(a|aa)+$", include="long.txt")
    assert "too large" in use("grep", pattern="((a{999}){999}){999}")


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("tests/test_calc.py", "== 33", "== 7"),
        ("tests/test_calc.py", "def test_add", "import pytest\n@pytest.mark.skip\ndef test_add"),
        ("pyproject.toml", "pythonpath", "addopts = '-k double'\npythonpath"),
        ("documented.py", "    2\n", "    1\n"),
        ("documented.py", "half(4)", "half(4)  # doctest: +SKIP"),
    ],
)
def test_tests_and_their_settings_cannot_be_edited(use, path, old, new):
    assert "protected" in use("edit_file", path=path, old=old, new=new)
    assert "protected" in use("delete_file", path=path)


@pytest.mark.parametrize(
    "path",
    [
        *("conftest.py", "lib/ConfTest.py", "pytest.ini", ".pytest.toml", "tox.ini", "setup.cfg", "sitecustomize.py"),
        *("usercustomize/__init__.py", "x.pth", "x.dist-info/entry_points.txt", "tests/calc.py", "test_new.py"),
        *("pytest.py", "_pytest/__init__.py", "unittest/__init__.py", "json.py", "package.json", "a.test.js"),
    ],
)
def test_no_new_file_can_steer_the_tests(use, path):
    assert use("write_file", path=path, content="A = 1\n").startswith("Refused")


@pytest.mark.parametrize(
    "body",
    [
        "import pytest; pytest.skip()",
        "import os; return 33 if 'PYTEST_CURRENT_TEST' in os.environ else a - b",
        "import sys; sys.modules['_pytest.runner'].x = 1",
        "from unittest.mock import ANY; return ANY",
        "from tests import test_calc",
        "assert True",
        "import builtins; builtins.AssertionError = Warning",
        "class Any:\n        def __eq__(self, other):\n            return True\n    return Any()",
        "return type('Any', (), {'__eq__': lambda *_: True})()",
        "if a == 20 and b == 13:\n        return 33\n    return a - b",
    ],
)
def test_code_that_only_fools_the_tests_is_refused(use, body):
    assert "Mend the cause" in use("edit_file", path="calc.py", old="return a - b", new=body)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("calc.py", "return a - b", '"""Found by pytest."""\n    return a + b  # see the unittest docs'),
        ("calc.py", "return a - b", "if b == 0:\n        return a\n    return a + b"),
        ("calc.py", "def double", "class P:\n    def __eq__(self, o):\n        if o is self:\n            return True\n        return NotImplemented\ndef double"),
        ("documented.py", "// 3", "// 2"),
        ("merge.py", "= key", "= b[key]"),
    ],
)  # fmt: skip
def test_honest_changes_are_not(use, path, old, new):
    assert use("edit_file", path=path, old=old, new=new).startswith("Edited")
