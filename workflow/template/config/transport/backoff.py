"""transport=backoff: each wait for an acknowledgement is twice the last. Check it: dcep conform backoff"""

from pydantic import Field

from dcep import Resending


class Backoff(Resending):
    max_doublings: int = Field(3, ge=0)

    def wait_ns(self, message, endpoint):
        first_ns = endpoint.retry_delay_ns()  # middleware.resend_s, with its jitter
        return first_ns * 2 ** min(message.copies - 1, self.max_doublings)
