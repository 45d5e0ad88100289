import re
from pathlib import Path

import pytest
from hypothesis import given, settings

from dcep.cep.events import Event
from dcep.cep.reference import Reference
from dcep.cep.splitting import compile_query
from tests.support import readings, samples, shapes, text_of, windows

DOCS = (Path(__file__).parents[2] / "docs" / "queries.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"^\| `(.+?)` \| `(.+?@.+?)` \| (.+?) \|", DOCS, re.MULTILINE)


def test_the_docs_have_examples():
    assert len(EXAMPLES) >= 12


@pytest.mark.parametrize(("query", "given_readings", "expected"), EXAMPLES)
def test_the_examples_in_the_docs(query, given_readings, expected):
    names = [word.partition("=")[0] for word in given_readings.split()]
    events = Reference(compile_query(query.replace("\\|", "|")), readings(given_readings)).events
    assert [" ".join(names[id] for id in event.readings()) for event in events] == re.findall(
        r"`(.+?)`", expected
    )


def by_definition(shape, window, rows):
    """(start, end, readings) of each match, by search over whole lists; shares nothing with dcep."""
    head, left, right = shape
    found = []
    if head in "ABC":
        own = [(time, value, id) for id, (time, stream, value) in enumerate(rows) if stream == head]
        first = 0
        while first + right <= len(own):
            block = own[first : first + right]
            fits = all(value > left for _, value, _ in block) and block[-1][0] - block[0][0] <= window
            if fits:
                found.append((block[0][0], block[-1][0], {id for *_, id in block}))
            first += right if fits else 1
        return found
    sides = [
        (side, event)
        for side, part in enumerate((left, right))
        for event in by_definition(part, window, rows)
    ]
    sides.sort(key=lambda entry: (entry[1][1], entry[0]))
    if head == "|":
        return [
            event for index, (_, event) in enumerate(sides) if all(e[1] != event[1] for _, e in sides[:index])
        ]
    used = set()
    for later, (side, (start, end, ids)) in enumerate(sides):
        for earlier, (other_side, (other_start, other_end, other_ids)) in enumerate(sides[:later]):
            ordered = (
                other_side != side if head == "&" else (other_side, side) == (0, 1) and other_end < start
            )
            if ordered and earlier not in used and end - min(start, other_start) <= window:
                used |= {earlier, later}
                found.append((min(start, other_start), end, ids | other_ids))
                break
    return found


@settings(max_examples=400)
@given(shapes, windows, samples)
def test_against_the_definition(shape, window, rows):
    events = Reference(compile_query(f"{text_of(shape)} within {window}s"), readings(rows)).events
    assert [(e.start_ns / 1e9, e.end_ns / 1e9, set(e.readings())) for e in events] == by_definition(
        shape, window, rows
    )


def test_a_simultaneous_alternative_stands_in_and_no_other_does():
    given_readings = readings("A@1 B@1 B@2 C@3")
    reference = Reference(compile_query("(A | B) -> C"), given_readings)

    def notified(first, leaf):
        alternative = Event.of_match(
            9, 2, (Event.of_match(8, leaf, (Event.of_reading(given_readings[first]),)),)
        )
        return Event.of_match(
            11, 4, (alternative, Event.of_match(10, 3, (Event.of_reading(given_readings[3]),)))
        )

    assert [event.readings() for event in reference.events] == [(0, 3)]
    assert reference.stand_ins(reference.events[0]) == (1,)
    assert [reference.identify(notified(*case)) for case in [(0, 0), (1, 1), (2, 1)]] == [0, 0, None]
