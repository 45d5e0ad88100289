from itertools import combinations
from types import SimpleNamespace

import pytest

from dcep.core.units import SECOND
from dcep.net.networks.dtn import Epidemic, Prophet
from tests.net.dtn.scenes import Scene


def one_after_another(*pairs):
    return [(a, b, 20 * turn, 20 * turn + 10) for turn, (a, b) in enumerate(pairs, start=1)]


@pytest.mark.parametrize(
    ("binary", "transfers"),
    [(True, [(0, 1), (1, 2), (0, 4), (2, 6)]), (False, [(0, 1), (0, 4), (0, 5), (5, 6)])],
)
def test_spray_and_wait_hands_out_four_copies(binary, transfers):
    contacts = one_after_another((0, 1), (1, 2), (2, 3), (0, 4), (0, 5), (3, 6), (2, 6), (5, 6))
    scene = Scene(contacts, "spray_and_wait", copies=4, binary=binary)
    scene.carry(1, 0, 6)
    assert [transfer[1:] for transfer in scene.finish(200).transfers()] == transfers


@pytest.mark.parametrize("copies", [1, 2, 5])
def test_a_crowd_that_asks_at_once_gets_no_more_copies_than_there_are(copies):
    scene = Scene(combinations(range(9), 2), "spray_and_wait", nodes=10, copies=copies)
    scene.carry(11, 0, 9)
    assert len(scene.finish(30).released("STILL_HELD")) == copies


def test_first_contact_hands_over_its_only_copy(monkeypatch):
    monkeypatch.setattr(Epidemic, "split", lambda _, tokens: (0, 1))
    scene = Scene(one_after_another((0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3)))
    scene.carry(1, 0, 3)
    assert scene.finish(200).transfers() == [(0, 0, 1), (0, 1, 2), (0, 2, 3)]
    assert scene.released("HANDED_OVER") == [(0, 0), (0, 1)]


def test_prophets_chances():
    prophet, node = Prophet(kind="prophet"), SimpleNamespace(id=0, now_ns=0, state=SimpleNamespace())
    prophet.start(node)
    prophet.meet(node, 1, {0: 0.9, 2: 0.8})
    assert prophet.note(node) == pytest.approx({1: 0.75, 2: 0.75 * 0.8 * 0.25})
    node.now_ns, aged = 300 * SECOND, 0.75 * 0.98**10
    assert prophet.note(node)[1] == pytest.approx(aged)
    prophet.meet(node, 1, {})
    assert prophet.note(node)[1] == pytest.approx(aged + (1 - aged) * 0.75)


def test_prophet_gives_a_copy_only_to_a_node_that_has_met_the_destination():
    scene = Scene(one_after_another((1, 3), (0, 2), (0, 1), (2, 3), (1, 3)), "prophet")
    scene.carry(1, 0, 3)
    assert scene.finish(200).transfers() == [(0, 0, 1), (0, 1, 3)]


def test_prophet_learns_a_static_chain():
    scene = Scene([(node, node + 1) for node in range(6)], "prophet")
    scene.carry(1, 0, 6)
    assert scene.finish(300).transfers() == [(0, node, node + 1) for node in range(6)]
