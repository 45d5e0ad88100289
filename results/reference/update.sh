#!/bin/sh
# Replaces the references of the named studies, or of all, with summaries of results/STUDY.
set -eu
cd "$(dirname "$0")/../.."
[ $# -gt 0 ] || set -- $(basename -s .yaml config/study/*.yaml)
for study; do
    .venv/bin/dcep verify "results/$study" --rerun 3
    case $study in
    proximity | scalability) kind=--summary ;;           # which need their timings
    routing_benchmark | trace_example) kind=--summary ;; # which are small
    *) kind=--lean ;;
    esac
    .venv/bin/dcep pack "results/$study" $kind --out "results/reference/$study"
done
