"""What a metric may declare, and the errors that name its file and line."""

import inspect
import re
from collections.abc import Collection
from contextlib import AbstractContextManager
from pathlib import Path

from pydantic import ValidationError

from dcep.analysis.measures import LARGEST, MEASURES, TAKEN, deadlines
from dcep.analysis.metrics.base import Metric
from dcep.archive.reader import MAX_LABEL, METRIC_NAME
from dcep.core import parts
from dcep.core.blame import own_code, place_of
from dcep.core.parts import kind_of
from dcep.errors import InputError


def instance_of(given: object, keys: Collection[str]) -> Metric:
    """Of a class that is in no file, as from a notebook, or of an object. It is named after its class."""
    own = given if isinstance(given, type) else type(given)
    if not issubclass(own, Metric) or inspect.isabstract(own):
        wanted = "a name, or a class that derives from dcep.Metric and has a method `value`"
        raise InputError(f"metric: expected {wanted}; found {given!r:.60}")
    try:
        metric = given if isinstance(given, Metric) else own()
    except ValidationError:
        raise InputError(f"{own.__name__}: has a field without a valid default; pass an object") from None
    name = metric.name or kind_of(own)
    check_name(name, own.__name__, keys)
    check_declarations(metric := metric.model_copy(update={"kind": name}))
    return metric


def check_name(name: str, place: str, keys: Collection[str]) -> None:
    """A metric stands beside the `keys` of runs and the other metrics, as a column of one table."""
    if name in (*MEASURES, *TAKEN, *keys) or deadlines([name]):
        raise InputError(f"{place}: dcep has a metric, key or column {name} of its own; rename yours")


def check_declarations(metric: Metric) -> None:
    def is_number(value: object) -> bool:
        return isinstance(value, int | float) and not isinstance(value, bool)

    label, lower, upper, empty = metric.label, metric.lower, metric.upper, metric.if_empty
    if not re.fullmatch(METRIC_NAME, metric.kind):
        raise fault(metric, "", "expected a name of at most 64 letters, digits and '_', with a letter first")
    if not (isinstance(label, str) and label.isprintable() and len(label) <= MAX_LABEL):
        raise fault(metric, "", f"label: expected a line of text, of at most {MAX_LABEL} characters")
    if not (is_number(lower) and is_number(upper) and lower < upper):
        raise fault(metric, "", "expected `lower` and `upper` to be numbers, in that order")
    if empty is not None and not (is_number(empty) and lower <= empty <= upper and abs(empty) < LARGEST):
        raise fault(metric, "", "if_empty: expected None, or a number within the bounds")
    if not isinstance(metric.cost, bool):
        raise fault(metric, "", "cost: expected True or False")
    if not metric.table and type(metric).rows is Metric.rows:
        raise fault(metric, "", 'expected a `table`, such as "messages", or a method `rows`')


def guarded(metric: Metric, *passing: type[Exception]) -> AbstractContextManager[None]:
    """A class from a notebook has no file, but its methods know their cell."""
    if parts.source_behind(metric):
        return parts.guarded(metric, *passing)
    cell = Path(type(metric).value.__code__.co_filename)
    return own_code(f"metric={metric.kind}", [cell], InputError, *passing)


def fault(metric: Metric, method: str, what: str) -> InputError:
    error = parts.fault(metric, method, what)
    if parts.source_behind(metric):
        return error
    code = getattr(type(metric), method if method in vars(type(metric)) else "value").__code__
    return InputError(f"{error} ({place_of(Path(code.co_filename), code.co_firstlineno)})")
