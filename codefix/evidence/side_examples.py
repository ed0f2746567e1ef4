"""Examples of functions that no sentence of a task plainly asks for.

Such a name may be a second function, or a variable, a method, a library's function or a slip. So none is demanded: its
examples bind code that defines it, and are otherwise named as untested.
"""

from collections.abc import Collection, Iterable

from codefix.evidence.examples import Example, read_examples
from codefix.evidence.interface import as_source, requested_signatures, words_called

_NAMED_CALLS = 3


def side_examples(task: str) -> list[Example]:
    if as_source(task):
        return []  # source says exactly what is left to write
    known = {word for each in requested_signatures(task) for word in (each.name, *(each.parameters or ()))}
    others = words_called(task) - known
    return [example for example in read_examples(task, others) if example.function in others] if others else []


def of_functions(names: Collection[str], examples: Iterable[Example]) -> list[Example]:
    return [example for example in examples if example.function in names]


def as_weakness(examples: Iterable[Example], *, unless_of: Collection[str]) -> list[str]:
    calls = list(dict.fromkeys(example.call for example in examples if example.function not in unless_of))
    named = ", ".join(calls[:_NAMED_CALLS]) + " and others" * (len(calls) > _NAMED_CALLS)
    return [f"Nothing checked the task's example {named}. If it is about this code, give a test of it."] * bool(calls)
