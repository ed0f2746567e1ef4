"""Splits a reply into fenced blocks. Models break Markdown's rules too often for a Markdown parser to do this."""

import re
import textwrap
from dataclasses import dataclass

from codefix.text import unix_newlines

_TAG = r"(?:think|thinking|reasoning|thought)"
_OPENS_THINKING = re.compile(rf"\A\s*<{_TAG}>", re.I)
# A quoted tag is one that the reply speaks of.
_CLOSES_THINKING = re.compile(rf"</{_TAG}>(?![\"']|`(?!``))", re.I)
_OPENING = re.compile(r"(?P<before>[^`]*?)(?P<fence>`{3,}|(?<![^ \t])~{3,})(?P<info>[^`]*)")
_FILE = r"(?:[\w.-]+[/\\])*[\w-]+\.(?:py|txt|toml|json|md|cfg|ini|ya?ml|sh|csv)\b"
_LABEL = re.compile(rf"[\W\d]*(?:(?:file(?:name)?|path|updated|revised|new|in)\b\W*)*({_FILE})\W*(?:\(.*\)\W*)?", re.I)
_TRIPLE_QUOTE = re.compile("\"\"\"|'''")


@dataclass(frozen=True)
class Block:
    code: str
    language: str
    #: The file that the reply says this is, without its folder.
    label: str | None
    closed: bool


def strip_thinking(text: str) -> str:
    """The reply without its think section. One that never closes leaves nothing."""
    text = unix_newlines(text)
    opened = _OPENS_THINKING.match(text)
    # Some chat templates supply the opening tag, so a closing one counts by itself, unless code holds it.
    tags = _CLOSES_THINKING.finditer(text)
    closing = next((tag for tag in tags if opened or text.count("```", 0, tag.start()) % 2 == 0), None)
    if not closing:
        return "" if opened else text
    rest = text[closing.end() :].lstrip("\n")
    return strip_thinking(rest) if _OPENS_THINKING.match(rest) else rest


def find_blocks(text: str) -> list[Block]:
    text = re.sub(r"^[ \t]*\[(/?)PYTHON\][ \t]*$", lambda tag: "```" if tag[1] else "```python", text, flags=re.M)
    lines, blocks, at, heading = text.split("\n"), [], 0, ""
    while at < len(lines):
        line, at = lines[at], at + 1
        opening = _OPENING.fullmatch(line) if "```" in line or "~~~" in line else None
        if not opening or (opening["before"].strip() and len(opening["info"].split()) > 1):
            heading = line.strip() or heading
            continue
        info, fence = opening["info"].strip(), opening["fence"]
        body: list[str] = []
        if first := re.match(r"(?:python\s+)?((?:def|class|import|from) .*)", info):
            body, info = [first[1]], "python"
        end, closed = _find_end(lines, at, fence)
        body += lines[at:end]
        at = end
        if closed:
            body.append(lines[end].partition(fence)[0].rstrip())
            at += 1
        code = "\n".join(body)
        language = re.split(r"[^\w+-]", info.lstrip("{."))[0].lower()
        label = _find_label(info, opening["before"].strip() or heading, code)
        if re.fullmatch(_FILE, info):
            language = info.rpartition(".")[2]
        blocks.append(Block(tidy(code), language, label, closed))
        heading = ""
    return blocks


def tidy(code: str) -> str:
    """Without blank lines around it, or the indentation of a list item that holds it."""
    code = re.sub(r"\A(?:[ \t]*\n)+", "", code).rstrip()
    if code[:1].isspace():
        code = textwrap.dedent(code).lstrip()
    return code + "\n" if code else ""


def _find_end(lines: list[str], start: int, fence: str) -> tuple[int, bool]:
    """The line at which a block ends, and whether that line closes it."""
    quote = None
    in_string: list[int] = []
    for at in range(start, len(lines)):
        line = lines[at].strip()
        if line.startswith(fence) or (line.endswith(fence) and fence[0] == "`" and "#" not in line):
            if quote is None:
                return at, not re.fullmatch(rf"{fence}+[a-z]+\d?", line)
            in_string.append(at)
        for mark in _TRIPLE_QUOTE.findall(line):
            if quote is None:
                quote = mark
            elif mark == quote:
                quote, in_string = None, []
    # A string that never ends is a mistake in the code, and does not hide the fence.
    return (in_string[0], True) if in_string else (len(lines), False)


def _find_label(info: str, heading: str, code: str) -> str | None:
    comment = code.lstrip().partition("\n")[0].strip()
    found = (
        re.search(f"({_FILE})", info[:200])
        or (_LABEL.fullmatch(comment[:200]) if comment.startswith("#") else None)
        or _LABEL.fullmatch(heading[:200])
    )
    return re.split(r"[/\\]", found[1])[-1] if found else None
