"""Settings from the environment and `.env`. Keys stay in this object: they are never copied into `os.environ`."""

import io
import math
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from dotenv.parser import parse_stream
from platformdirs import user_data_path

from codefix.errors import InputError
from codefix.text import read_text

#: Local servers take placeholders such as "ollama" for a key. Those are ordinary words, and are not redacted.
SHORTEST_SECRET = 12

DEFAULT_MAX_QUEUED = 100
DEFAULT_DAILY_TOKENS = 2_000_000
#: Begins the token of a person on a team. Only its digest is kept, so it is redacted by its look.
TOKEN_PREFIX = "cfx1_"

_SWITCH = {"1": True, "true": True, "yes": True, "on": True, "0": False, "false": False, "no": False, "off": False}
_PERSONAL_TOKEN = re.compile(rf"{TOKEN_PREFIX}[\w-]{{43}}", re.ASCII)
_OUR_PREFIXES = ("CODEFIX_", "GROQ_", "OPENAI_", "OLLAMA_")


@dataclass(frozen=True)
class Settings:
    home: Path
    model: str | None = None
    groq_api_key: str | None = field(default=None, repr=False)
    groq_api_base: str | None = None
    openai_api_key: str | None = field(default=None, repr=False)
    openai_base_url: str | None = None
    ollama_host: str | None = None
    require_confinement: bool = False
    token: str | None = field(default=None, repr=False)
    database_url: str | None = field(default=None, repr=False)
    retention_days: float | None = None
    #: For each person of a team who has no limit of their own.
    max_queued: int = DEFAULT_MAX_QUEUED
    daily_tokens: int = DEFAULT_DAILY_TOKENS

    def redact(self, text: str) -> str:
        """The text without any configured key."""
        passwords = re.findall(r"(?://[^:/@]*:|password=)([^@&]+)", self.database_url or "")
        for key in (self.groq_api_key, self.openai_api_key, self.token, *passwords, *map(unquote, passwords)):
            if key and len(key) >= SHORTEST_SECRET:
                text = text.replace(key, "[key]")
        return _PERSONAL_TOKEN.sub("[key]", text)


def load_settings() -> Settings:
    """The environment beats `.env` in the working folder. An empty value means that the name is not set."""
    values = _read_dotenv(Path(".env")) | dict(os.environ)

    def get(name: str) -> str | None:
        return values.get(name, "").strip() or None

    def get_key(name: str) -> str | None:
        key = get(name)
        if key and not (key.isascii() and key.isprintable()):
            raise InputError(f"{name} holds a character that no key has, such as a curly quote. Paste the key again.")
        return key

    def get_limit(name: str, default: int) -> int:
        text = get(name) or str(default)
        if not re.fullmatch(r"[0-9]{1,15}", digits := text.replace("_", "").replace(",", "")):
            raise InputError(f"{name} is {text!r}. Set it to a whole number, such as {default}.")
        return int(digits)

    database_url = get("CODEFIX_DATABASE_URL")
    if database_url and not database_url.startswith(("postgresql://", "postgres://")):
        raise InputError(
            "CODEFIX_DATABASE_URL is not a Postgres address. Write it like postgresql://USER@HOST/DATABASE."
        )
    required = (get("CODEFIX_REQUIRE_CONFINEMENT") or "0").lower()
    if required not in _SWITCH:
        raise InputError(f"CODEFIX_REQUIRE_CONFINEMENT is {required!r}. Set it to 1 or 0.")
    home = get("CODEFIX_HOME")
    return Settings(
        home=Path(os.path.expanduser(home)).absolute() if home else user_data_path("codefix", appauthor=False),
        model=get("CODEFIX_MODEL"),
        groq_api_key=get_key("GROQ_API_KEY"),
        groq_api_base=get("GROQ_API_BASE"),
        openai_api_key=get_key("OPENAI_API_KEY"),
        openai_base_url=get("OPENAI_BASE_URL"),
        ollama_host=get("OLLAMA_HOST"),
        require_confinement=_SWITCH[required] or database_url is not None,
        token=get_key("CODEFIX_TOKEN"),
        database_url=database_url,
        retention_days=_read_days(get("CODEFIX_RETENTION_DAYS")),
        max_queued=get_limit("CODEFIX_MAX_QUEUED", DEFAULT_MAX_QUEUED),
        daily_tokens=get_limit("CODEFIX_DAILY_TOKENS", DEFAULT_DAILY_TOKENS),
    )


def _read_days(text: str | None) -> float | None:
    if text is None:
        return None
    with suppress(ValueError):
        if 0 < (days := float(text)) < math.inf:
            return days
    raise InputError(
        f"CODEFIX_RETENTION_DAYS is {text!r}. Set it to a number above 0, or leave it out to keep all runs."
    )


def _read_dotenv(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    values = {}
    for binding in parse_stream(io.StringIO(read_text(path, "the settings file"))):
        line = binding.original.string
        # The file may belong to another program too, so only a broken line of ours is an error.
        if (binding.error or binding.value is None) and line.strip().removeprefix("export ").startswith(_OUR_PREFIXES):
            number = binding.original.line + line[: len(line) - len(line.lstrip())].count("\n")
            raise InputError(f"Line {number} of {path} cannot be read. Write it as NAME=value, and close any quote.")
        if binding.key and binding.value is not None:
            values[binding.key] = binding.value
    return values
