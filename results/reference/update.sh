#!/bin/sh
# Replaces the references of the named studies, or of all, with summaries of results/STUDY.
set -eu
cd "$(dirname "$0")/../.."
[ $# -gt 0 ] || set -- $(basename -s .yaml config/study/*.yaml)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for study; do
    .venv/bin/dcep verify "results/$study" --rerun 3
    source=results/$study
    if [ "$study" = ns3_validation ] || [ "$study" = policy_benchmark ]; then # many timings, and no claim on them
        source=$scratch/$study
        cp -R "results/$study" "$source" && rm "$source/timings.csv"
    fi
    .venv/bin/dcep pack "$source" --summary --out "results/reference/$study"
done
