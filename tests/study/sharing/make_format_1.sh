#!/bin/sh
# Makes format_1.zip, with rows in as many tables as a small sweep fills. Never run it after a release.
set -eu
cd "$(dirname "$0")/../.."
.venv/bin/dcep sweep format_1 scenario.trace=traces/setdest_30.ns2 scenario.pick=random workload.rounds=2 \
    queries.copies=2 queries.sinks=2 queries.share=true queries.lifetime_s=25 \
    placement=centralized,heuristic seed=1,2 --cores 1
.venv/bin/dcep pack results/format_1 --no-figures --out tests/sharing/format_1.zip

# And format_1_gap.zip, whose relay has a gap that this release bridges.
cd tests/sharing
../../.venv/bin/dcep run scenario.trace=gap.csv scenario.sink=sink 'scenario.sources={A:a,B:a}' \
    'query.text=A -> B within 5s' placement=centralized network=ideal workload.rounds=1 log.level=metrics \
    --out ../../results/format_1_gap
../../.venv/bin/dcep pack ../../results/format_1_gap --summary --out format_1_gap.zip

# And format_1_readings.zip, whose readings have placeholders and no times.
../../.venv/bin/dcep run workload.trace=motes.csv 'query.text=A[value < 0] -> B within 6s' \
    placement=centralized network=ideal log.level=metrics --out ../../results/format_1_readings
../../.venv/bin/dcep pack ../../results/format_1_readings --summary --out format_1_readings.zip
