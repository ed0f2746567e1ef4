"""Reads the value of `--model`."""

import os
import re
from pathlib import Path

from codefix.errors import InputError
from codefix.settings import Settings

GROQ_DEFAULT = "openai/gpt-oss-120b"
LOCAL_DEFAULT = "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF"
LOCAL_FALLBACK = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

PROVIDERS = ("groq", "openai", "ollama", "local")
_FORMS = "Set --model or CODEFIX_MODEL to groq:NAME, openai:NAME, ollama:NAME or local:REPO_OR_PATH."
_REPO = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::([\w./-]+))?", re.ASCII)


def resolve_model(spec: str | None, settings: Settings) -> str:
    """The model to use, in full and with any path made absolute. Touches no network."""
    spec = (spec or "").strip() or settings.model
    if not spec:
        return f"groq:{GROQ_DEFAULT}" if settings.groq_api_key else f"local:{LOCAL_DEFAULT}"
    provider, _, name = spec.partition(":")
    provider, name = provider.strip().lower(), name.strip()
    shown = settings.redact(repr(spec))
    if provider not in PROVIDERS:
        raise InputError(f"The model {shown} names no known provider. {_FORMS}")
    if not name or not name.isprintable():
        raise InputError(f"The model {shown} has no usable name after {provider}:. {_FORMS}")
    return f"{provider}:{_resolve_local(name) if provider == 'local' else name}"


def split_repo(source: str) -> tuple[str, str | None] | None:
    """`OWNER/NAME` or `OWNER/NAME:VARIANT` in parts; None for anything else, such as an absolute path."""
    match = _REPO.fullmatch(source)
    if not match or match[1].endswith(".gguf") or ".." in source:
        return None
    return match[1], match[2]


def _resolve_local(name: str) -> str:
    try:
        path = Path(os.path.expanduser(name))
        if path.exists():
            return str(path.absolute())
    except (OSError, RuntimeError) as error:
        raise InputError(f"Cannot use the model path {name}: {error}. Check the path.") from error
    if split_repo(name):
        return name
    raise InputError(
        f"There is no model at {name}. Give local: a GGUF file, a model folder or a Hugging Face repository "
        f"such as {LOCAL_FALLBACK}."
    )
