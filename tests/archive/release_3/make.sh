#!/bin/sh
# Makes the archive in this folder. `dcep` must write format 3 (commit 2bb5249).
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"

# A join on a remote source, where messages are carried and there are no ferries.
dcep run placement=mobility_aware scenario=hm_hd_ruins 'query.text=F & D within 2s' workload=poisson \
    workload.duration_s=60 'workload.period_s_by_stream={F:20,D:0.1}' log.level=metrics --out journeys
dcep pack journeys --summary --out "$here/journeys.zip"
