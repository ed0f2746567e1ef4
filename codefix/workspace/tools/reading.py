"""read_file, grep and ls_files, over the project's files and the test logs. Every answer is short."""

import difflib
import fnmatch
import posixpath
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, pairwise

import regex

from codefix.text import counted, plain, shorten
from codefix.workspace.copy.files import Files, Refused
from codefix.workspace.tools.logs import FOLDER, Logs

MAX_ANSWER = 8000
#: For a whole search, and for one match. A pattern that backtracks without end meets the second.
GREP_SECONDS, MATCH_SECONDS = 60.0, 2.0
_MAX_LINE = 400
_MAX_MATCHES = 50
_MAX_ENTRIES = 200


def numbered(lines: list[str], start: int, stop: int) -> str:
    return "\n".join(f"{number}|{shorten(line, _MAX_LINE)}" for number, line in enumerate(lines[start:stop], start + 1))


def missing(path: str, paths: list[str]) -> Refused:
    name = posixpath.basename(path)
    like = [each for each in paths if posixpath.basename(each) == name][:3]
    like = like or difflib.get_close_matches(path[:200], paths[:5000], 3)
    return Refused(f"There is no {shorten(path, 200)}." + (f" Did you mean {' or '.join(like)}?" if like else ""))


class Viewer:
    def __init__(self, files: Files, logs: Logs, scrub: Callable[[str], str]) -> None:
        self._files, self._logs, self._scrub = files, logs, scrub

    def read_file(self, path: str, start_line: int = 1, end_line: int | None = None) -> str:
        path = self._files.resolve(path)
        if path in self._logs.names:
            text = self._logs.read(path)
        elif self._files.exists(path):
            text = self._scrub(plain(self._files.decoded(path)[0]))
        elif self._files.is_folder(path) or path == FOLDER:
            raise Refused(f"{path or 'The project'} is a folder. Use ls_files.")
        else:
            raise missing(path, self._files.paths() + self._logs.names)
        if not text:
            return f"{path} is empty."
        lines = text.removesuffix("\n").split("\n")
        start, stop = max(start_line, 1) - 1, min(end_line if end_line and end_line > 0 else len(lines), len(lines))
        if start >= stop:
            raise Refused(f"{path} has {counted(len(lines), 'line')}. Give start_line and end_line within them.")
        body = numbered(lines, start, min(stop, start + MAX_ANSWER))
        body = body if len(body) <= MAX_ANSWER else body[:MAX_ANSWER].rpartition("\n")[0]
        end = start + body.count("\n") + 1
        more = f"\nThere is more: read from start_line {end + 1}." if end < stop else ""
        return f"{path}, lines {start + 1}-{end} of {len(lines)}:\n{body}{more}"

    def ls_files(self, path: str = ".") -> str:
        path = self._files.resolve(path)
        prefix = path and path + "/"
        found = [name for name in self._files.paths() + self._logs.names if f"{name}/".startswith(prefix)]
        if not found and not self._files.is_folder(path):
            raise missing(path, sorted(self._files.snapshot.folders))
        if len(found) > _MAX_ENTRIES:
            parts = Counter(prefix + "".join(name.removeprefix(prefix).partition("/")[:2]) for name in found)
            found = [f"{name} ({counted(n, 'file')})" if name.endswith("/") else name for name, n in parts.items()]
        more = f"\nAnd {len(found) - _MAX_ENTRIES:,} more. Find them with grep." if len(found) > _MAX_ENTRIES else ""
        return "\n".join(found[:_MAX_ENTRIES]) + more or f"{path} is empty."

    def grep(self, pattern: str, include: str = "", context_lines: int = 0) -> str:
        finder, note = _compiled(pattern)
        paths = self._included(include)
        blocks: list[str] = []
        size, deadline = 0, time.monotonic() + GREP_SECONDS
        try:
            for path in paths:
                if blocks and not include and path in self._logs.names:
                    break  # It would mostly repeat the lines that were found.
                for block in self._matches(path, finder, max(0, min(context_lines, 10)), deadline):
                    size += len(block)
                    if blocks and (len(blocks) >= _MAX_MATCHES or size > MAX_ANSWER):
                        return "\n".join([*blocks, "There are more matches. Narrow the pattern, or use `include`."])
                    blocks.append(block)
        except TimeoutError:
            return "\n".join([*blocks, "The search took too long. Give a simpler pattern, or use `include`."])
        return note + ("\n".join(blocks) or f"No match in {counted(len(paths), 'file')}.")

    def _included(self, include: str) -> list[str]:
        """The latest log comes last, and the others only when asked for."""
        if include.strip() in ("", ".", "*", "**", "**/*"):
            return self._files.paths() + self._logs.names[-1:]
        choices = re.fullmatch(r"([^{}]*)\{([^{}]*)\}([^{}]*)", include)
        globs = [choices[1] + each + choices[3] for each in choices[2].split(",")] if choices else include.split(",")
        globs = [glob.strip().removeprefix("./").rstrip("/").replace("**/", "*") for glob in globs[:20]]
        shapes = [fnmatch.translate(form) for glob in globs for form in (glob, f"*/{glob}", f"{glob}/*")]
        wanted = re.compile("|".join(shapes))
        return [path for path in self._files.paths() + self._logs.names if wanted.match(path)]

    def _matches(self, path: str, finder: regex.Pattern[str], context: int, deadline: float) -> Iterator[str]:
        def search(text: str, position: int) -> regex.Match[str] | None:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError
            return finder.search(text, position, timeout=min(left, MATCH_SECONDS))

        text = self._logs.read(path) if path in self._logs.names else self._files.text(path)
        if not text or not search(text, 0):
            return
        text = self._scrub(text).removesuffix("\n")
        lines, shown = text.split("\n"), 0

        def find_lines() -> Iterator[int]:
            position = number = 0
            while match := search(text, position):
                number += text.count("\n", position, match.start())
                yield number
                position, number = text.find("\n", match.start()) + 1, number + 1
                if not position:
                    return

        # Where matches lie close together, each line is shown once.
        for number, following in pairwise(chain(find_lines(), [len(lines)])):
            around = range(max(shown, number - context), min(following, number + context + 1))
            marks = ((n, ":" if n == number else "-") for n in around)
            yield "\n".join(f"{path}{mark}{n + 1}{mark}{shorten(lines[n], _MAX_LINE)}" for n, mark in marks)
            shown = around.stop


def _compiled(pattern: str) -> tuple[regex.Pattern[str], str]:
    if not pattern or len(pattern) > 1000:
        raise Refused("Give a pattern of 1 to 1,000 characters.")
    # Compiling has no timeout, and unrolls counted repeats.
    size = 1
    for count in re.findall(r"\{\s*(\d+)", pattern):
        size *= max(int(count), 1)
    if size > 10_000:
        raise Refused("The pattern's counts are too large. Give a simpler one.")
    try:
        return regex.compile(pattern, regex.MULTILINE), ""
    except (regex.error, RecursionError, ValueError, OverflowError, KeyError):
        return regex.compile(
            regex.escape(pattern)
        ), "That is not a regular expression, so it was taken as plain text.\n"
