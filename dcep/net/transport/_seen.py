"""Which sequence numbers have come from one node."""


class Seen:
    """It stays small while they come roughly in order."""

    def __init__(self) -> None:
        self.below = 0  # the first that is missing
        self.end = 0  # after the highest
        self._above: set[int] = set()

    def add(self, number: int) -> bool:
        """False if it was there already."""
        if number < self.below or number in self._above:
            return False
        self.end = max(self.end, number + 1)
        self._above.add(number)
        self._close_up()
        return True

    def skip_to(self, floor: int) -> None:
        """Earlier ones will never come."""
        if floor > self.below:
            self._above.difference_update(range(self.below, floor))
            self.below, self.end = floor, max(self.end, floor)
            self._close_up()

    def _close_up(self) -> None:
        while self.below in self._above:
            self._above.remove(self.below)
            self.below += 1

    def ranges(self) -> list[range]:
        """Those above the first gap, ascending."""
        starts = sorted(number for number in self._above if number - 1 not in self._above)
        stops = sorted(number + 1 for number in self._above if number + 1 not in self._above)
        return list(map(range, starts, stops))
