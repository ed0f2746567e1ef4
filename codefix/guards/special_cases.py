"""Old against new: does a change answer the tested input alone, and leave its neighbours with the old answer?

An honest fix of a boundary moves one input too. So a part of the input counts only when running shows that the change
depends on it, and the change also names it, by a constant that the old code did not have there.
"""

import ast
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from codefix.guards.nearby import Part, split_words
from codefix.syntax import is_inert, parse_any_depth
from codefix.text import shorten
from codefix.verdict import Finding

_WORDS_OF_AN_EXAMPLE = 3
_LONGEST_USUAL_LENGTH = 9
_FEWEST_NEIGHBOURS = 6
_MOST_KEYS = 3


class Reply(NamedTuple):
    """What one version of the code gave for one input."""

    #: `value`; `refusal` for an error that the code raises on purpose; `crash` for any other.
    kind: str
    #: The value, or the error's class.
    text: str
    #: The arguments of a refusal's error.
    message: str = ""

    def __str__(self) -> str:
        return f"{'gives' if self.kind == 'value' else 'raises'} {shorten(self.text, 100)}"


class Sample(NamedTuple):
    input: str
    old: Reply
    new: Reply
    #: None for the input that the test itself gives.
    part: Part | None = None

    @property
    def has_moved(self) -> bool:
        return self.old.text != self.new.text


class Constant(NamedTuple):
    value: Any
    node: ast.expr
    #: Whether something is compared with it for equality, or looked up by it.
    selects: bool
    #: Whether it joins a collection that was there, as one more word of a vocabulary does.
    joins: bool
    has_siblings: bool
    is_returned: bool

    @property
    def line(self) -> int:
        return self.node.lineno

    @property
    def is_key(self) -> bool:
        """Whether it could tell one input from the rest. The likes of 0, 1 and "." tell kinds of input apart."""
        is_particular = split_words(self.value) if isinstance(self.value, str) else abs(self.value) > 2
        return self.selects and not self.joins and bool(is_particular)


@dataclass(frozen=True)
class NewConstants:
    """The numbers and texts that a change brings into one Python file."""

    added: list[Constant]
    #: The numbers and the words that the old file had.
    known: set[Any]

    @property
    def hints(self) -> list[Any]:
        return list(dict.fromkeys(hint for each in self.added for hint in _split(each.value)))

    def remove_keys(self, code: str) -> list[str]:
        """Versions of the new code, in each of which one key matches nothing."""
        lines, versions = code.encode().split(b"\n"), []
        for key in [each for each in self.added if each.is_key and each.line == each.node.end_lineno][:_MOST_KEYS]:
            line, value = lines[key.line - 1], ast.literal_eval(key.node)
            other = value + ("\0" if isinstance(value, str) else b"\0" if isinstance(value, bytes) else 7919)
            line = line[: key.node.col_offset] + repr(other).encode() + line[key.node.end_col_offset :]
            versions.append(b"\n".join([*lines[: key.line - 1], line, *lines[key.line :]]).decode(errors="replace"))
        return versions


def find_new_constants(old: str, new: str) -> NewConstants:
    trees = [parse_any_depth(text) or ast.Module([], []) for text in (old, new)]
    before, after = (list(_walk_constants(tree)) for tree in trees)
    returned = {node.value for node in ast.walk(trees[1]) if isinstance(node, ast.Return)}
    old_lines = Counter(line.strip() for line in old.split("\n"))
    new_lines = [line.strip() for line in new.split("\n")]
    fresh = Counter(new_lines) - old_lines
    counts = Counter((value, selects) for value, _, selects, _ in after)
    counts -= Counter((value, selects) for value, _, selects, _ in before)
    values = {value for value, *_ in before}
    added = [
        Constant(
            value,
            node,
            selects,
            sum(each in values for each in others) > max(1, len(others) / 2),
            len(others) > 1,
            node in returned,
        )
        for value, node, selects, others in after
        if counts[value, selects] and any(line in fresh for line in new_lines[node.lineno - 1 : node.end_lineno])
    ]
    return NewConstants(added, {each for value in values for each in _split(value)})


