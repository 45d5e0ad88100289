"""Automatic reconfiguration: a placement and a way of routing for each mobility class.

The middleware estimates the class while the query runs, and asks that class's policy.
"""

from collections.abc import Collection, Sequence
from typing import Annotated

from pydantic import Field, field_validator

from dcep.cep.operators import Operator
from dcep.core.settings import Number, Period, Seconds, SecondsOrInf, Settings
from dcep.errors import InputError
from dcep.placement.base import Decision, Policy, View
from dcep.placement.guard import check_policy_settings
from dcep.placement.plug_ins.field import AnyPolicy

CLASSES = ("lm_hd", "lm_ld", "hm_ld", "hm_hd")


class Setup(Settings):
    placement: AnyPolicy
    carry: bool

    @field_validator("placement")
    @classmethod
    def _fixed(cls, policy: Policy) -> Policy:
        if isinstance(policy, Automatic):
            raise ValueError("expected a policy other than automatic")
        return policy


class Automatic(Policy, kind="automatic"):
    classes: dict[str, Setup]
    window_s: Annotated[Period, Field(ge=2)]
    report_s: Period
    connected_share: Annotated[Number, Field(gt=0, le=1)]
    brief_contact_s: Period
    crowd: Annotated[Number, Field(gt=0)]
    margin: Annotated[Number, Field(ge=0, lt=1)]
    hold_s: Seconds
    replay_s: SecondsOrInf
    drain_s: Seconds

    replicates = True

    @field_validator("classes")
    @classmethod
    def _each_class(cls, classes: dict[str, Setup]) -> dict[str, Setup]:
        if classes.keys() != set(CLASSES):
            raise ValueError(f"expected the classes {', '.join(CLASSES)}")
        return classes

    def check(self, labels: Collection[str], streams: Collection[str]) -> None:
        for name, setup in self.classes.items():
            check_policy_settings(setup.placement, labels, streams)
            if setup.placement.input_files():  # their content would be missing from a run's id
                raise InputError(f"placement.classes.{name}: expected a policy that reads no files")

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        raise TypeError("the policy of the estimated class places the operators")
