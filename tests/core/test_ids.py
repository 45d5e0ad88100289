import random

from dcep.core.ids import LONG, IdSet, Series, Span, as_set, descending, ends, union


def test_sets_of_windows_behave_as_python_s():
    chance = random.Random(1)
    rising = sorted(chance.sample(range(5, 3000), 700))
    swapped = [*rising[:400], rising[401], rising[400], rising[400], *rising[402:]]
    series = [Series(rising), Series(rising[50:]), Series(swapped), Series(list(range(1000, 1700)))]

    def draw():
        parts = [chance.sample(range(3000), chance.choice([0, 0, 0, 0, 1, 3, 200]))]
        for _ in range(chance.choice([0, 1, 1, 2])):
            start = chance.choice([0, 50, 333])
            parts.append(
                Span(chance.choice(series), start, start + chance.choice([LONG, LONG + 1, LONG + 1, 300]))
            )
        return as_set(union(parts)), set().union(*parts)

    equal = within = 0
    for _ in range(1000):
        (a, plain_a), (b, plain_b) = draw(), draw()
        assert sorted(a) == sorted(plain_a) and isinstance(a, IdSet) == (len(plain_a) > LONG)
        assert (a == b, a <= b) == (plain_a == plain_b, plain_a <= plain_b)
        assert a != b or hash(a) == hash(b)
        assert a - b == as_set(union([plain_a - plain_b]))
        if isinstance(a, IdSet):
            assert set(a & b) == plain_a & plain_b and ends(a) == (min(plain_a), max(plain_a))
            assert list(descending(a)) == sorted(plain_a, reverse=True)
            assert all((id in a) == (id in plain_a) for id in (0, 1500, rising[200], rising[400], 4000))
            equal, within = equal + (a == b), within + (a <= b)
    assert within > equal > 0


def test_one_window_is_the_same_in_any_series():
    ids = list(range(0, 900, 3))
    halves = [Span(Series(ids), 10, 150), Span(Series(ids), 140, 290)]
    assert len({union(halves), union([Span(Series(ids[10:]), 0, 280)]), union([ids[10:290]])}) == 1
