"""A failure in a few lines: the assertion, the real values, and the frames in the solution."""

import re

from codefix.sandbox.reports import Failure, Frame, TestReport
from codefix.text import shorten

_FRAME = re.compile(r"\.(?:py|[cm]?[jt]s) line ")
_MAX_FRAMES = 4
_MAX_VALUES = 6
_MAX_MESSAGE_LINES = 6
_MAX_LINE = 240
_PRINTED_LINES = 3


def condense(failure: Failure, printed: str = "") -> str:
    lines = []
    for frame in _telling_frames(failure.frames):
        lines.append(f"{frame.file} line {frame.line}, in {frame.function}: {frame.source.strip()}")
        values = [(name, text) for name, text in frame.values.items() if not text.endswith(" object>")]
        # Names on the failing line explain it best.
        values.sort(key=lambda item: item[0] not in frame.source)
        if values:
            lines.append("  with " + ", ".join(f"{name} = {shorten(text, 80)}" for name, text in values[:_MAX_VALUES]))
    message = [line for line in failure.message.splitlines() if line.strip() and "Use -v" not in line]
    first, *rest = message or [""]
    label = "Stopped by the timeout" if failure.error == "Timeout" else failure.error
    lines += [first if first.startswith(label) else f"{label}: {first}".rstrip(": "), *rest[: _MAX_MESSAGE_LINES - 1]]
    if printed_lines := list(dict.fromkeys(line for line in printed.splitlines() if line.strip())):
        if len(printed_lines) > 2 * _PRINTED_LINES:
            printed_lines[_PRINTED_LINES:-_PRINTED_LINES] = ["..."]
        lines += ["It printed:", *(f"  {line}" for line in printed_lines)]
    return "\n".join(shorten(line, _MAX_LINE) for line in lines)


def detail_of(report: TestReport) -> str:
    return condense(report.failure, report.printed) if report.failure else ""


def without_output(detail: str) -> str:
    return detail.partition("\nIt printed:")[0]


def headline(detail: str) -> str:
    """The line of a condensed failure that says what went wrong, and the call that gave the wrong value."""
    lines = without_output(detail).splitlines() or [""]
    what = next((line for line in lines if not line.startswith(" ") and not _FRAME.search(line)), lines[0])
    call = next((line.rpartition(" = ")[2] for line in lines if line.lstrip(" +").startswith("where ")), None)
    return f"{what}, from {call}" if call else what


def lines_in(file: str, failure: Failure | None) -> list[int]:
    return sorted({frame.line for frame in failure.frames if frame.file == file}) if failure else []


def _telling_frames(frames: tuple[Frame, ...]) -> list[Frame]:
    """Each place once, with its latest values: recursion repeats them. Then the test's own line and the innermost."""
    distinct = list({(frame.file, frame.line): frame for frame in frames}.values())
    return distinct if len(distinct) <= _MAX_FRAMES else [distinct[0], *distinct[1 - _MAX_FRAMES :]]
