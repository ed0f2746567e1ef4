"""Turns users' files and programs' bytes into text that is safe to store and to show."""

import codecs
import io
import os
import re
import tokenize

from codefix.errors import InputError

MAX_FILE_BYTES = 1_000_000
MARK = "\ufeff"

# UTF-32 first: its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def read_text(path: str | os.PathLike[str], what: str) -> str:
    """The file's text with LF line ends. `what` names the file in errors, as in "the task file"."""
    return decode(read_bytes(path, what), f"{what} {path}")


def read_bytes(path: str | os.PathLike[str], what: str) -> bytes:
    try:
        with open(os.path.expanduser(path), "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {what} {path}: {error.strerror}. Check the path.") from error
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"Cannot use {what} {path}: it is over {MAX_FILE_BYTES:,} bytes. Give a smaller file.")
    return data


def decode(data: bytes, what: str) -> str:
    return plain(decode_exactly(data, what)[0])


def decode_exactly(data: bytes, what: str) -> tuple[str, str]:
    """The text with its mark and line ends, and its encoding: a UTF, that of a Python coding line, or Windows-1252."""
    for encoding in _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except (UnicodeError, LookupError):
            continue
        if "\0" not in text:
            return text, encoding
    raise InputError(f"Cannot read {what}: it is not text in a known encoding. Save it as UTF-8.")


def _likely_encodings(data: bytes) -> list[str]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return [encoding]
    # Without a mark, UTF-16 shows as a zero in most of the odd or the even bytes.
    for offset, encoding in ((1, "utf-16-le"), (0, "utf-16-be")):
        if data[offset::2].count(0) > len(data) / 4:
            return [encoding]
    try:
        declared = tokenize.detect_encoding(io.BytesIO(data).readline)[0]
    except SyntaxError:
        declared = "utf-8"
    return [declared, "cp1252"]


def plain(text: str) -> str:
    """With no byte order mark, and with LF line ends."""
    return unix_newlines(text.removeprefix(MARK))


def unix_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def storable(text: str) -> str:
    """Spells out lone surrogates, which neither JSON nor SQLite can hold."""
    return text.encode("utf-8", "backslashreplace").decode("utf-8")


def printable(text: str) -> str:
    """Spells out control characters, so that text cannot steer a terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], storable(text))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shorten(text: str, limit: int) -> str:
    """Drops the middle of a text that is over `limit` characters."""
    if len(text) <= limit:
        return text
    kept = max(limit - 5, 2)
    return f"{text[: kept - kept // 2]} ... {text[-(kept // 2) :]}"
