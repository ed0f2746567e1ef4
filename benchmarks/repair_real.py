"""Plants bugs in real projects, and repairs them with a scripted model through `codefix.repair`.

python -m benchmarks.repair_real FOLDER

FOLDER holds the unpacked source distributions named in `BUGS`, each with a `.venv` that has pytest and the project,
installed editable. The bugs are planted in place, and taken out again.
"""

import argparse
import hashlib
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import codefix
from codefix.results import Result
from tests.model_server import ModelServer, call

#: For each project: a file, its right text, and the wrong text that is planted.
BUGS = {
    "click-8.5.1": [
        ("src/click/types.py", "operator.le if self.min_open else", "operator.lt if self.min_open else"),
        ("src/click/formatting.py", "max(widths.get(idx, 0), term_len(col))", "max(0, term_len(col))"),
    ],
    "boltons-26.2.0": [
        ("boltons/mathutils.py", "return min(max(x, lower), upper)", "return max(max(x, lower), upper)"),
        ("boltons/dictutils.py", "return super().__getitem__(k)[-1]", "return super().__getitem__(k)[0]"),
    ],
    "toolz-1.2.0": [
        ("toolz/itertoolz.py", "next(itertools.islice(seq, n, None))", "next(itertools.islice(seq, n + 1, None))"),
        ("toolz/dicttoolz.py", "if predicate(v):", "if not predicate(v):"),
    ],
}


def script_for(bugs: list[tuple[str, str, str]]) -> list:
    """Mends one bug an attempt, so every attempt but the last comes back with failures."""
    steps = []
    for file, right, wrong in bugs:
        steps += [call("grep", pattern=wrong.partition("(")[0]), call("read_file", path=file, end_line=80)]
        steps += [call("edit_file", path=file, old=wrong, new=right), call("submit_fix", summary=f"Mend {file}.")]
    return steps


def timed_repair(project: Path, steps: list, **options) -> tuple[Result, float]:
    with ModelServer({"repair": steps}) as server:
        os.environ.update(server.env())
        started = time.perf_counter()
        result = codefix.repair(project, **options)
        return result, time.perf_counter() - started


def warm_up() -> float:
    """The first repair in a process imports the model's SDK and LangGraph."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.txt").write_text("a")
        steps = [call("write_file", path="b.txt", content="b"), call("submit_fix", summary="Add it.")]
        return timed_repair(Path(folder), steps, test="test -f b.txt")[1]


def fingerprint(project: Path) -> dict[Path, bytes]:
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in project.rglob("*") if path.is_file()}


def pytest_in(project: Path, *arguments: str) -> tuple[int, float]:
    """As its maintainer runs it: no sandbox, and with bytecode kept from run to run."""
    environment = {name: value for name, value in os.environ.items() if name in ("PATH", "HOME", "LANG")}
    started = time.perf_counter()
    command = [str(project / ".venv/bin/python"), "-m", "pytest", *arguments]
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, stdin=subprocess.DEVNULL)
    return done.returncode, time.perf_counter() - started


def replace(project: Path, file: str, old: str, new: str) -> None:
    content = (project / file).read_bytes()
    assert content.count(old.encode()) == 1, f"{file} should have {old!r} once"
    (project / file).write_bytes(content.replace(old.encode(), new.encode()))


def measure(project: Path, bugs: list[tuple[str, str, str]]) -> tuple[Result, float, float]:
    """The result, its time, and the time of the same test runs without CodeFix."""
    originals = {file: (project / file).read_bytes() for file, _, _ in bugs}
    try:
        for file, right, wrong in bugs:
            replace(project, file, right, wrong)
        runs = [pytest_in(project), pytest_in(project, "--last-failed")]
        before = fingerprint(project)
        result, seconds = timed_repair(project, script_for(bugs))
        assert (result.status, result.attempts) == ("passed", len(bugs)), result.reason
        assert fingerprint(project) == before, "the original was changed"
        for file, right, wrong in bugs[:-1]:
            replace(project, file, wrong, right)
            runs.append(pytest_in(project))
        for file, right, wrong in bugs[:-1]:
            replace(project, file, right, wrong)
        assert all(status == 1 for status, _ in runs), "a planted bug fails no test"
        subprocess.run(["git", "apply"], cwd=project, input=result.diff.encode(), check=True)
        runs.append(pytest_in(project))
        assert runs[-1][0] == 0, "the suite is not green after the diff"
        return result, seconds, sum(taken for _, taken in runs)
    finally:
        for file, content in originals.items():
            (project / file).write_bytes(content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=BUGS, action="append")
    arguments = parser.parse_args()
    names = arguments.only or list(BUGS)
    for name in names:
        if not (arguments.folder / name / ".venv").is_dir():
            parser.error(f"{arguments.folder / name} has no .venv. docs/repair.md says how to set the projects up.")
    with tempfile.TemporaryDirectory() as home:
        os.environ["CODEFIX_HOME"] = home
        print(f"The first repair in a process, of one file: {warm_up():.1f} s\n")
        print("| Project | Tests | Evidence | Its test runs alone | The whole repair | Added | In each round |")
        print("|---|---|---|---|---|---|---|")
        for name in names:
            project = (arguments.folder / name).resolve()
            assert pytest_in(project)[0] == 0, f"{name} is not green to begin with"
            results, whole, alone = zip(*(measure(project, BUGS[name]) for _ in range(arguments.rounds)), strict=True)
            each = [ours - plain for ours, plain in zip(whole, alone, strict=True)]
            added = median(each)
            print(
                f"| {name} | {len(results[0].tests):,} | {results[0].evidence.strength} | {median(alone):.1f} s "
                f"| {median(whole):.1f} s | {added:+.1f} s ({added / median(alone):+.0%}) "
                f"| {', '.join(f'{seconds:+.1f}' for seconds in each)} |"
            )
        print(f"\nLoad over the last five minutes: {os.getloadavg()[1]:.1f}, on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
