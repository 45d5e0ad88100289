"""A function, as in `A as a -> B as b where growth(a.value, b.value) > 0.5`.

Test it with `dcep conform function=growth`.
"""

from dcep import Function


class Growth(Function):
    """From one number to another, as a share of the first."""

    def compute(self, old, new):
        return (new - old) / abs(old) if old else None  # no comparison with None holds
