#!/bin/sh
# Makes the archive in this folder. `dcep` must be release 2 (commit d970609).
set -eu
here=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"

# A protocol that reached its neighbours by unicast, inside a class of automatic.
dcep run placement=automatic placement.classes.lm_hd.placement.kind=bellman_ford network=ideal scenario.speed=0 \
    workload.rounds=2 log.level=metrics --out unicast
dcep pack unicast --summary --out "$here/unicast.zip"
