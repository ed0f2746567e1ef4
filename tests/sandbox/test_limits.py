import threading

import pytest

from codefix.errors import Cancelled
from codefix.sandbox import Answer, Sandbox
from codefix.sandbox.inside import limits
from tests.sandbox.support import descendant_with, eventually, execute, is_alive, outcomes, run

# Long enough for a trivial step on a loaded machine.
SHORT = 1.5


def test_a_hang_or_a_crash_hides_no_other_test():
    solution = """
        import ctypes, itertools
        def loop():
            print("row 7 reached", end="")
            while True: pass
        def swallow():
            while True:
                try: loop()
                except BaseException: pass
        def recover():
            try: loop()
            except BaseException: return 1
        def in_c():
            print("entering C")
            sum(itertools.repeat(1))
        def crash(): ctypes.string_at(0)
        def fine(): pass
        """
    names = ["loop", "swallow", "recover", "in_c", "crash", "fine"]
    tests = "import solution\n" + "".join(f"def test_{name}(): solution.{name}()\n" for name in names)
    suite = run(tests, solution, timeout=SHORT)
    assert list(outcomes(suite).values()) == [*["timeout"] * 4, "failed", "passed"]
    loop, swallow, _, in_c, crash, _ = suite.tests
    assert (loop.printed, in_c.printed) == ("row 7 reached", "entering C\n")
    assert [frame.function for frame in loop.failure.frames] == ["test_loop", "loop"]
    assert swallow.failure.frames[-1].function == "loop"
    assert "SIGSEGV" in crash.failure.message


def test_a_hang_on_import_keeps_what_was_printed():
    result = execute("print('row 7 reached')\nwhile True: pass", timeout=SHORT)
    assert (result.failure.error, result.printed) == ("Timeout", "row 7 reached\n")


def test_evaluate_gives_up_after_three_timeouts():
    files = {"solution.py": "def spin():\n    while True: pass"}
    answers = Sandbox().evaluate(files, ["spin()"] * 3 + ["1"], timeout=0.1)
    assert answers == [Answer("timeout", "")] * 4


def test_the_whole_run_has_a_cap(monkeypatch):
    assert limits.whole_run_seconds(60) > 60
    monkeypatch.setattr(limits, "whole_run_seconds", lambda timeout: SHORT)
    suite = run("import time\ndef test_a(): time.sleep(50)\ndef test_b(): pass\n")
    failures = [test.failure for test in suite.tests] + list(suite.broken_files.values())
    assert {failure.message for failure in failures} == {"The run as a whole reached its limit of 1.5 s."}


def test_input_meets_the_end_of_the_file():
    assert execute("input()").failure.error == "EOFError"


def test_a_child_or_a_thread_that_holds_the_output_does_not_hold_the_run():
    solution = """
        import subprocess, threading, time
        subprocess.Popen(["sleep", "3600"])
        threading.Thread(target=time.sleep, args=(3600,)).start()
        """
    assert execute(solution).failure is None


def test_a_flood_of_lines_keeps_the_assertion_and_the_middle():
    tests = """
        def test_noisy():
            for number in range(200_000):
                print("the one that matters" if number == 100_000 else f"line {number}")
            assert 1 + 1 == 3
        """
    suite = run(tests)
    (test,) = suite.tests
    assert (test.failure.message, test.failure.frames[0].line) == ("assert (1 + 1) == 3", 5)
    assert len(test.printed) < 5000 and test.printed.endswith("line 199999\n")
    assert "the one that matters" in suite.log


def test_output_is_capped():
    result = execute("print('start' + 'x' * 20_000_000 + 'end')")
    assert result.failure is None
    assert len(result.log) < limits.OUTPUT + 100
    assert result.log.startswith("start") and result.log.endswith("end\n")


def test_the_memory_of_a_process_is_capped():
    assert execute(f"bytearray({limits.PROCESS_MEMORY})").failure.error == "MemoryError"


def test_the_memory_of_a_whole_run_is_capped():
    solution = """
        import os, time
        for _ in range(4):
            if os.fork() == 0:
                block = b"x" * 400 * 1024 * 1024
                break
        time.sleep(3600)
        """
    assert execute(solution).failure.message == limits.too_much_memory()


STARTS_THREADS = f"""
    import threading, time
    threading.stack_size(65536)
    for _ in range({limits.TASKS * 2}):
        threading.Thread(target=time.sleep, args=(3600,)).start()
    time.sleep(3600)
    """


def test_processes_and_threads_are_capped():
    assert execute(STARTS_THREADS).failure.message in ("can't start new thread", limits.too_many_tasks())


def test_the_kernel_holds_that_cap_even_for_root(namespaces):
    assert execute(STARTS_THREADS).failure.message == "can't start new thread"
    starts_processes = f"import subprocess\nkept = [subprocess.Popen(['sleep', '99']) for _ in range({limits.TASKS})]"
    assert execute(starts_processes).failure.error == "BlockingIOError"


def test_disk_is_capped():
    solution = f"""
        import time
        for number in range({limits.DISK // limits.MB + 20}):
            with open(f"part{{number}}", "wb") as file:
                file.write(bytes({limits.MB}))
        time.sleep(3600)
        """
    assert execute(solution).failure.message in ("[Errno 28] No space left on device", limits.too_much_disk())


def test_cancel_ends_the_run_and_a_detached_child():
    cancel, found = threading.Event(), []

    def cancel_once_running():
        found.append(eventually(lambda: descendant_with("3601")))
        cancel.set()

    threading.Thread(target=cancel_once_running).start()
    solution = "import subprocess\nsubprocess.Popen(['sleep', '3601'], start_new_session=True).wait()"
    with pytest.raises(Cancelled):
        execute(solution, timeout=3600, cancel=cancel)
    assert found[0] and eventually(lambda: not is_alive(found[0]))
    with pytest.raises(Cancelled):
        Sandbox(cancel=cancel).describe()
