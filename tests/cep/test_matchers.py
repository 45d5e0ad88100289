"""Each matcher, an event at a time. A reading is known by its stream and second, as A1."""

import pytest

from dcep.cep.events import Event
from dcep.cep.limits import Limits
from dcep.cep.matchers import matcher_for
from dcep.cep.splitting import compile_query
from dcep.core.units import SECOND
from tests.support import readings


def name(event):
    behind = sorted(event.behind(), key=lambda reading: reading.id)
    return "".join(f"{reading.stream}{reading.time_ns // SECOND}" for reading in behind)


class Bench:
    """A query's root, which is fed by plain leaves unless it is a leaf itself."""

    def __init__(self, query):
        *leaves, root = compile_query(query)
        self.discards = []
        self.matcher = matcher_for(
            root, lambda event, why: self.discards.append(f"{name(event)} {why}"), Limits()
        )
        self._leaves = {leaf.stream: matcher_for(leaf, None, Limits()) for leaf in leaves}

    def feed(self, given, matcher=None):
        matcher, found = matcher or self.matcher, []
        for event in map(Event.of_reading, readings(given) if isinstance(given, str) else given):
            side = 0
            if leaf := self._leaves.get(event.reading.stream):
                side, event = leaf.operator.side, leaf.derive(-1, (event,))
            found += ["".join(map(name, match)) for match in matcher.feed(side, event)]
        return " ".join(found)

    def waiting(self):
        events = [name(event) for _, event in self.matcher.partial()]
        assert len(events) == self.matcher.partial_count()
        return " ".join(events)


def outcome(query, given):
    """The matches, what still waits, and what was discarded."""
    bench = Bench(query)
    return bench.feed(given), bench.waiting(), ", ".join(bench.discards)


@pytest.mark.parametrize(
    ("query", "given", "matches", "waiting", "discards"),
    [
        ("A[value > 5]", "A@1=6 A@2=5", "A1", "", "A2 filtered"),
        ("A[size > 5]", "A@1=6", "", "", "A1 filtered"),
        ("A{2}", "A@1 A@2 A@3 A@4 A@5", "A1A2 A3A4", "A5", ""),
        ("A[value > 5]{2}", "A@1=6 A@2=0 A@3=6 A@4=6", "A3A4", "", "A1 block_broken, A2 filtered"),
        ("A{2} within 2s", "A@1 A@3", "A1A3", "", ""),
        ("A{2} within 2s", "A@1 A@4 A@5", "A4A5", "", "A1 expired"),
    ],
)
def test_a_block(query, given, matches, waiting, discards):
    assert outcome(query, given) == (matches, waiting, discards)


def test_a_lost_reading_breaks_a_block():
    first, _, *rest = readings("A@1 A@2 A@3 A@4")
    assert outcome("A{2}", [first, *rest]) == ("A3A4", "", "A1 block_broken")


@pytest.mark.parametrize(
    ("query", "given", "matches", "waiting"),
    [
        ("avg(A.value, 2) > 5", "A@1=9 A@2=3 A@3=9 A@4=1 A@5=10", "A1A2 A4A5", ""),
        ("avg(A.value, 2) > 5 reuse", "A@1=9 A@2=3 A@3=9 A@4=1 A@5=10", "A1A2 A2A3 A4A5", "A4 A5"),
        ("min(A.value, 2) > 2 reuse", "A@1=1 A@2=5 A@3=3 A@4=2", "A2A3", "A3 A4"),
        ("max(A.value, 2) < 4 reuse", "A@1=9 A@2=1 A@3=3 A@4=4", "A2A3", "A3 A4"),
        ("sum(A.value, 2) == 0.3 reuse", "A@1=1e20 A@2=0.1 A@3=0.2", "A2A3", "A2 A3"),
        ("count(A, 2s) >= 2 reuse", "A@1 A@3 A@6 A@7", "A1A3 A6A7", "A6 A7"),
        ("count(A, 2s) >= 1", "A@1 A@2 A@3 A@4", "A1 A2A3A4", ""),  # it rests for a window after a match
        ("count(A.id, 2) == 2", "A@1(id=red) A@2 A@3(id=4)", "A1A3", ""),
        ("sum(A[value > 0].value, 2) > 0", "A@1=1 A@2=-5 A@3=text A@4=1", "A1A4", ""),
        ("sum(A.value, 2) > 0 within 2s", "A@1=1 A@4=1 A@6=1", "A4A6", ""),
    ],
)
def test_an_aggregate(query, given, matches, waiting):
    assert outcome(query, given)[:2] == (matches, waiting)


