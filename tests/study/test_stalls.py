"""A study's report says which silent input held events back."""

import pytest

from dcep.analysis.drawing.gallery import Gallery
from dcep.archive.reader import Archive
from tests.analysis.studies import analysed
from tests.support import BRIEF

pytestmark = pytest.mark.slow


def test_the_report_names_the_run_and_the_input_whose_source_crashed_for_good(tmp_path, monkeypatch):
    monkeypatch.setattr(Gallery, "add", lambda *_: None)  # saving figures takes most of the time
    overrides = ["scenario=lm_hd_chain", "network=ideal", "query.text=(D & E) -> B", "scenario.drain_s=20"]
    # E is on node 12. No stream passes node 13.
    crashes = ",".join(f"[{{kind:crash,node:{node},at_s:3.5}}]" for node in (13, 12))
    analysed(tmp_path, {"title": "t", "overrides": [*overrides, BRIEF, f"faults.scripted={crashes}"]})
    stalled = Archive(tmp_path).summary("runs")["run_id"][1]
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "1 of the runs ended while events waited" in report and f"Run {stalled} ended with" in report
    assert "#2, `#0 &amp; #1`, waits for its input #1, `E`, which is silent from 93.0 s on" in report
