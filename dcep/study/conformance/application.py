"""An application's invariant: a node knows only what reached it.

dcep copies and charges each payload, so what is left to share is the plug-in's module: its globals, class
attributes and default arguments. A run must give the same rows if each node has a module of its own.
"""

from collections.abc import Sequence
from typing import Any

from pydantic import PrivateAttr

from dcep.analysis.wording import counted
from dcep.apps.base import Application
from dcep.core.blame import among
from dcep.core.parts import built, source_behind, suspects
from dcep.core.sources import offered
from dcep.errors import InputError
from dcep.study.compose import run_config
from dcep.study.conformance._processes import Tables, check_repeatable, outcomes, where_they_part
from dcep.study.conformance._runs import logged
from dcep.study.overrides import one_value_each, run_command

Case = tuple[dict[str, Any], bool]  # the values by config key, and whether the nodes are kept apart

_CRASHES = {"faults.crash_every_s": 60, "faults.crash_for_s": 10, "faults.crashing": "all"}
_SETTINGS: list[dict[str, Any]] = [
    {"scenario": "lm_hd_chain", "network": "ideal"},
    {"scenario": "lm_hd_rwp", "scenario.speed": 2, "network": "olsr"},
    {"scenario": "lm_hd_rwp", "network": "olsr"} | _CRASHES,
]


def check(name: str, overrides: Sequence[str]) -> str:
    own = one_value_each(overrides)
    if "application" in own:
        raise InputError("application: the conformance test sets it")
    chosen = {*own, *(key.partition(".")[0] for key in own if key.endswith(".trace"))}
    runs = [
        {"application": name, "seed": seed}
        | {key: value for key, value in setting.items() if key.partition(".")[0] not in chosen}
        | own
        for seed, setting in enumerate(_SETTINGS, start=1)
    ]
    cases = [(values, apart) for apart in (False, True) for values in runs]
    logs = outcomes(log_of, cases, _command)
    together, apart = logs[: len(runs)], logs[len(runs) :]
    if all(log["records"].is_empty() and "application" not in log["messages"]["kind"] for log in together):
        raise InputError(
            f"it neither sent nor logged anything, so nothing was tested\n  {_command(cases[0])}"
        )
    check_repeatable(log_of, cases[: len(runs)], _command, together)
    for case, first, second in zip(cases, together, apart, strict=False):
        if difference := where_they_part(first, second, "together", "apart"):
            raise InputError(
                "it breaks the invariant: its nodes share something that no message carried. Does it keep "
                f"state in a global or a class?\n{difference}\n  {_command(case)}"
            )
    return (
        f"{counted(len(runs), 'run')}, one with crashes, gave the same rows with each node's code apart, "
        "and in another process and order"
    )


class _Apart(Application):
    """Stands for an application, and executes its source anew for each node."""

    _stored: Application = PrivateAttr()
    _copies: dict[int, Application] = PrivateAttr(default_factory=dict)

    def start(self, node: Any) -> None:
        raise NotImplementedError("nodes get the application itself")

    def fresh_copy(self, node: int) -> Any:
        source = source_behind(self._stored)
        assert source
        if node not in self._copies:
            main = source.modules[source.main]
            marked = main._replace(code=main.code + f"\n# node {node}\n".encode())
            with offered([source._replace(modules=source.modules | {source.main: marked})]):
                self._copies[node] = built(Application, self._stored.model_dump(mode="json"))  # type: ignore[type-abstract]
        return self._copies[node].fresh_copy(node)


def _command(case: Case) -> str:
    return run_command(case[0], "case")


def log_of(case: Case) -> Tables:
    config = run_config(case[0])
    blamed = suspects(config.sources())
    if case[1] and (own := config.application):
        stand_in = _Apart(kind=own.kind, name=own.name, duration_s=own.duration_s)
        stand_in._stored = own
        config = config.model_copy(update={"application": stand_in})
    with among(blamed):
        return logged(config, ["records"])