@pytest.mark.parametrize(
    ("policies", "matches", "waiting"),
    [
        ("first consume", "A1B3 A2B4", ""),
        ("last consume", "A2B3 A1B4", ""),
        ("each consume", "A1B3 A2B3", "B4"),
        ("first reuse", "A1B3 A1B4", "A1 A2 B3 B4"),
        ("last reuse", "A2B3 A2B4", "A1 A2 B3 B4"),
        ("each reuse", "A1B3 A2B3 A1B4 A2B4", "A1 A2 B3 B4"),
    ],
)
@pytest.mark.parametrize("sign", ["&", "<>", "->"])
def test_selection_and_consumption(sign, policies, matches, waiting):
    if sign == "->":  # nothing later can come before a B, so none is kept
        waiting = " ".join(each for each in waiting.split() if each[0] == "A")
    given = "A@1(x=0,y=0) A@2(x=0,y=0) B@3(x=0,y=0) B@4(x=0,y=0)"
    assert outcome(f"A {sign} B select {policies}", given)[:2] == (matches, waiting)


@pytest.mark.parametrize(
    ("query", "given", "matches", "waiting", "discards"),
    [
        ("A & B", "B@1 A@2", "B1A2", "", ""),
        ("A & B", "A@1 B@1", "A1B1", "", ""),
        ("A & B within 2s", "A@1 B@3", "A1B3", "", ""),
        ("A & B within 2s", "A@1 B@4", "", "B4", "A1 expired"),
        ("A as a & B as b where a.id == b.id", "A@1(id=1) A@2(id=2) B@3(id=2) B@4", "A2B3", "A1 B4", ""),
        ("A as a & B as b where a.value < b.value", "A@1=5 A@2=1 B@3=2", "A2B3", "A1", ""),
        ("A <> B", "A@1(x=0,y=0,radius=2) B@2(x=3,y=4,radius=3)", "A1B2", "", ""),
        ("A <> B", "A@1(x=0,y=0,radius=2) B@2(x=3,y=4,radius=2.9)", "", "A1 B2", ""),
        ("A <> B", "A@1(x=0,y=0) B@2", "", "A1 B2", ""),
        ("A | B", "A@1 B@2", "A1 B2", "", ""),
        ("A | B", "A@1 B@1", "A1", "", "B1 merged"),
        ("A | B", "A@2 B@1 B@2", "A2 B1", "", "B2 merged"),  # a late one fires
        ("A as a | B as a where a.value > 1", "A@1=0 B@1=2", "B1", "", "A1 filtered"),
    ],
)
def test_and_overlap_and_or(query, given, matches, waiting, discards):
    assert outcome(query, given) == (matches, waiting, discards)


@pytest.mark.parametrize(
    ("query", "given", "matches", "waiting", "discards"),
    [
        ("A -> B", "B@1 A@2", "", "A2", "B1 unmatched"),
        ("A -> B", "A@1 B@1", "", "A1", "B1 unmatched"),
        ("A -> B within 2s", "A@1 A@2 B@4", "A2B4", "", "A1 expired"),
        ("A -> !C -> B", "A@1 C@2 B@3", "", "", "B3 unmatched, A1 negated, C2 unmatched"),
        ("A -> !C -> B", "A@1 C@2 A@3 B@4", "A3B4", "", "A1 negated, C2 unmatched"),
        ("A -> !C -> B", "C@0 A@1 C@1 C@3 B@3", "A1B3", "", "C0 unmatched, C1 unmatched, C3 unmatched"),
        ("A as a -> !C as c -> B where a.id == c.id", "A@1(id=1) C@2(id=2) B@3", "A1B3", "", "C2 unmatched"),
        (  # which negates depends on the B, so the A is kept for the next
            "A -> !C as c -> B as b where b.id == c.id",
            "A@1 C@2(id=1) B@3(id=1) B@4(id=2)",
            "A1B4",
            "",
            "B3 unmatched, C2 unmatched",
        ),
    ],
)
def test_a_sequence_and_its_negation(query, given, matches, waiting, discards):
    assert outcome(query, given) == (matches, waiting, discards)


