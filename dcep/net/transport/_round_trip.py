"""What a sender learns from round trips: when to resend (RFC 6298), and how much may be under way."""

from dcep.core.units import NEVER, SECOND

MAX_WINDOW = 1024
QUEUEING_NS = SECOND // 40  # a round trip that is this much above the shortest has stood in a queue


class RoundTrip:
    def __init__(self, least_ns: int, most_ns: int) -> None:
        self.latest_ns = 0
        self.timeout_ns = least_ns  # without backoff
        self.backoffs = 0
        self._least_ns, self._most_ns = least_ns, max(least_ns, most_ns)
        self._smoothed_ns: int | None = None
        self._variation_ns = 0

    def measure(self, sample_ns: int) -> None:
        if self._smoothed_ns is None:
            self._smoothed_ns, self._variation_ns = sample_ns, sample_ns // 2
        else:
            self._variation_ns = (3 * self._variation_ns + abs(self._smoothed_ns - sample_ns)) // 4
            self._smoothed_ns = (7 * self._smoothed_ns + sample_ns) // 8
        self.latest_ns, self.backoffs = sample_ns, 0
        self.timeout_ns = min(max(self._smoothed_ns + 4 * self._variation_ns, self._least_ns), self._most_ns)

    def back_off(self) -> int:
        """Gives the time until the next try."""
        self.backoffs = min(self.backoffs + 1, 62)
        return min(self.timeout_ns << self.backoffs, self._most_ns)


class Window:
    """It opens while it holds messages back and nothing queues up, so a long, fast path is still filled."""

    def __init__(self, least: int) -> None:
        self.size = self._least = least
        self._shortest_ns = NEVER

    def acknowledged(self, messages: int, sample_ns: int, wanting: bool) -> None:
        self._shortest_ns = min(self._shortest_ns, sample_ns)
        if sample_ns > self._shortest_ns + QUEUEING_NS:
            self.size = max(self._least, self.size - 1)
        elif wanting:
            self.size = min(self.size + min(messages, self._least), max(self._least, MAX_WINDOW))

    def halve(self) -> None:
        self.size = max(self._least, self.size // 2)
