"""Shares the user's own words out among the steps, so that no step depends on the planner's retelling alone."""

import re
from dataclasses import dataclass

from codefix.planning.interfaces import promised_names
from codefix.planning.plan import Plan
from codefix.results import Step

_PARAGRAPH = re.compile(r"\n[ \t]*\n")
_SENTENCE = re.compile(r"(?<=\n)|(?<=[.!?] )(?<!e\.g\. )(?<!i\.e\. )(?<!\d\. )")
_MENTION = re.compile(r"[\w/]+\.py\b|`\w+`|\w+(?=\()|\w*_\w+|\b[A-Z]\w+")
_LEAD = re.compile(r"[\s\-*#>`\d.)]*")


@dataclass(frozen=True)
class Passages:
    #: By the name of the step that they are about.
    own: dict[str, str]
    #: What is about no step in particular.
    general: str


def share_out(task: str, plan: Plan) -> Passages:
    """A sentence belongs to the step that it names. One that names none goes with the sentence before it."""
    named = {word: step for step in reversed(list(plan)) for word in (step.file, *promised_names(step.interface))}
    shares: dict[str | None, str] = {}
    for paragraph in _PARAGRAPH.split(task):
        owner: Step | None = None
        for sentence in filter(str.strip, _SENTENCE.split(f"{paragraph}\n")):
            mentions = [match for match in _MENTION.finditer(sentence) if match[0].strip("`") in named]
            steps = [named[match[0].strip("`")] for match in mentions]
            opens = bool(mentions and _LEAD.fullmatch(sentence[: mentions[0].start()]))
            if steps and not (owner and _sees(owner, steps, plan) and (not opens or owner in steps)):
                owner = next((step for step in steps if _sees(step, steps, plan)), None)
                if owner is None:
                    continue  # it is about several steps that know nothing of each other, and so about the whole
            key = owner.name if owner else None
            shares[key] = shares.get(key, "") + sentence
    general = shares.pop(None, "").strip()
    return Passages({name: text.strip() for name, text in shares.items() if name}, general)


def _sees(step: Step, others: list[Step], plan: Plan) -> bool:
    visible = [step, *plan.beneath(step.name)]
    return all(other in visible for other in others)
