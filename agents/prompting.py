"""Fills the prompt files. Every prompt begins with the same brief, so that a model's prompt cache can be reused."""

import re
from functools import cache
from importlib.resources import files
from string import Template

from codefix.agents.services import Services
from codefix.errors import InputError
from codefix.jobs import SAMPLE_LINES, FixJob
from codefix.languages import Language, choose
from codefix.text import decode, shorten

_MAX_SAMPLE_LINE = 200
_MAX_REPORT = 3000


@cache
def _template(name: str) -> Template:
    return Template((files("codefix.agents") / "prompts" / f"{name}.md").read_text(encoding="utf-8"))


def fill(name: str, language: Language | None = None, **values: str) -> str:
    """A missing or an unused value is a bug, and raises. The language is by default Python."""
    template, language = _template(name), language or choose("python")
    if unused := values.keys() - template.get_identifiers():
        raise KeyError(f"The prompt {name} has no place for {sorted(unused)}")
    return template.substitute(
        values, title=language.title, framework=language.framework, module=language.module
    ).strip()


def fenced(text: str, language: str = "python") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def brief(services: Services) -> str:
    """The task, and what the model must know of where the code runs."""
    job = services.job
    parts = [_fix_request(job) if isinstance(job, FixJob) else job.task.strip()]
    if job.constraints:
        parts.append(f"Rules: {'; '.join(job.constraints)}.")
    if setting := services.language.setting(job, services.sandbox):
        parts.append(setting)
    parts += [_sample(name, content) for name, content in services.attachments.items()]
    return "\n\n".join(parts)


def _fix_request(job: FixJob) -> str:
    reported = f" They report this error:\n{fenced(shorten(job.error, _MAX_REPORT), 'text')}" if job.error else ""
    return f"A user asks you to fix their code.{reported}"


def _sample(name: str, content: bytes) -> str:
    try:
        lines = decode(content, name).split("\n", SAMPLE_LINES)[:SAMPLE_LINES]
    except InputError:
        return f"The binary file `{name}` is in the working folder, read-only."
    sample = fenced("\n".join(shorten(line, _MAX_SAMPLE_LINE) for line in lines), "text")
    return f"The file `{name}` is in the working folder, read-only. It begins:\n{sample}"
