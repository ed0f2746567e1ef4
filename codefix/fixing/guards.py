"""What a fix may not do, whatever the tests say: drop the user's work, or hide the error."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from codefix.evidence.names import Definition, names_read
from codefix.evidence.syntax import parse, parse_any_depth
from codefix.fixing.lines import read_lines
from codefix.fixing.merging import is_renamed
from codefix.text import shorten

_BROAD = {"Exception", "BaseException"}
_DEFINES = re.compile(r"\s*(?:async\s+)?(?:def|class)\s+(\w+)")


def objection(original: str, fixed: str, *, has_answers: bool) -> str:
    """A sentence for the model, or nothing. Without `has_answers`, no test would notice code that does less."""
    tree = parse_any_depth(fixed)
    if tree is None:
        return ""
    if dropped := _dropped_definitions(original, fixed):
        return f"The fix drops {', '.join(dropped)}. Keep every function and class."
    if _calls(fixed, "input") < _calls(original, "input") + _calls(original, "raw_input"):
        return "The fix drops a call of input(). Keep reading the same input."
    if parse(original) and (lost := _comments(original) - _comments(fixed)):
        return f"The fix drops the comment {shorten(min(lost), 80)!r}. Keep every comment."
    if sum(1 for _ in _hiding(tree, has_answers)) > _hiding_before(original, has_answers):
        return "The fix hides the error in an `except`. Remove its cause instead."
    if not has_answers and (skipped := _work_left_out(original, fixed)):
        return f"The fix avoids the error by {skipped}. Keep what the program does, and remove the error's cause."
    return ""


def _defined(source: str) -> Counter[str]:
    return Counter(match[1] for line in read_lines(source) if line.code and (match := _DEFINES.match(line.text)))


def _dropped_definitions(original: str, fixed: str) -> list[str]:
    before, after = _defined(original), _defined(fixed)
    # Two definitions of one name may be the very bug, so one is enough. Methods of different classes are not.
    missing = [name for name in before if name not in after and not is_renamed(name, set(after - before))]
    old, new = _methods(original), _methods(fixed)
    lost = [name for name in old - new if name.partition(".")[0] in after and name.partition(".")[2] in after]
    return missing + sorted(lost)


def _methods(source: str) -> set[str]:
    classes = [node for node in ast.walk(parse_any_depth(source) or ast.Pass()) if isinstance(node, ast.ClassDef)]
    return {f"{owner.name}.{node.name}" for owner in classes for node in owner.body if isinstance(node, Definition)}


def _calls(source: str, name: str) -> int:
    call = re.compile(rf"(?<!\w)(?<!def )(?<!class ){name}\s*\(")
    lines = (line.text.removesuffix(line.comment) for line in read_lines(source) if line.code)
    return sum(len(call.findall(line)) for line in lines)


def _comments(source: str) -> set[str]:
    return {line.comment.strip() for line in read_lines(source) if line.comment and not line.code}


def _hiding(tree: ast.AST, has_answers: bool) -> Iterator[ast.AST]:
    """Handlers that catch everything and raise nothing. With no answer to check, also those that do nothing."""
    for node in ast.walk(tree):
        if isinstance(node, ast.ExceptHandler) and not any(isinstance(inner, ast.Raise) for inner in ast.walk(node)):
            is_broad = node.type is None or bool(names_read(node.type) & _BROAD)
            if is_broad or (not has_answers and all(isinstance(inner, ast.Pass) for inner in node.body)):
                yield node
        elif isinstance(node, ast.withitem) and _suppresses(node.context_expr, has_answers):
            yield node


def _suppresses(manager: ast.expr, has_answers: bool) -> bool:
    match manager:
        case ast.Call(func=ast.Name(id="suppress") | ast.Attribute(attr="suppress")):
            return not has_answers or bool(names_read(manager) & _BROAD)
    return False


def _hiding_before(original: str, has_answers: bool) -> int:
    if tree := parse_any_depth(original):
        return sum(1 for _ in _hiding(tree, has_answers))
    return len(re.findall(r"(?m)^\s*except\b|\bsuppress\(", original))


def _work_left_out(original: str, fixed: str) -> str:
    kept = _defined(original).keys() & _defined(fixed).keys()
    for name in sorted(kept):
        # A recursive call may rightly go, and one of two calls may be the bug. The last call may not go.
        if _calls(original, name) and not _calls(fixed, name):
            return f"no longer calling {name}()"
    if _calls(fixed, "print") < _calls(original, "print"):
        return "printing less"
    if any(_calls(fixed, name) > _calls(original, name) for name in ("exit", "quit", "_exit")):
        return "exiting early"
    return ""
