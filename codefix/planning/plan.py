"""A checked plan, and what follows from its edges."""

from collections.abc import Iterator, Sequence

from codefix.planning.interfaces import promised_names
from codefix.planning.layout import module_of
from codefix.results import Step


class Plan:
    def __init__(self, steps: Sequence[Step]) -> None:
        """Each step comes after those that it needs."""
        self._steps = {step.name: step for step in steps}
        self._beneath: dict[str, set[str]] = {}
        for step in steps:
            self._beneath[step.name] = set(step.needs).union(*(self._beneath[need] for need in step.needs))

    def __iter__(self) -> Iterator[Step]:
        return iter(self._steps.values())

    def __getitem__(self, name: str) -> Step:
        return self._steps[name]

    def beneath(self, name: str) -> list[Step]:
        """All that the step needs, directly or not."""
        return [step for step in self if step.name in self._beneath[name]]

    def above(self, name: str) -> list[Step]:
        """All that needs the step, directly or not."""
        return [step for step in self if name in self._beneath[step.name]]

    def has_name(self, name: str) -> bool:
        """As a module or as a package, at any depth."""
        return any(name in module_of(step.file).split(".") for step in self)

    @property
    def top_modules(self) -> frozenset[str]:
        return frozenset(module_of(step.file).partition(".")[0] for step in self)


def offers(steps: Sequence[Step] | Plan) -> dict[str, tuple[str, ...]]:
    """Each module, and the names that it promises."""
    return {module_of(step.file): promised_names(step.interface) for step in steps}