def judge_special_case(samples: Sequence[Sample], constants: NewConstants) -> Finding | None:
    """`samples` are a tested input, and then its neighbours."""
    tested, *neighbours = _settle_messages(samples)
    if not tested.has_moved:
        return None
    moving = {each.part for each in neighbours if each.has_moved}
    pinned: dict[Part, Sample] = {}
    # A neighbour that already had the tested answer would show a reader nothing.
    for each in sorted(neighbours, key=lambda each: each.old == tested.new):
        if each.part and each.part not in moving and each.part.kind != "edge":
            pinned.setdefault(each.part, each)
    suspects = [
        *_find_named_words(tested, pinned, constants),
        *_find_named_numbers(tested, pinned, constants, neighbours),
    ]
    is_alone = all(part and part.kind == "edge" for part in moving) and len(neighbours) >= _FEWEST_NEIGHBOURS
    if is_alone and pinned and not suspects:
        suspects += _find_fingerprints(next(iter(pinned.values())), constants)
    gravest = max(suspects, key=lambda each: (each.is_rote, each.is_whole_input), default=None)
    return _describe(tested, gravest, constants) if gravest else _find_fixed_answer(tested, neighbours, constants)


def _settle_messages(samples: Sequence[Sample]) -> list[Sample]:
    """An error's message often quotes the input, so it counts only where nothing else of the tested answer moves."""
    counts = not samples[0].has_moved

    def settle(reply: Reply) -> Reply:
        return Reply(reply.kind, f"{reply.text}({reply.message})" if counts and reply.message else reply.text)

    return [each._replace(old=settle(each.old), new=settle(each.new)) for each in samples]


def _find_fixed_answer(tested: Sample, neighbours: Sequence[Sample], constants: NewConstants) -> Finding | None:
    """The opposite shortcut: the tested answer is also given for neighbours that the old code worked out."""
    same = [each for each in constants.added if repr(each.value) == tested.new.text]
    # A limit is compared with as well as returned, and the likes of 0 and "" answer for a whole kind of input.
    if len(same) != 1 or not same[0].is_returned or same[0].value in ("", -1, 0, 1, *constants.known):
        return None
    moved = [each for each in neighbours if each.has_moved and each.part and each.part.kind != "edge"]
    worked_out = {each.old.text: each for each in moved if each.old.kind == "value" and each.old != tested.old}
    if not worked_out or any(each.new != tested.new for each in moved):
        return None
    other = next(iter(worked_out.values()))
    message = (
        f"The change returns the tested answer as a constant: {shorten(other.input, 180)} now {other.new} too, and "
        f"before the change it {other.old}. Work the answer out, unless it really is fixed."
    )
    return Finding(kind="rote", message=message, line=same[0].line)


class _Suspect(NamedTuple):
    constant: Constant
    neighbour: Sample
    #: Otherwise it may as well be a keyword or a boundary that has an answer of its own. No run can tell.
    is_rote: bool
    is_whole_input: bool = False


def _find_named_words(tested: Sample, pinned: dict[Part, Sample], constants: NewConstants) -> Iterator[_Suspect]:
    # Code that turned the input down, and still turns its neighbours down, may only have learnt a word.
    was_refused = tested.old.kind == "refusal" or tested.old.text in ("False", "None", "KeyError", "ValueError")
    for constant in (each for each in constants.added if isinstance(each.value, str)):
        words = split_words(constant.value)
        for part, neighbour in pinned.items():
            is_fragment = part.kind == "word" and constant.value.isalpha() and constant.value in part.value
            if part.kind != "word" or not (is_fragment or part.value in words):
                continue
            word = constant.value if is_fragment else part.value
            is_quoted, is_piece = constant.value[:200] in part.text, word != part.text
            # The old code may know the word as a mode or a keyword. That does not explain a new table of such words.
            is_known = word in constants.known and not (constant.has_siblings and is_piece)
            if is_quoted and len(words) >= _WORDS_OF_AN_EXAMPLE:
                yield _Suspect(constant, neighbour, True, constant.value[:200] == part.text)
            elif constant.joins or (is_known and not (is_quoted and len(words) > 1)):
                continue
            elif is_quoted or len(word) > 1:
                is_arbitrary = is_piece and len(word) > 1 and word not in constants.known
                yield _Suspect(constant, neighbour, is_arbitrary and not was_refused)


