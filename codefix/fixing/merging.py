"""Lays a model's reply over the user's file, so that only the change in meaning is taken from it."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from codefix.fixing.lines import PYTHON, Dialect, Line, Part, joined, read_lines, read_parts

_ALIKE = 0.5
_MOST_PAIRS = 2500


def merged(original: str, reply: str, earlier: str | None = None, dialect: Dialect = PYTHON) -> str:
    """The reply with the original's comments and layout. What it leaves out comes from the code that it was shown."""
    whole = _with_missing_parts(earlier or original, reply, dialect)
    meaning = dialect.shape_of(whole)
    for key in (lambda code: code.replace("'", '"').removesuffix(dialect.optional_ending), str):
        # Lines are matched by their looks, so the outcome is checked.
        restored = _restored(read_lines(original, dialect), read_lines(whole, dialect), key)
        if dialect.shape_of(restored) == meaning:
            return restored
    return whole


def is_renamed(name: str, new_names: set[str]) -> bool:
    """Whether the fix may have been to correct its spelling."""
    return bool(difflib.get_close_matches(name, new_names, cutoff=0.8))


def _with_missing_parts(original: str, reply: str, dialect: Dialect) -> str:
    """A model often answers with only the function that it changed."""
    old, new = read_parts(original, dialect), read_parts(reply, dialect)
    added = {part.name for part in new if part.name} - {part.name for part in old if part.name}
    declares_only = not any(part.is_action for part in new)
    places = {_identity(part): part for part in new}

    def is_left_out(part: Part) -> bool:
        if part.name:
            return not is_renamed(part.name, added)
        return (part.is_action and declares_only) or dialect.supplies(
            part, "".join(kept.text for kept in [*new, *unseen])
        )

    unseen = [
        part for part in old if _identity(part) not in places and (part.name or (declares_only and part.is_action))
    ]
    parts, place = list(new), 0
    for part in old:
        if twin := places.get(_identity(part)):
            place = next(at for at, other in enumerate(parts) if other is twin) + 1
        elif is_left_out(part):
            parts.insert(place, part)
            place += 1
    if len(parts) == len(new):
        return reply
    # What the reply adds, such as an import or a helper, must stand before the code that runs.
    known = {_identity(part) for part in old}
    early = [part for part in new if _identity(part) not in known and (part.is_import or part.name in added)]
    rest = [part for part in parts if not any(part is other for other in early)]
    first = next((at for at, part in enumerate(rest) if not part.is_import), len(rest))
    return "".join(part.text for part in [*rest[:first], *early, *rest[first:]])


def _identity(part: Part) -> str:
    code = "".join(line.code for line in part.lines)
    return part.name or code.replace("'", '"').replace(part.dialect.optional_ending, "")


@dataclass
class _Row:
    """A line of code, the comments and blank lines above it, and any docstring below it."""

    line: Line
    above: list[Line] = field(default_factory=list)
    below: list[Line] = field(default_factory=list)


def _rows(lines: list[Line]) -> tuple[list[Line], list[_Row], list[Line]]:
    """What stands before the first line of code, the rows, and what stands after the last."""
    head: list[Line] = []
    rows: list[_Row] = []
    notes: list[Line] = []
    for line in lines:
        if line.code:
            rows.append(_Row(line, notes))
            notes = []
            continue
        notes.append(line)
        # A shebang or a coding line must stay on top, and so must the module's docstring.
        if line.is_docstring or (not rows and (not line.comment or re.match(r"#!|#.*coding[:=]", line.comment))):
            (rows[-1].below if rows else head).extend(notes)
            notes = []
    return head, rows, notes


def _restored(original: list[Line], reply: list[Line], key: Callable[[str], str]) -> str:
    head, old, tail = _rows(original)
    _, new, _ = _rows(_reindented(reply, _step(reply), _step(original)))
    lines = list(head)
    for before, after in _aligned(old, new, key):
        if before and after:
            moved = _moved([*before.above, before.line, *before.below], before.line.indent, after.line.indent)
            if key(before.line.code) != key(after.line.code):
                moved[len(before.above)] = _with_comment(after.line, before.line)
            lines += moved
        elif before:
            lines += [*before.above, *before.below]
        elif after:
            lines += [*after.above, after.line, *after.below]
    return joined(lines + tail)


def _aligned(old: list[_Row], new: list[_Row], key: Callable[[str], str]) -> Iterator[tuple[_Row | None, _Row | None]]:
    keys = [[key(row.line.code) for row in rows] for rows in (old, new)]
    matcher = difflib.SequenceMatcher(None, keys[0], keys[1], autojunk=len(old) > 2000)
    for _, first, last, start, stop in matcher.get_opcodes():
        went, came = old[first:last], new[start:stop]
        flat = {re.sub(r",(?=[)\]}])", "", "".join(side)) for side in (keys[0][first:last], keys[1][start:stop])}
        if len(went) == len(came):
            yield from zip(went, came, strict=True)
        elif len(flat) == 1:  # only broken into lines differently
            yield from zip(went, went, strict=True)
        else:
            yield from _paired(went, came)


def _paired(went: list[_Row], came: list[_Row]) -> Iterator[tuple[_Row | None, _Row | None]]:
    comparable = len(went) * len(came) <= _MOST_PAIRS
    for row in went:
        likeness = [difflib.SequenceMatcher(None, row.line.code, new.line.code).ratio() for new in came * comparable]
        if max(likeness, default=0) < _ALIKE:
            yield row, None
            continue
        at = likeness.index(max(likeness))
        yield from ((None, new) for new in came[:at])
        yield row, came[at]
        came = came[at + 1 :]
    yield from ((None, new) for new in came)


def _with_comment(changed: Line, before: Line) -> Line:
    if changed.comment or not before.comment:
        return changed
    code = before.text.removesuffix(before.comment)
    return replace(changed, text=changed.text.rstrip() + code[len(code.rstrip()) :] + before.comment)


def _moved(lines: list[Line], indent: str, to: str) -> list[Line]:
    return [
        replace(line, text=to + line.text.removeprefix(indent))
        if line.text.strip() and line.text.startswith(indent) and not line.in_string
        else line
        for line in lines
    ]


def _step(lines: list[Line]) -> str:
    """One level of indentation."""
    code = [line for line in lines if line.code and not line.in_string]
    steps = Counter(
        inner.indent.removeprefix(outer.indent)
        for outer, inner in pairwise(code)
        if outer.code.endswith((":", "{")) and len(inner.indent) > len(outer.indent)
    )
    return steps.most_common(1)[0][0] if steps else ""


def _reindented(lines: list[Line], step: str, to: str) -> list[Line]:
    if not (step and to):
        return lines
    return [replace(line, text=line.indent.replace(step, to) + line.text[len(line.indent) :]) for line in lines]


def reversals(old: list[str], new: list[str]) -> list[tuple[int, int, str]]:
    """For each top-level part that differs: its place in the new text, and what was there. The last is first."""
    found = []
    for kind, first, last, start, stop in difflib.SequenceMatcher(None, old, new).get_opcodes():
        shared = 0 if kind == "equal" else max(min(last - first, stop - start) - 1, 0)
        spans = [(first + at, first + at + 1, start + at, start + at + 1) for at in range(shared)]
        if kind != "equal":
            spans.append((first + shared, last, start + shared, stop))
        found += [(len("".join(new[:c])), len("".join(new[:d])), "".join(old[a:b])) for a, b, c, d in spans]
    return found[::-1]
