"""Examples of functions that no sentence of a task plainly asks for. Each is tested, or named as a weakness."""

import re
from collections.abc import Collection, Iterable

from codefix.evidence.examples import Example, read_examples
from codefix.evidence.interface import (
    as_source,
    defined_functions,
    only_mentions,
    requested_signatures,
    speaks_of_classes,
    words_called,
)

_NAMED_CALLS = 3


def examples_to_test(task: str, built_in: Collection[str] = ()) -> list[Example]:
    """Those of the requested functions, and of any other that the task must mean as part of the solution."""
    meant = [example for example in _side_examples(task, built_in) if _is_meant(example.function, task)]
    return [*read_examples(task), *meant]


def examples_left_out(task: str, built_in: Collection[str] = ()) -> list[Example]:
    return [example for example in _side_examples(task, built_in) if not _is_meant(example.function, task)]


def as_weakness(left_out: Iterable[Example]) -> list[str]:
    calls = list(dict.fromkeys(example.call for example in left_out))
    named = ", ".join(calls[:_NAMED_CALLS]) + " and others" * (len(calls) > _NAMED_CALLS)
    return [f"No test was made of the task's example {named}. Give a test of your own for it."] * bool(calls)


def _side_examples(task: str, built_in: Collection[str]) -> list[Example]:
    if as_source(task):
        return []  # source says exactly what is left to write
    requested = requested_signatures(task)
    known = {word for each in [*requested, *defined_functions(task)] for word in (each.name, *(each.parameters or ()))}
    others = {name for name in words_called(task) - known - set(built_in) if not only_mentions(task, name)}
    return [example for example in read_examples(task, others) if example.function in others] if others else []


def _is_meant(function: str, task: str) -> bool:
    """Beside a class it may be a method, and with a single `=` it may be the mathematics behind the task."""
    is_formula = re.search(rf"(?<!\w){re.escape(function)}\([^=\n]{{0,200}}\)[ `]*=(?![=>])", task)
    return not (is_formula or speaks_of_classes(task))
