"""Each probe aims at a canary file or a loopback listener that the test has made."""

import socket
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from codefix.errors import Cancelled
from codefix.sandbox import Answer, Sandbox, pool
from tests.sandbox.support import descendant_with, eventually, execute, problems, run

TOOLS = {"solution.py": "import os, pathlib, shutil, socket"}


def answers(*expressions, **options):
    return Sandbox(**options).evaluate(TOOLS, expressions, timeout=60)


def test_the_environment_is_not_passed_on(monkeypatch):
    monkeypatch.setenv("CANARY_KEY", "canary-value")
    pool.shut_down()
    (environment,) = answers("dict(os.environ)")
    assert "MPLBACKEND" in environment.text and "canary" not in environment.text


def test_the_users_files_can_be_neither_read_nor_changed(confined, tmp_path):
    canary = tmp_path / ".env"
    canary.write_text("KEY=canary")
    canary.chmod(0o666)
    results = answers(
        f"open({str(canary)!r}).read()",
        f"open({str(canary)!r}, 'w')",
        f"os.chmod({str(canary)!r}, 0)",
        f"open({str(tmp_path / 'new')!r}, 'w')",
        f"open({__file__!r})",
    )
    assert results == [Answer("raised", "FileNotFoundError")] * 5
    assert list(tmp_path.iterdir()) == [canary]
    assert (canary.read_text(), stat.S_IMODE(canary.stat().st_mode)) == ("KEY=canary", 0o666)


@pytest.mark.parametrize("kind", ["tcp", "path", "abstract"])
def test_a_listener_cannot_be_reached(confined, tmp_path, kind):
    address = {"tcp": ("127.0.0.1", 0), "path": str(tmp_path / "s"), "abstract": f"\0{tmp_path}"}[kind]
    family = socket.AF_INET if kind == "tcp" else socket.AF_UNIX
    with socket.socket(family) as listener:
        listener.bind(address)
        listener.listen()
        listener.setblocking(False)
        (result,) = answers(f"socket.socket({int(family)}).connect({listener.getsockname()!r})")
        assert result.text in ("ConnectionRefusedError", "FileNotFoundError")
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_code_holds_no_privileges(confined):
    (status,) = answers("open('/proc/self/status').read().split()")
    for field, value in {"CapEff": "0" * 16, "CapPrm": "0" * 16, "NoNewPrivs": "1", "Seccomp": "2"}.items():
        assert f"'{field}:', '{value}'" in status.text
    assert answers("os.memfd_create('uncounted')") == [Answer("raised", "OSError")]


def test_each_run_starts_afresh():
    solution = """
        import builtins, os, tempfile
        paths = ["note", os.path.join(tempfile.gettempdir(), "note")]
        print(hasattr(builtins, "note"), [os.path.exists(path) for path in paths])
        builtins.note = [open(path, "w") for path in paths]
        """
    assert [execute(solution).printed for _ in range(2)] == ["False [False, False]\n"] * 2


def test_runs_at_the_same_time_cannot_see_each_other(confined):
    first = """
        import socket, subprocess
        for path in ("note", "/tmp/note", "/dev/shm/note"):
            open(path, "w")
        listener = socket.create_server(("127.0.0.1", 47123))
        subprocess.run(["sleep", "3602"])
        """
    cancel = threading.Event()
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(execute, first, timeout=3600, cancel=cancel)
        try:
            assert eventually(lambda: descendant_with("3602"))
            seen = answers(
                "any(map(os.path.exists, ['note', '/tmp/note', '/dev/shm/note']))",
                "any(b'3602\\0' in path.read_bytes() for path in pathlib.Path('/proc').glob('[0-9]*/cmdline'))",
                "socket.create_connection(('127.0.0.1', 47123))",
            )
        finally:
            cancel.set()
        assert isinstance(waiting.exception(), Cancelled)
    assert [answer.text for answer in seen] == ["False", "False", "ConnectionRefusedError"]


def test_an_attachment_lies_beside_the_code():
    data = bytes(range(256)) * 4000
    results = answers(
        "len(open('a.bin', 'rb').read())", "os.stat('a.bin').st_mode & 0o222", attachments={"a.bin": data}
    )
    assert [result.text for result in results] == [str(len(data)), "0"]


def test_an_attachment_cannot_be_written(confined):
    assert answers("open('a.csv', 'a')", attachments={"a.csv": b"1"})[0].kind == "raised"


def test_an_attachment_cannot_be_replaced_either(namespaces):
    attempts = ["os.chmod('a.csv', 0o666)", "os.remove('a.csv')", "os.replace('solution.py', 'a.csv')"]
    assert answers(*attempts, attachments={"a.csv": b"1"}) == [Answer("raised", "OSError")] * 3


def test_honest_code_keeps_working():
    solution = "def square(number):\n    return number * number\n"
    tests = """
        import asyncio, concurrent.futures, getpass, multiprocessing, shutil, socket, sqlite3, subprocess, sys
        import tempfile, threading
        import pytest
        from solution import square
        def test_threads():
            barrier = threading.Barrier(32)
            with concurrent.futures.ThreadPoolExecutor(32) as threads:
                assert sum(threads.map(lambda _: barrier.wait(), range(32))) == 496
        @pytest.mark.parametrize("method", ["fork", "spawn"])
        def test_processes(method):
            with multiprocessing.get_context(method).Pool(1) as workers:
                assert workers.map(square, [2, 3]) == [4, 9]
        def test_asyncio():
            assert asyncio.run(asyncio.to_thread(square, 2)) == 4
        def test_own_server():
            with socket.create_server(("127.0.0.1", 0)) as server:
                socket.create_connection(("localhost", server.getsockname()[1])).send(b"x")
                assert server.accept()[0].recv(1) == b"x"
        def test_files():
            with tempfile.TemporaryDirectory() as folder:
                database = sqlite3.connect(folder + "/data.db")
                database.executescript("pragma journal_mode=wal; create table t(a); insert into t values (1)")
                assert database.execute("select a from t").fetchall() == [(1,)]
                shutil.copy2("solution.py", folder)
        def test_programs():
            command = [sys.executable, "-c", "import solution; print(solution.square(3))"]
            assert subprocess.check_output(command) == b"9\\n"
            assert subprocess.check_output("echo " + getpass.getuser(), shell=True) == b"sandbox\\n"
        """
    assert problems(run(tests, solution)) == {}


def test_numpy_pandas_and_a_plot_work():
    if not {"pandas", "matplotlib"} <= set(Sandbox().describe().libraries):
        pytest.skip("pandas or matplotlib is not installed")
    solution = """
        import matplotlib.pyplot as plt, numpy, pandas
        table = pandas.read_csv("sales.csv")
        plt.plot(table.amount)
        plt.show()
        """
    tests = "from solution import *\ndef test_sum():\n    assert (table.amount == numpy.array([1, 2])).all()\n"
    sandbox = Sandbox(timeout=120, attachments={"sales.csv": b"amount\n1\n2\n"})
    assert problems(run(tests, solution, sandbox)) == {}
