"""What a change does to one Python file: its lines, its functions, and the versions that lack a piece of it."""

import ast
import difflib
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from codefix.languages.python.mutants import executable_lines
from codefix.syntax import Function, bytecode, is_inert, parse_any_depth

_MOST_PIECES = 40


class Piece(NamedTuple):
    """New lines in place of old ones, as slices."""

    old: slice
    new: slice


class Revert(NamedTuple):
    line: int
    #: The file without one piece of the change.
    code: str
    #: The first line of the piece, as it is and as it was.
    now: str
    was: str


class ChangedFile:
    def __init__(self, path: str, old: str, new: str) -> None:
        self.path, self.old, self.new = path, old, new
        self._old_lines, self._new_lines = old.split("\n"), new.split("\n")
        self._tree = parse_any_depth(new) or ast.Module([], [])
        self.statements = executable_lines(new)

    @cached_property
    def is_same_code(self) -> bool:
        """Whether only comments, docstrings, layout, annotations or marks such as `__version__` differ."""
        return _describe_code(self.old) == _describe_code(self.new) is not None

    @cached_property
    def lines(self) -> set[int]:
        """The new lines that hold code. Where lines were only removed, the one before stands for them."""
        old_code, new_code = _find_code_lines(parse_any_depth(self.old)), _find_code_lines(self._tree)
        found = set()
        for piece in self._pieces:
            if own := new_code.intersection(range(piece.new.start + 1, piece.new.stop + 1)):
                found |= own
        return found or {
            max((line for line in new_code if line <= piece.new.start), default=min(new_code))
            for piece in self._pieces
            if new_code and old_code.intersection(range(piece.old.start + 1, piece.old.stop + 1))
        }

    @cached_property
    def changed_statements(self) -> set[int]:
        return {max((first for first in self.statements if first <= line), default=0) for line in self.lines} - {0}

    @cached_property
    def functions(self) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
        touched = self.lines | {piece.new.start for piece in self._pieces if piece.new.start == piece.new.stop}
        functions = (node for node in ast.walk(self._tree) if isinstance(node, Function))
        return [node for node in functions if touched.intersection(range(node.lineno, (node.end_lineno or 0) + 1))]

    def make_reverts(self, limit: int) -> list[Revert]:
        """Not of imports and whole new definitions, which do nothing until another piece uses them."""
        found: dict[str, Revert] = {}
        for piece in [part for whole in self._pieces for part in self._split(whole)][:_MOST_PIECES]:
            was, now = self._old_lines[piece.old], self._new_lines[piece.new]
            code = "\n".join([*self._new_lines[: piece.new.start], *was, *self._new_lines[piece.new.stop :]])
            if len(found) < limit and self._acts(piece) and _describe_code(code) not in (None, self._description):
                first, other = (next((line.strip() for line in each if line.strip()), "") for each in (now, was))
                found[code] = Revert(min(piece.new.start + 1, len(self._new_lines)), code, first, other)
        return list(found.values())

    def differs_only_in_bodies(self, code: str) -> bool:
        """Whether the functions can be given that version's code, with no fresh import."""
        return _describe_code(code, with_bodies=False) == self._outline

    @cached_property
    def _description(self) -> str | None:
        return _describe_code(self.new)

    @cached_property
    def _outline(self) -> str | None:
        return _describe_code(self.new, with_bodies=False)

    @cached_property
    def _pieces(self) -> list[Piece]:
        opcodes = difflib.SequenceMatcher(None, self._old_lines, self._new_lines).get_opcodes()
        return [Piece(slice(a, b), slice(c, d)) for kind, a, b, c, d in opcodes if kind != "equal"]

    def _split(self, piece: Piece) -> Iterator[Piece]:
        """Into statements, where they stand side by side. Each is paired with the old line that it resembles."""
        was, first, last = self._old_lines[piece.old], piece.new.start + 1, piece.new.stop
        inside = [
            range(node.lineno - 1, node.end_lineno or 0)
            for node in ast.walk(self._tree)
            if isinstance(node, ast.stmt) and first <= node.lineno <= (node.end_lineno or 0) <= last
        ]
        spans = [
            span
            for span in inside
            if not any(other != span and span[0] in other and span[-1] in other for other in inside)
        ]
        if len(was) == last - first + 1 > 1:
            for step in range(len(was)):
                old, new = piece.old.start + step, piece.new.start + step
                yield Piece(slice(old, old + 1), slice(new, new + 1))
        elif first <= last and (len(spans) > 1 or (spans and was and len(spans[0]) < last - first + 1)):
            for span in spans:
                twins = difflib.get_close_matches(self._new_lines[span[0]], was, 1, 0.7) if len(span) == 1 else []
                old = piece.old.start + (was.index(twins[0]) if twins else 0)
                yield Piece(slice(old, old + len(twins)), slice(span.start, span.stop))
        yield piece

    def _acts(self, piece: Piece) -> bool:
        if piece.old.start < piece.old.stop:
            return True
        lines = range(piece.new.start + 1, piece.new.stop + 1)
        added = [node for node in ast.walk(self._tree) if isinstance(node, ast.stmt) and node.lineno in lines]
        is_declaration = added and isinstance(added[0], ast.Import | ast.ImportFrom | Function | ast.ClassDef)
        return not is_declaration and not (added and added[0] in self._tree.body and isinstance(added[0], ast.Assign))


def differs_only_in_imports(old: str, new: str) -> bool:
    rests = []
    for tree in map(parse_any_depth, (old, new)):
        if tree is None:
            return False
        rests.append(_describe_tree([node for node in tree.body if not isinstance(node, ast.Import | ast.ImportFrom)]))
    return rests[0] == rests[1]


def _is_prose(node: ast.AST) -> bool:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant() | ast.Tuple()):
            return name.startswith("__") and name.endswith("__") and name not in ("__slots__", "__hash__")
    return is_inert(node)


def _find_code_lines(tree: ast.AST | None) -> set[int]:
    lines: set[int] = set()
    pending = [tree] if tree else []
    while pending:
        node = pending.pop()
        if not _is_prose(node):
            if isinstance(node, ast.stmt | ast.expr | ast.ExceptHandler | ast.arg):
                last = node.end_lineno if isinstance(node, ast.Constant) else None
                lines.update(range(node.lineno, (last or node.lineno) + 1))
            pending += ast.iter_child_nodes(node)
    return lines


def _describe_code(source: str, *, with_bodies: bool = True) -> str | None:
    """The same for two texts that run the same. None for one that is not Python."""
    tree = parse_any_depth(source)
    if tree is None or (with_bodies and bytecode(source) is None):
        return None
    return _describe_tree(tree, with_bodies=with_bodies)


def _describe_tree(tree: ast.AST | list[ast.stmt], *, with_bodies: bool = True) -> str:
    words: list[object] = []
    pending: list[object] = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            kept = [each for each in node if not _is_prose(each)]
            words.append(len(kept))
            pending += kept
        elif isinstance(node, ast.AST):
            words.append(type(node).__name__)
            skipped = ["returns", "body"] if isinstance(node, Function) and not with_bodies else ["returns"]
            skipped += ["annotation"] if isinstance(node, ast.arg) else []
            pending += [value for name, value in ast.iter_fields(node) if name not in skipped]
        else:
            words.append(hex(node) if type(node) is int else node)
    return repr(words)
