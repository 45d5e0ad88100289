"""Under any loss, duplication and reordering, and across partitions and crashes, everything arrives once."""

import random
from collections import defaultdict

import pytest

from dcep.net.transport.base import Seen
from tests.net.transport.bench import MODELS, Line, unruly

NODES = 4


def troubled(kind, chance):
    keys = (
        {}
        if kind == "fixed_timer"
        else {"window": chance.choice([1, 4, 16]), "ack_delay_s": chance.choice([0, 2])}
    )
    line = Line(kind, unruly(chance), NODES, **keys)
    for node in range(NODES):
        if chance.random() < 0.5:
            line.cut(node, at := chance.uniform(0, 60), at + chance.uniform(0, 60))
        if chance.random() < 0.3:
            line.crash(node, at := chance.uniform(0, 60), at + chance.uniform(0, 60))
    return line


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.slow
def test_everything_arrives_once_and_then_all_is_quiet(kind):
    for seed in range(32):
        chance = random.Random(seed)
        line, due, own = troubled(kind, chance), defaultdict(list), defaultdict(list)

        def send(node, destination, payload, line=line, chance=chance):
            message = node.send(destination, payload, carried=chance.random() < 0.2)
            if chance.random() < 0.1:
                line.after(10**9, reroute, node.transport, message)

        def reroute(transport, message):
            if message in transport.unsettled():
                transport.reroute(message, not message.carried)

        for payload in range(1, 80):
            origin, destination = chance.sample(range(chance.choice([2, NODES])), 2)
            line.at(chance.choice([5, chance.uniform(0, 80)]), send, line.nodes[origin], destination, payload)
            due[destination].append(payload)
            own[origin].append(payload)
        assert line.run(), seed
        for node in line.nodes:
            assert sorted(node.got) == due[node.node], seed
            assert sorted(node.acknowledged) == own[node.node], seed
            assert not list(node.transport.unsettled()), seed


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.slow
def test_of_a_series_all_lasting_messages_arrive_and_so_does_the_last(kind):
    replaced = 0
    for seed in range(32):
        chance = random.Random(seed)
        line, lasting = troubled(kind, chance), set()
        for payload in range(1, 61):
            fleeting, series = chance.random() < 0.7, payload % 2
            lasting |= set() if fleeting else {payload}
            keys = {"series": series, "fleeting": fleeting, "carried": seed % 4 == 0}
            line.at(
                payload, lambda *of, keys=keys, origin=line.nodes[0]: origin.send(*of, **keys), 3, payload
            )
        assert line.run(), seed
        got = line.nodes[3].got
        assert len(set(got)) == len(got) and set(got) >= lasting | {59, 60}, seed
        replaced += 60 - len(got)
    assert bool(replaced) == MODELS[kind].replaces


def test_seen_is_a_set_in_ranges():
    for seed in range(200):
        chance, seen, plain = random.Random(seed), Seen(), set()
        for number in chance.choices(range(30), k=25):
            if chance.random() < 0.05:
                seen.skip_to(number)
                plain.update(range(number))
            else:
                assert seen.add(number) == (number not in plain)
                plain.add(number)
            assert [n for each in (range(seen.below), *seen.ranges()) for n in each] == sorted(plain)
            assert seen.below not in plain
