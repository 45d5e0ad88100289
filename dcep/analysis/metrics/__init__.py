"""Metrics per run and per query, from the logged tables alone. Integers are summed, and divided last."""

from dcep.analysis.metrics.tables import event_delays, summary_tables

__all__ = ["event_delays", "summary_tables"]
