"""Holds a part to its kind's invariant, and to giving the same rows in any process and batch.

A module here that is named after a group has its test, as `check(name, overrides)`, which says what it
checked or raises InputError. A group without one is held to the engine's invariant.
"""

from dcep.core.parts import modules
from dcep.core.settings import choices
from dcep.core.sources import plug_in_kinds
from dcep.errors import InputError
from dcep.study.conformance._runs import check_runs, query_cases
from dcep.study.options import PLUGGABLE, options


def groups() -> list[str]:
    return sorted({*PLUGGABLE, *modules(__name__)})


def plug_ins() -> list[str]:
    """All of the project and the installed ones, as GROUP=NAME."""
    return [f"{group}={kind}" for group in groups() for kind in sorted(plug_in_kinds(group))]


def conform(part: str, *overrides: str) -> str:
    """Tests `GROUP=NAME` of the project in the working directory, and says what was checked.

    The name will do for a policy, or for the only plug-in of that name.
    Raises AssertionError if it does not conform, or cannot be run.
    """
    __tracebackhide__ = True  # from pytest
    try:
        group, name = _group_and_name(part)
        if own := modules(__name__).get(group):
            return str(own.check(name, overrides))
        return check_runs(query_cases({group: name}, overrides))
    except InputError as error:
        raise AssertionError(f"{part} does not conform: {error}") from None


def check_policy(name: str, *overrides: str) -> str:
    """`conform`, for a placement policy."""
    __tracebackhide__ = True
    return conform(f"placement={name}", *overrides)


def _group_and_name(part: str) -> tuple[str, str]:
    if "=" not in part:
        fitting = [each for each in plug_ins() if each.partition("=")[2] == part]
        if part in options("placement"):
            fitting = [f"placement={part}"]
        elif not fitting:
            known = {*options("placement"), *(each.partition("=")[2] for each in plug_ins())}
            raise InputError(f"there is no such policy or plug-in; {choices(part, known)}")
        elif len(fitting) > 1:
            raise InputError(f"say which: {' or '.join(fitting)}")
        part = fitting[0]
    group, _, name = part.partition("=")
    if group not in groups():
        raise InputError(f"there is no group {group!r}; {choices(group, groups())}")
    return group, name
