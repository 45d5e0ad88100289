"""The invariant, for grouped queries on streams with one source each."""

import random

import pytest

from tests.apps.continuous.test_invariant import NODES, Asked, drawn, expected, played
from tests.cep.random_queries import grouped, random_rows, text_of, with_groups

pytestmark = pytest.mark.slow


def test_queries_that_differ_in_their_groups_share_only_what_is_equal():
    shared = notified = 0
    for seed in range(20):
        chance = random.Random(seed)
        query = drawn(chance, rows := with_groups(chance, random_rows(chance)))
        plain, text = text_of(query), text_of(grouped(chance, query))
        texts = [plain, text, text, f"({plain}) group by id", f"({text}) group by lane"]
        queries = [Asked(each, chance.randrange(NODES)) for each in texts]
        notes = played(chance, queries, rows, chance.choice(["centralized", "heuristic"]), share=True)
        for id, asked in enumerate(queries):
            assert sorted(each.readings() for each in notes.events[id]) == sorted(expected(asked, rows)), seed
        shared, notified = shared + len(notes.of("shares")), notified + len(notes.events[1])
    assert shared > 10 and notified > 30