@pytest.mark.parametrize(
    ("query", "given", "matches"),
    [
        ("A -> B+ -> C", "A@1 C@2", ""),
        ("A -> B+ -> C", "B@0 A@1 B@2 B@3 C@4 C@5", "A1B2B3C4"),
        ("A -> B+ -> C reuse", "A@1 B@2 C@3 B@4 C@5", "A1B2C3 A1B2B4C5"),
        ("A -> B+ -> C select each", "A@1 B@2 B@3 C@4", "A1B2C4 A1B3C4 A1B2B3C4"),
        ("A -> B+ -> C select last", "A@1 B@2 A@3 B@4 C@5", "A3B4C5"),
        ("A -> B+", "A@1 B@2 B@3", "A1B2"),
        ("A -> B+ reuse", "A@1 B@2 B@3", "A1B2 A1B2B3"),
        ("A+ -> B within 2s", "A@1 A@2 A@3 B@4", "A2A3B4"),
        ("A as a -> B+ as b -> C where b.value > a.value", "A@1=5 B@2=1 B@3=9 C@4", "A1B3C4"),
        ("A -> !D -> B+ -> C", "A@1 B@2 D@3 B@4 C@5", "A1B2B4C5"),
        ("A -> B+ -> !D -> C", "A@1 B@2 D@3 C@4", ""),
    ],
)
def test_repetition(query, given, matches):
    assert Bench(query).feed(given) == matches


@pytest.mark.parametrize(
    "query", ["A{3} within 5s", "count(A, 5s) > 9", "A & B within 5s", "A -> B within 5s"]
)
def test_expiry_frees_what_is_older_than_the_window(query):
    bench = Bench(query)
    bench.feed("A@1 A@2")
    bench.matcher.expire(6 * SECOND)
    assert bench.waiting() == "A1 A2"
    bench.matcher.expire(6 * SECOND + 1)
    assert (bench.waiting(), bench.discards) == ("A2", ["A1 expired"])


@pytest.mark.parametrize(
    ("query", "given", "matches"),
    [
        ("A{2}", "A@1 A@2", "A1A2"),
        ("max(A.value, 2) > 5", "A@1=9 A@2=0", "A1A2"),
        ("A as a & B as b where a.id == b.id", "A@1(id=1) B@2(id=1)", "A1B2"),
        ("A -> !C -> B", "A@1 B@2", "A1B2"),
        ("A | B", "A@1 B@1 B@2", "B2"),
    ],
)
def test_a_copy_has_the_same_events_and_goes_on_by_itself(query, given, matches):
    bench, (first, *rest) = Bench(query), readings(given)
    bench.feed([first])
    copy = bench.matcher.copy()
    assert list(copy.partial()) == list(bench.matcher.partial())
    assert bench.feed(rest) == bench.feed(rest, copy) == matches


def test_a_derived_event_spans_its_inputs_and_carries_their_names():
    leaf, _, join, *_ = compile_query("(A as a & B) -> C as c where a.id == c.id")
    early, late = readings("B@1 A@3")
    named = matcher_for(leaf, None, Limits()).derive(7, (Event.of_reading(late),))
    event = matcher_for(join, None, Limits()).derive(8, (Event.of_reading(early), named))
    assert (event.start_ns, event.end_ns, event.readings()) == (SECOND, 3 * SECOND, (0, 1))
    assert (event.named, event.signature) == ({"a": (late,)}, join.signature)
