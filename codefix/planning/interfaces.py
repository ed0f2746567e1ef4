"""The names that a step's interface promises. It is seldom valid Python, so it is read as text."""

import keyword
import re
import textwrap
from functools import lru_cache

_STATEMENT = re.compile(r"[^\n;]+")
_NAME = r"[^\W\d]\w*"
_DEFINITION = re.compile(rf"\b(?:(?P<kind>class) +(?P<type>{_NAME})|def +(?P<function>{_NAME}) *\( *(?P<first>\w*))")
_BARE_CALL = re.compile(rf"(?:^|, *| and +)({_NAME})\( *(\w*)")
_CONSTANT = re.compile(r"([A-Z][A-Z0-9_]+) *: *[\w.]+ *(?:[\[|=]|$)|([A-Z]\w*) *=")
_TEXTS = re.compile(r'(?s:""".*?"""|\'\'\'.*?\'\'\')|"[^"\n]*"|#.*')
_INNERMOST = re.compile(r"\(( *\w*)[^()]*\)")


@lru_cache(maxsize=256)
def promised_names(interface: str) -> tuple[str, ...]:
    """The top-level functions, classes and constants, in order."""
    text = _without_parameters(_TEXTS.sub("", textwrap.dedent(interface.replace("`", ""))))
    names: list[str] = []
    in_class = in_body = False
    for line in text.split("\n"):
        if line[:1].isspace() and (in_class or in_body):
            continue
        in_body = (line.rstrip().endswith(":") and "def " in line) or (in_body and not line)
        in_class = in_class and not line.strip()
        for statement in map(str.strip, _STATEMENT.findall(line)):
            found, in_class = _defined(statement.lstrip("-* "), in_class)
            names += found
    return tuple(name for name in dict.fromkeys(names) if name.isidentifier() and not keyword.iskeyword(name))


def _defined(statement: str, in_class: bool) -> tuple[list[str], bool]:
    names = []
    definitions = list(_DEFINITION.finditer(statement))
    for match in definitions:
        in_class |= bool(match["kind"])
        if match["kind"] or match["first"] not in ("self", "cls"):
            names.append(match["type"] or match["function"])
    if definitions or in_class:
        return names, in_class
    if constant := _CONSTANT.match(statement):
        return [constant[1] or constant[2]], False
    return [name for name, first in _BARE_CALL.findall(statement) if first not in ("self", "cls")], False


def _without_parameters(text: str) -> str:
    """Keeps the first word in each pair of brackets, which tells a method from a function."""
    for _ in range(10):
        text = _INNERMOST.sub(lambda match: f"\0{match[1].strip()}\1", text)
    return text.replace("\0", "(").replace("\1", ")")
