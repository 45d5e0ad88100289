"""Worked examples. A leaf's events are named by their times in seconds."""

import pytest

from dcep.cep.events import Event
from dcep.cep.gates import PullGate, SkipGate
from dcep.cep.limits import Limits
from dcep.cep.matchers import matcher_for
from dcep.cep.pulls import Request, pulls_of
from dcep.cep.splitting import compile_query
from dcep.core.units import NEVER, SECOND
from tests.support import readings


def made(leaf, samples):
    matcher = matcher_for(leaf, lambda event, cause: None, Limits())
    return [matcher.derive(each.id, (Event.of_reading(each),)) for each in readings(samples)]


class Gated:
    """B waits, and A is the trigger."""

    def __init__(self, text):
        tree = compile_query(text)
        self.a, self.b = (next(each for each in tree if each.stream == stream) for stream in "AB")
        (pull,) = (each for each in pulls_of(tree[-1], tree) if each.leaves == (self.b,))
        self.dropped, self.horizon_ns, self.progress_ns = [], -NEVER, -NEVER
        self.gate = PullGate(pull, lambda event, cause: self.dropped.append(event.end_ns // SECOND), False)

    def read(self, samples="", until_s=None):
        self.progress_ns = until_s * SECOND if until_s else self.progress_ns
        events, progress_ns = self.gate.passed(made(self.b, samples), self.progress_ns)
        return [event.end_ns // SECOND for event in events], max(progress_ns // SECOND, -1)

    def request(self, samples, until_s):
        after_ns, self.horizon_ns = self.horizon_ns, until_s * SECOND
        return Request(after_ns=after_ns, until_ns=self.horizon_ns, triggers=tuple(made(self.a, samples)))

    def ask(self, samples, until_s):
        self.gate.hear(self.request(samples, until_s))
        return self.read()


def test_a_closer_pulls_the_window_before_it():
    gated = Gated("B -> A within 3s")
    assert gated.read("B@1 B@4 B@6 B@7 B@9", 9) == ([], -1)
    assert gated.ask("A@7", 7) == ([4, 6, 7], 7)
    assert gated.ask("A@9", 9) == ([9], 9)  # 6 and 7 are in this window too, but go only once
    assert gated.dropped == [1]


def test_an_opener_pulls_the_window_after_it_and_is_told_when_that_is_over():
    gated = Gated("A -> B within 3s")
    gated.read("B@1 B@3", 3)
    assert gated.ask("A@2", 2) == ([3], 3)
    assert gated.read("B@5 B@6", 8) == ([5], 5)


def test_a_predicate_leaves_events_for_a_later_trigger():
    gated = Gated("B as b -> A as a where a.id == b.id within 5s")
    gated.read("B@1(id=1) B@2(id=2) B@3(id=3)", 9)
    assert gated.ask("A@4(id=2)", 4) == ([2], 4)
    assert gated.ask("A@5(id=1)", 5) == ([1], 5)
    assert gated.ask("", 8) == ([], 8) and gated.dropped == [3]


def test_requests_count_in_their_order_and_only_once():
    gated = Gated("B -> A within 1s")
    gated.read("B@1 B@5", 9)
    first, second = gated.request("A@2", 2), gated.request("A@6", 6)
    gated.gate.hear(second)
    assert gated.read() == ([], -1)
    gated.gate.hear(first)
    gated.gate.hear(first)
    assert gated.read() == ([1, 5], 6)


def test_what_has_fired_is_skipped():
    dropped, events = [], made(compile_query("B")[0], "B@1 B@2 B@3 B@4")
    gate = SkipGate(lambda event, cause: dropped.append(event))
    gate.hear(Request(until_ns=SECOND, open_ns=SECOND, closes=True))
    assert gate.passed(events, 4 * SECOND) == (events[:1], SECOND)
    gate.hear(Request(after_ns=SECOND, until_ns=3 * SECOND, skipped=(2 * SECOND,)))
    assert gate.passed([], 4 * SECOND) == (events[2:3], 3 * SECOND)
    assert (dropped, gate.held) == (events[1:2], events[3:])


@pytest.mark.parametrize(
    ("text", "pulled"),
    [
        ("A & B within 5s", {("A", 1), ("B", 0)}),
        ("A & B", set()),  # without a window, a trigger would ask for everything
        ("A | B within 5s", set()),
        ("A -> !C -> B within 5s", {("A", 2), ("B", 0), ("C", 0), ("C", 2)}),
        ("A -> B+ within 5s", {("B", 0)}),
        ("A -> B -> C within 5s", {("C", 0)}),  # which A a B takes depends on all that came before
        ("A -> B -> C within 5s select each reuse", {("AB", 1), ("C", 0)}),
        ("(A | B) -> C within 5s", {("AB", 1), ("C", 0)}),
    ],
)
def test_what_the_root_may_pull(text, pulled):
    tree = compile_query(text)
    assert {
        ("".join(x.stream for x in each.leaves), each.trigger) for each in pulls_of(tree[-1], tree)
    } == pulled
