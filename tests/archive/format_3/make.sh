#!/bin/sh
# Makes the archives in this folder. `dcep` must be commit 2bb5249.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"

# Long sliding windows, with every id spelled out.
dcep run 'query.text=avg(A.value, 14s) > 40 -> B within 15s select last reuse' workload=periodic workload.duration_s=18 \
    'workload.period_s_by_stream={A:0.1}' network=ideal scenario.speed=0 log.level=metrics --out windows
dcep pack windows --out "$here/windows.zip"
dcep pack windows --summary --out "$here/summary.zip"
