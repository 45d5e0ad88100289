"""Writes the cases that come from CEP runs. They change with the middleware, so run `record.py` after."""

import tempfile
from dataclasses import replace
from pathlib import Path

from dcep.sim.validation.cases import case_from_archive, write_case
from dcep.study.single import run_once

# The papers' model, whose datagrams go from end to end and so try the routing.
MODEL = "transport=fixed_timer workload.rounds=5"
CENTRAL = f"{MODEL} buffer_s=0 placement=centralized placement.subscribe=false"
RUNS = {
    "cep_central": f"{CENTRAL} query=hs_hc seed=1",
    "cep_chain": f"{CENTRAL} query=hs_hc scenario=lm_hd_chain seed=2",
    "cep_fast": f"{CENTRAL} query=hs_hc scenario.speed=1 seed=3",
    "cep_markers": f"{MODEL} placement=heuristic query=hs_hc buffer_s=inf seed=4",
}

if __name__ == "__main__":
    for name, overrides in RUNS.items():
        with tempfile.TemporaryDirectory() as scratch:
            run_once(overrides.split(), Path(scratch, name))
            case = case_from_archive(Path(scratch, name))
        write_case(replace(case, description=f"From `dcep run {overrides}`"), Path(__file__).parent / name)
