import os

from hypothesis import given, settings
from hypothesis import strategies as st

from codefix.sandbox.inside.channel import Channel
from codefix.sandbox.stream import Excerpt, Splitter

MARKER = "\x1e0123456789abcdef"
quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
prints = st.binary(max_size=30) | st.sampled_from([MARKER[:size].encode() + b"!" for size in (1, 5)] + [b"\x1e"])
texts = st.text(max_size=20) | st.just("long" * 2000)


@quick
@given(st.lists(prints | texts, max_size=6), st.integers(1, 5000))
def test_prints_and_events_come_apart_however_the_stream_is_cut(parts, size):
    reader, writer = os.pipe()
    for part in parts:
        os.write(writer, part) if isinstance(part, bytes) else Channel(writer, MARKER).send("note", text=part)
    os.close(writer)
    with open(reader, "rb") as pipe:
        data = pipe.read()
    splitter = Splitter(MARKER)
    chunks = [data[start : start + size] for start in range(0, len(data), size)]
    found = [part for chunk in [*chunks, b""] for part in splitter.feed(chunk)]

    def flat(items):
        return [each for item in items for each in (item if isinstance(item, bytes) else [item])]

    assert flat(part["text"] if isinstance(part, dict) else part for part in found) == flat(parts)


@quick
@given(st.lists(st.text("abc", max_size=15)))
def test_an_excerpt_keeps_both_ends(pieces):
    excerpt, whole = Excerpt(20), "".join(pieces)
    for piece in pieces:
        excerpt.add(piece.encode())
    shortened = f"{whole[:10]}\n... {len(whole) - 20:,} bytes left out ...\n{whole[-10:]}"
    assert excerpt.text() == (whole if len(whole) <= 20 else shortened)
