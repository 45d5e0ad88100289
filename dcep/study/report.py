"""Writes a study's report, whose commands are in the words of overrides."""

from dcep.analysis import report
from dcep.analysis.results import Results
from dcep.study.overrides import as_overrides
from dcep.study.reading import repeating_values


def write_report(results: Results) -> None:
    report.write_report(results, lambda log: as_overrides(repeating_values(log)))
