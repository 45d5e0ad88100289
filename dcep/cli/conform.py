"""`dcep conform`"""

from typing import Annotated

import typer

from dcep.errors import InputError


def conform(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The policy, as in placement=NAME.")],
    overrides: Annotated[
        list[str] | None,
        typer.Argument(metavar="[OVERRIDE ...]", help="For every run, such as the policy's settings."),
    ] = None,
) -> None:
    """Test that a placement policy is deterministic, and notifies exactly the reference's events."""
    from dcep.study.conformance.check import check_policy

    try:
        print(f"{name} conforms: {check_policy(name, *overrides or [])}")
    except AssertionError as error:
        raise InputError(str(error)) from None
