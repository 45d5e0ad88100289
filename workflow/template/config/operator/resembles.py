"""An operator, as in `A resembles B within 10s`. Test it with `dcep conform operator=resembles`."""

from dcep import QueryOperator

TOLERANCE = 5


class Resembles(QueryOperator):
    """Both in any order, as with `&`, if a value of one is close to a value of the other."""

    reads = ("value",)

    def fits(self, left, right):
        others = right.values("value")  # one for each of its readings
        return any(abs(value - other) <= TOLERANCE for value in left.values("value") for other in others)
