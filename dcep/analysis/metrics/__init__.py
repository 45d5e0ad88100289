"""Metrics per run, application and query, from the log alone. Integers are summed, and divided last.

A plug-in is a `base.Metric`. To add a built-in one,
extend `sums` and `finished` in its application's module, and name it in `dcep.analysis.measures`.
"""

from dcep.analysis.metrics.tables import application_metrics, delivered, summary_tables

__all__ = ["application_metrics", "delivered", "summary_tables"]