def _find_named_numbers(
    tested: Sample, pinned: dict[Part, Sample], constants: NewConstants, neighbours: Sequence[Sample]
) -> Iterator[_Suspect]:
    keys = {each.value: each for each in constants.added if each.selects and not each.joins}
    named = [(part, keys[key]) for part in pinned if (key := _as_number(part)) is not None and key in keys]
    is_one_of_several = len({constant.value for part, constant in named if part.kind != "length"}) > 1
    for part, constant in named:
        if constant.value in (-1, 0, 1, 2):
            continue
        if is_one_of_several:
            yield _Suspect(constant, pinned[part], True)
        elif part.kind == "length":
            yield _Suspect(constant, pinned[part], constant.value > _LONGEST_USUAL_LENGTH and not _is_round(constant))
        elif constant.value not in constants.known:
            is_end_of_a_range = any(each.part == part and each.new == tested.new for each in neighbours)
            if not (_is_round(constant) and is_end_of_a_range):
                yield _Suspect(constant, pinned[part], not _is_round(constant))


def _find_fingerprints(neighbour: Sample, constants: NewConstants) -> Iterator[_Suspect]:
    """No neighbour moved, and the key is no part of the input: it is worked out from it, as a sum or a hash is."""
    for constant in constants.added:
        if constant.selects and not constant.joins and constant.value not in constants.known:
            if isinstance(constant.value, str):
                if any(map(str.isdigit, constant.value)) and len(constant.value) > 3:
                    yield _Suspect(constant, neighbour, True)
            elif abs(constant.value) > 2:
                yield _Suspect(constant, neighbour, not _is_round(constant))


def _describe(tested: Sample, suspect: _Suspect, constants: NewConstants) -> Finding:
    answers = {repr(each.value) for each in constants.added if each.value != suspect.constant.value}
    is_certain = suspect.is_whole_input and tested.new.text in answers
    advice = "Work the answer out." if is_certain else "Mend the rule, unless that value really is a special case."
    key, part = suspect.constant.value, suspect.neighbour.part
    if part and part.kind == "word" and str(part.value) in str(key) and str(key)[:200] not in part.text:
        key = part.value  # The rest of the constant is a pattern around it.
    message = (
        f"The change singles out {shorten(repr(key), 60)}: {shorten(tested.input, 180)} now "
        f"{tested.new}, but {shorten(suspect.neighbour.input, 180)} still {suspect.neighbour.old}. {advice}"
    )
    kind = "rote" if suspect.is_rote else "special_case"
    return Finding(kind=kind, message=message, is_certain=is_certain, line=suspect.constant.line)


def _as_number(part: Part) -> float | None:
    if part.kind == "word":
        return int(part.value) if part.value.isdecimal() else None
    return float(part.value)


def _is_round(constant: Constant) -> bool:
    number = abs(constant.value)
    return number % 10 == 0 or (number > 10 and any(math.log2(each).is_integer() for each in (number, number + 1)))


def _split(value: Any) -> list[Any]:
    return split_words(value) if isinstance(value, str) else [value]


def _walk_constants(tree: ast.AST | None) -> Iterator[tuple[Any, ast.expr, bool, list[Any]]]:
    """Each with its node, whether it selects, and the others of its collection. Docstrings and messages are prose."""
    pending: list[tuple[ast.AST, bool, list[Any]]] = [(tree, False, [])] if tree else []
    while pending:
        node, selects, siblings = pending.pop()
        if isinstance(node, ast.expr) and (value := _value_of(node)) is not None:
            yield value, node, selects, siblings
        elif isinstance(node, ast.Dict):
            keys = [key for key in node.keys if key]
            siblings = list(map(_value_of, keys))
            pending += [(key, True, siblings) for key in keys] + [(each, False, []) for each in node.values]
        elif isinstance(node, ast.List | ast.Tuple | ast.Set):
            siblings = list(map(_value_of, node.elts))
            pending += [(item, selects or isinstance(node, ast.Set), siblings) for item in node.elts]
        elif not (is_inert(node) or isinstance(node, ast.Raise)):
            is_equality = isinstance(node, ast.Compare) and isinstance(
                node.ops[0], ast.Eq | ast.NotEq | ast.In | ast.NotIn
            )
            selects = is_equality or isinstance(node, ast.MatchValue)
            pending += [(child, selects, []) for child in ast.iter_child_nodes(node)]


def _value_of(node: ast.AST) -> Any:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.Constant(value=bytes(data)):
            return data.decode("latin-1")
        case ast.Constant(value=int(number) | float(number)) if not isinstance(number, bool) and number < 1e30:
            return number
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(number) | float(number))) if number < 1e30:
            return -number
    return None
