"""From an archive to metrics, statistics, figures, claims and a report. Never imports the simulator."""
