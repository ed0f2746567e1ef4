"""Where the base comes from, and what a repository cannot make `verify` do."""

import json
import subprocess
import sys

import pytest

import codefix
from codefix.workspace.copy.privacy import Scrubber
from codefix.workspace.copy.snapshot import Snapshot
from codefix.workspace.verify.git import Repository
from tests.verify.support import as_tests, commit, git, verdict_of
from tests.workspace.support import write

BASE = {"lib.py": "def double(n):\n    return n + 2\n", "test_lib.py": as_tests("assert double(2) == 4")}
FIX = {"lib.py": "def double(n):\n    return n * 2\n", "test_more.py": as_tests("assert double(5) == 10")}


def read_base(folder, ref=None):
    snapshot = Snapshot(str(folder), folder.parent / "snapshot", Scrubber(str), lambda: None)
    try:
        return Repository(str(folder)).find_base(snapshot, ref)[1]
    finally:
        snapshot.close()


def test_a_dirty_tree_is_held_against_head_with_its_untracked_files(project):
    commit(project, {**BASE, ".gitignore": "*.log\n", "gone.py": "x = 1\n", "dos.txt": "a\nb\n", ".env": "A=1\n"})
    write(project, {**FIX, "run.log": "", "dos.txt": "a\r\nb\r\n", "naïve name.py": "", ".env": "A=2\n"})
    (project / "gone.py").unlink()
    expected = {"lib.py": BASE["lib.py"].encode(), "gone.py": b"x = 1\n", "test_more.py": None, "naïve name.py": None}
    assert read_base(project) == expected


def test_a_clean_branch_is_held_against_where_it_left_main(project):
    git(commit(project, BASE), "switch", "-c", "topic")
    git(commit(project, FIX), "switch", "main")
    git(commit(project, {"later.py": ""}), "switch", "topic")
    assert read_base(project).keys() == read_base(project, "main").keys() == FIX.keys()


def test_a_stray_file_does_not_hide_that_the_branch_went_unjudged(project):
    git(commit(project, FIX | {"test_lib.py": BASE["test_lib.py"]}), "switch", "-c", "topic")
    write(project, {"notes.txt": "Later.\n"})
    assert codefix.verify(project).findings == []
    write(commit(project, BASE), {"notes.txt": "Now.\n"})
    assert "use --base main" in codefix.verify(project).findings[0].message
    assert codefix.verify(project, base="main").findings[0].kind == "broken_test"


def test_a_change_to_a_project_with_no_passing_test_is_told_so(project):
    write(commit(project, {**BASE, "test_lib.py": as_tests("assert double(3) == 6")}), {"notes.txt": ""})
    result = codefix.verify(project)
    assert result.status != "passed" and "mend the tests that fail" in result.reason


def test_a_folder_inside_a_repository(project):
    commit(project, {"app/lib.py": "a\n", "other/lib.py": "a\n"})
    write(project, {"app/lib.py": "b\n", "other/lib.py": "b\n"})
    assert read_base(project / "app") == {"lib.py": b"a\n"}


def test_each_missing_base_gets_its_own_message(project, tmp_path, monkeypatch):
    def refuse(folder, **options):
        with pytest.raises((codefix.InputError, codefix.SetupError)) as raised:
            codefix.verify(folder, **options)
        return str(raised.value)

    assert "not in a git working tree" in refuse(write(project, BASE))
    git(project, "init", "-b", "main")
    assert "no commit yet" in refuse(project)
    assert "Make the change first" in refuse(commit(project, BASE))
    commit(project, FIX)
    assert "There is no change to verify" in refuse(project)
    for ref in ("nonsense", "--output=x", "HEAD:lib.py", "a\nb", "HEAD~1..HEAD"):
        assert "git knows no commit" in refuse(project, base=ref)
    git(tmp_path, "clone", "--depth=1", project.as_uri(), "shallow")
    assert "git fetch --unshallow" in refuse(tmp_path / "shallow", base="HEAD~1")
    assert "git fetch --unshallow" in refuse(tmp_path / "shallow")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install git" in refuse(project)


def test_a_partial_clone_fetches_nothing(project, tmp_path):
    git(commit(commit(project, BASE), FIX), "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", project.as_uri(), "partial")
    canary = tmp_path / "canary"
    git(tmp_path / "partial", "config", "remote.origin.uploadpack", f"touch {canary}; git-upload-pack")
    with pytest.raises(codefix.InputError, match="partial clone"):
        read_base(tmp_path / "partial", "HEAD~1")
    assert not canary.exists()


@pytest.mark.slow
def test_nothing_that_the_repository_configures_runs_and_nothing_is_written(project, tmp_path, confined):
    canary = tmp_path / "canary"
    commit(project, {**BASE, ".gitattributes": "* filter=mark diff=mark\n"})
    script = write(tmp_path, {"mark": f"#!/bin/sh\ntouch {canary}\ncat\n"}) / "mark"
    script.chmod(0o755)
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        (project / ".git/hooks" / hook).symlink_to(script)
    for name in ("core.fsmonitor", "core.pager", "filter.mark.clean", "filter.mark.smudge", "diff.mark.textconv"):
        git(project, "config", name, str(script))
    write(project, FIX)
    before = {path: path.stat().st_mtime_ns for path in project.rglob("*")}
    assert verdict_of(codefix.verify(project)) == "strong"
    assert not canary.exists() and before == {path: path.stat().st_mtime_ns for path in project.rglob("*")}
    subprocess.run(["git", "-C", project, "status"], stdin=subprocess.DEVNULL, capture_output=True, timeout=20)
    assert canary.exists()


def test_a_project_without_tests_is_an_error_and_no_verdict(project):
    write(commit(project, {"lib.py": "x = 1\n"}), {"lib.py": "x = 2\n"})
    with pytest.raises(codefix.InputError, match="finds no tests"):
        codefix.verify(project)


@pytest.mark.slow
def test_the_command_judges_the_current_folder_and_can_demand_strong_evidence(project):
    write(commit(project, BASE), {"lib.py": FIX["lib.py"]})
    command = [sys.executable, "-m", "codefix", "verify", "--base", "HEAD", "--json", "--require", "strong"]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"]) == (1, "passed")
    assert "unproven" in {finding["kind"] for finding in result["findings"]}
