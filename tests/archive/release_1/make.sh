#!/bin/sh
# Makes the archives in this folder. `dcep` must be release 1 (commit 2d3836e).
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"
dcep init .
cp "$here/gap.csv" "$here/motes.csv" .
cp "$here/study.yaml" config/study/two.yaml

dcep sweep sweep study=two --cores 1
dcep pack results/sweep --no-figures --out "$here/sweep.zip"

dcep run mobile_query=reactive network=ideal mobile_query.consumers=2 mobile_query.start_s=10 \
    workload.duration_s=40 --out ranges
dcep pack ranges --out "$here/ranges.zip"

dcep run proximity=warning network=radio proximity.duration_s=3 --out proximity
dcep pack proximity --out "$here/proximity.zip"

# A relay with a gap, which that release bridged.
dcep run scenario.trace=gap.csv scenario.sink=sink 'scenario.sources={A:a,B:a}' \
    'query.text=A -> B within 5s' placement=centralized network=ideal workload.rounds=1 log.level=metrics --out gap
dcep pack gap --summary --out "$here/gap.zip"

# Readings with placeholders and no times.
dcep run workload.trace=motes.csv 'query.text=A[value < 0] -> B within 6s' \
    placement=centralized network=ideal log.level=metrics --out readings
dcep pack readings --summary --out "$here/readings.zip"
