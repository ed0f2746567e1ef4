"""Reads the base of a change from git.

Only plumbing that lists and reads is used, and files are compared here. So no hook, filter, monitor or transport that
the repository configures is ever started.
"""

import hashlib
import os
import shutil
import subprocess

from codefix.errors import InputError, SetupError
from codefix.text import printable, shorten
from codefix.workspace.copy.files import Edits
from codefix.workspace.copy.privacy import is_private
from codefix.workspace.copy.snapshot import Snapshot
from codefix.workspace.protection import is_code

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop")
_DEEPEN = "Fetch more history with `git fetch --unshallow`, or with `fetch-depth: 0` in a GitHub workflow."


class Repository:
    """The repository around a project's folder. Paths are relative to that folder."""

    def __init__(self, project: str) -> None:
        self._project = project
        if not (program := shutil.which("git")):
            raise SetupError("`verify` reads the base from git, which is not installed. Install git.")
        self._program = program
        found = self._run("rev-parse", "--is-inside-work-tree")
        if found.stdout.strip() != b"true":
            said = found.stderr.decode(errors="replace").strip()
            if said and "not a git repository" not in said:
                raise InputError(f"git cannot read {project}: {shorten(said, 400)}")
            raise InputError(
                f"{project} is not in a git working tree, so there is no base to compare it with. Commit the code as "
                "it was before the change, or use `codefix check` for one file."
            )
        if not self._find_commit("HEAD"):
            raise InputError(
                "This repository has no commit yet, so there is no base. Commit the code as it was before."
            )

    def resolve(self, ref: str) -> str:
        if commit := self._find_commit(ref):
            return commit
        advice = f"This clone is shallow. {_DEEPEN}" if self._is_shallow() else "Check the name, or fetch it first."
        raise InputError(f"git knows no commit {shorten(printable(ref), 100)!r}. {advice}")

    def find_base(self, snapshot: Snapshot, ref: str | None) -> tuple[str, Edits]:
        """The base's name for a person, and the edits that turn the working tree back into it."""
        name = ref or "HEAD"
        commit = self.resolve(name)
        # What a branch has gained since HEAD left it is no part of the change.
        if (fork := self._find_fork(commit)) not in ("", commit):
            name, commit = f"its merge base with {name}", fork
        edits = self._read_edits(snapshot, commit)
        if not edits and not ref and (branch := self._find_default_branch()):
            if not (fork := self._find_fork(branch)):
                advice = f"This clone is shallow. {_DEEPEN}" if self._is_shallow() else "Name the base with --base."
                raise InputError(f"git finds no commit that HEAD and {branch} share. {advice}")
            name, edits = f"its merge base with {branch}", self._read_edits(snapshot, fork)
        if not edits:
            has_parent = self._find_commit("HEAD~1") or self._is_shallow()
            advice = "To judge the last commit, use --base HEAD~1." if has_parent else "Make the change first."
            if self._is_shallow():
                advice += f" This clone is shallow, and may lack the base. {_DEEPEN}"
            raise InputError(f"There is no change to verify: the working tree is the same as {name}. {advice}")
        return name, edits

    def find_branch_behind(self) -> str | None:
        """The default branch, if HEAD has commits that it lacks."""
        branch = self._find_default_branch()
        return branch if branch and self._find_fork(branch) not in ("", self._find_commit("HEAD")) else None

    def _find_default_branch(self) -> str | None:
        return next(filter(self._find_commit, _DEFAULT_BRANCHES), None)

    def _find_fork(self, ref: str) -> str:
        return self._run("merge-base", "HEAD", ref).stdout.decode().strip()

    def _read_edits(self, snapshot: Snapshot, commit: str) -> Edits:
        blobs = {}
        for row in self._list("ls-tree", "-rz", commit):
            facts, _, path = row.partition("\t")
            if facts.startswith("100"):  # neither a link nor a submodule
                blobs[path] = facts.split()[2]
        # An S marks a file that a sparse checkout leaves out.
        listed = {
            row[2:]: row[0] for row in self._list("ls-files", "-zt", "--cached", "--others", "--exclude-standard")
        }
        differing = [path for path, blob in blobs.items() if listed.get(path) != "S" and _differs(snapshot, path, blob)]
        # What a filter such as Git LFS stores is not the file. Only the filter could give that.
        rows = self._list("check-attr", "-z", "--stdin", "filter", given="\0".join(differing))
        filtered = {
            path for path, name in zip(rows[::3], rows[2::3], strict=True) if name not in ("unspecified", "unset")
        }
        wanted = [path for path in differing if path not in filtered or is_code(path)]
        added: Edits = {path: None for path in listed if path in snapshot.files and path not in blobs}
        return added | dict(zip(wanted, self._read_blobs([blobs[path] for path in wanted]), strict=True))

    def _read_blobs(self, blobs: list[str]) -> list[bytes]:
        output = self._run("cat-file", "--batch", given="".join(f"{blob}\n" for blob in blobs)).stdout
        found, start = [], 0
        for _ in blobs:
            end = output.find(b"\n", start)
            header = output[start:end].split()
            if len(header) != 3:
                raise InputError("This partial clone lacks files of the base. Run `git diff BASE` once to fetch them.")
            start = end + 2 + int(header[2])
            found.append(output[end + 1 : start - 1])
        return found

    def _find_commit(self, ref: str) -> str:
        if not ref.isprintable() or ref.startswith("-"):
            return ""
        found = self._run("rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}")
        commit = found.stdout.decode().strip()
        return commit if found.returncode == 0 and commit.isalnum() else ""

    def _is_shallow(self) -> bool:
        return self._run("rev-parse", "--is-shallow-repository").stdout.strip() == b"true"

    def _list(self, *arguments: str, given: str = "") -> list[str]:
        done = self._run(*arguments, given=given)
        if done.returncode:
            raise InputError(f"git cannot read {self._project}: {shorten(done.stderr.decode(errors='replace'), 400)}")
        return os.fsdecode(done.stdout).split("\0")[:-1]

    def _run(self, *arguments: str, given: str = "") -> subprocess.CompletedProcess[bytes]:
        # Inside a hook, git's own variables would lead to another folder or index.
        environment = {n: v for n, v in os.environ.items() if not n.startswith("GIT_") or n.startswith("GIT_CONFIG")}
        environment |= {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
        command = [self._program, "-C", self._project, "-c", "core.fsmonitor=", "--no-pager", *arguments]
        return subprocess.run(command, input=os.fsencode(given), capture_output=True, env=environment, check=False)


def _differs(snapshot: Snapshot, path: str, blob: str) -> bool:
    if path not in snapshot.files:
        # One that is there, and not in the copy, is private or among the installed packages.
        is_borrowed = any(path.startswith(f"{folder}/") for folder in snapshot.borrowed)
        is_there = os.path.lexists(os.path.join(snapshot.project, path))
        is_blocked = any(path[:cut] in snapshot.files or path[:cut] in snapshot.links for cut in _find_slashes(path))
        return not (is_there or is_borrowed or is_blocked or is_private(path))
    content = snapshot.read(path)
    # A checkout may have turned the line ends into CRLF.
    forms = (content, content.replace(b"\r\n", b"\n")) if b"\r\n" in content else (content,)
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    return all(hashlib.new(algorithm, b"blob %d\0%s" % (len(each), each)).hexdigest() != blob for each in forms)


def _find_slashes(path: str) -> list[int]:
    return [index for index, letter in enumerate(path) if letter == "/"]
