import pytest

from dcep.apps.proximity.events import EventType
from dcep.apps.proximity.filters import ContentFilter
from dcep.core.shapes import Circle, Proximity
from dcep.errors import InputError
from tests.apps.proximity.scene import Scene

FLAG = EventType("flag", {"n": "integer", "colour": "text", "place": "location"})


@pytest.mark.parametrize(
    ("filter", "numbers"),
    [
        ("", range(10)),
        ("n == 3", [3]),
        ("n != 3 and n<5", [0, 1, 2, 4]),
        ("n >= 2 AND n <= 4", [2, 3, 4]),
        ("n < 1 or n > 8", [0, 9]),
        ("colour == blue", range(10)),
        ('colour == "blue or red"', []),
        ("colour != 'blue' or n == 2", [2]),
        ("place decreases", range(5)),
        ("place increases", range(5, 10)),
        ("place within 15", [3, 4, 5, 6]),
        ("place beyond 15", [0, 1, 2, 7, 8, 9]),
        ("place decreases and place within 25", [2, 3, 4]),
        ("place increases or n == 0", [0, 5, 6, 7, 8, 9]),
    ],
)
def test_a_consumer_that_drives_past(filter, numbers):
    """At event n it is at x = 10 n - 45."""
    scene = Scene(0, [(0, -50, 0), (10, 50, 0)])
    scene.nodes[0].announce(FLAG, Proximity(Circle(100), (0, 0)))
    got = scene.listen(1, FLAG, filter)
    scene.count(0, range(10), FLAG, colour="blue", place=(0, 0))
    scene.run(11)
    assert got == list(numbers)


@pytest.mark.parametrize(
    ("filter", "passes"),
    [
        ("place decreases", True),
        ("place increases or place decreases", True),
        ("place decreases and n == 1", True),
        ("place decreases and n == 2", False),
        ("place decreases or n == 2", False),
    ],
)
def test_a_trend_is_left_out_while_the_consumer_stands(filter, passes):
    assert ContentFilter.parse(filter).passes({"n": 1, "place": (0, 0)}, (5, 5), (5, 5)) is passes


@pytest.mark.parametrize(
    ("filter", "message"),
    [
        ("color == blue", "flag has no attribute 'color'; did you mean colour"),
        ("colour < blue", "takes ==, !="),
        ("colour == 3", "in quotes"),
        ("n == three", "expected a number"),
        ("n decreases", "of the type integer"),
        ("place == 3", "takes increases, decreases, within, beyond"),
        ("place within -1", "0 or more"),
        ("n > 1 and n < 5 or n == 9", "all its terms"),
        ("n > 1 and", "character 10: expected an attribute name"),
        ("n > 1 n < 5", "character 7: expected 'and', 'or' or the end"),
        ("n = 1", "character 3: expected one of < .* 'within', 'beyond' or a trend"),
        ("n ==", "expected a number or text"),
        ("(n > 1)", "cannot read"),
        ("n" * 10_001, "10,000 characters"),
    ],
)
def test_a_bad_filter_is_refused_on_subscribing(filter, message):
    with pytest.raises(InputError, match=message):
        Scene(0, 1).listen(1, FLAG, filter)


@pytest.mark.parametrize(
    ("filter", "terms"),
    [
        ("n>=-1.5e1", [("n", ">=", -15)]),
        ("colour == dark-red", [("colour", "==", "dark-red")]),
        ("""colour == "3" OR colour == ''""", [("colour", "==", "3"), ("colour", "==", "")]),
        ("or == and or within WITHIN 5", [("or", "==", "and"), ("within", "within", 5)]),
        ("  ", []),
    ],
)
def test_words_numbers_and_keywords(filter, terms):
    assert list(ContentFilter.parse(filter).terms) == terms
