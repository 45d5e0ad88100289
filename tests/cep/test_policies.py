from collections import Counter
from types import SimpleNamespace

import pytest

from dcep.cep.policies import SELECTIONS, SHEDDINGS
from dcep.core.randomness import Stream

CANDIDATES = [SimpleNamespace(chance=lambda chance=chance: chance) for chance in (0.5, 0.2, 0.2, 0.9)]


@pytest.mark.parametrize(
    ("name", "partners", "tried"),
    [("first", [2], [1, 2]), ("last", [4], [5, 4]), ("each", [2, 4], [1, 2, 3, 4, 5])],
)
def test_a_selection_tries_no_more_partners_than_it_needs(name, partners, tried):
    asked = []
    found = SELECTIONS[name].partners([1, 2, 3, 4, 5], lambda each: asked.append(each) or each % 2 == 0)
    assert (list(found), asked) == (partners, tried)


@pytest.mark.parametrize(("name", "victim"), [("oldest", 0), ("newest", 3), ("least_likely", 1)])
def test_shedding(name, victim):
    assert SHEDDINGS[name](CANDIDATES, None) == victim


def test_random_shedding_is_uniform():
    random = Stream(1, "shedding")
    counts = Counter(SHEDDINGS["random"](CANDIDATES, random) for _ in range(4000))
    assert counts == pytest.approx(dict.fromkeys(range(4), 1000), abs=90)
