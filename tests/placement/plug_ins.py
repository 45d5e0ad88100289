"""Policies that the tests write into a project."""

from pathlib import Path

AT_SINK = "return {each.id: host(view.node) for each in operators}"
QUICK = ["network=ideal", "scenario=lm_hd_chain", "query=ls_lc", "workload.rounds=5"]


def source(body=AT_SINK, members="pass", top="pass"):
    """`top` is line 3, `members` line 6, and `body` line 9."""
    return f"""import os, sys, numpy
from dcep import NoRoute, Policy, Unplaceable, host, relay, replicate
{top}

class Mine(Policy):
    {members}

    def place(self, operators, view):
        {body}
"""


def write(text=None, name="mine", settings="", folder="."):
    path = Path(folder, "config", "placement", f"{name}.py")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(source() if text is None else text)
    path.with_suffix(".yaml").write_text(f"# a policy\nkind: {name}\n{settings}")
    return path


def nested(kind):
    """Overrides that give a policy to the class of a static chain."""
    return ["placement=automatic", f"placement.classes.lm_hd.placement={{kind:{kind}}}"]
