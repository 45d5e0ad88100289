"""A report in Chromium and Firefox. Its commands go through a shell, and are then run as they come out."""

import base64
import contextlib
import re
import shutil
import subprocess
from pathlib import Path

import polars as pl
import pytest
from PIL import Image
from polars.testing import assert_frame_equal

from dcep.analysis.drawing.style import PrintFigure
from dcep.analysis.results import Results
from dcep.study.report import write_report
from tests.analysis.report import browser as browsers
from tests.analysis.studies import analysed

pytestmark = pytest.mark.slow

KEYS = browsers.webdriver.Keys
MARKUP = "<img src=x onerror=alert(1)>"
WHOLE, CUT = f"whole {MARKUP}.csv", '=cut, it\'s "$HOME".csv'
CONTACTS = {
    WHOLE: "ann,bob,0,400\nbob,cat,0,400\nbob,dan,0,400",
    CUT: "ann,bob,0,400\nbob,cat,0,400\nbob,dan,0,92",
}
STUDY = {
    "title": f"</title></script>{MARKUP}",
    "overrides": [
        *(
            "network=ideal",
            "query=ls_lc",
            "scenario=trace",
            "scenario.sink=ann",
            "scenario.sources=[cat,dan]",
        ),
        *("scenario.drain_s=5", "seed=1,2"),
        "faults.scripted=[{kind:scarcity,node:ann,at_s:-1,for_s:0.1}]",
    ],
    "sweeps": {
        "logged": {
            "title": f"Logged {MARKUP}",
            "overrides": [
                f"scenario.trace='{WHOLE}','{CUT.replace(chr(39), chr(92) + chr(39))}'",
                *("workload.rounds=2,16", "placement=centralized,heuristic,optimal"),
            ],
            "figures": {"cost": {"y": "overhead_bytes", "where": {"workload.rounds": 2}}},
        },
        "brief": {
            "overrides": [f"scenario.trace='{WHOLE}'", "workload.rounds=3", "log.level=metrics"],
            "figures": {"delivered": {"y": "delivery"}},
        },
    },
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    project = tmp_path_factory.mktemp("it's my $project #1 (100%)")
    for name, rows in CONTACTS.items():
        (project / name).write_text(f"a,b,start,end\n{rows}\n")
    with contextlib.chdir(project):
        folder = analysed(project / "results" / "mine", STUDY)
    (folder / "figures" / "cost.pdf").write_bytes(b"%PDF" + bytes(range(256)))  # drawing takes long
    for image in (folder / "figures").glob("*.png"):
        Image.new("1", (2000, 100)).save(image)
    write_report(Results(folder))
    return folder


@pytest.fixture(scope="module", params=[browsers.chromium, browsers.firefox])
def started(request, tmp_path_factory):
    browser = browsers.Browser(request.param, tmp_path_factory.mktemp("downloads"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(started):
    """No test may leave anything on the console, or make a request."""
    yield started
    assert (started.errors, started.requests) == ([], [])


@pytest.fixture
def shell(dcep, tmp_path, monkeypatch):
    """Runs a line in a folder that has nothing to do with the project. Gives the last file that it wrote."""

    monkeypatch.setattr(PrintFigure, "rendered", lambda *_, **__: b"")

    def run(line):
        spy = r"""dcep() { printf '%s\0' "$PWD" "$@"; printf '\1'; }; """
        calls = subprocess.run(
            ["sh", "-c", spy + line], cwd=tmp_path, capture_output=True, text=True, check=True
        )
        for call in calls.stdout.split("\0\1")[:-1]:
            place, *words = call.split("\0")
            with contextlib.chdir(place):
                succeeded, _, messages = dcep(*words)
            assert succeeded, messages
        return Path(place, words[-1])

    return run


def shown_and_printed(browser, shell):
    """The view's CSV, from the page and from its command."""
    pdf = shell(browser.texts("#view-command code")[0])
    return browser.download("#view-csv", f"{pdf.stem}.csv"), pdf.with_suffix(".csv").read_bytes()


def test_a_view_has_the_numbers_of_its_command_and_leads_to_a_replay(browser, folder, shell):
    browser.open(folder / "report.html")

    def same_as_printed():
        shown, printed = shown_and_printed(browser, shell)
        assert shown == printed and len(browser.all(".points circle")) == shown.count(b"\n") - 1
        return pl.read_csv(shown)

    browser.choose("measure", "Overhead (bytes)")
    browser.choose("x", "Scenario trace")
    browser.one('[id="value-workload.rounds-0"]').click()
    data = same_as_printed()
    assert data["underdelivers"].to_list() == [False] * 3 + [True] * 3  # the cut trace, beside the whole one
    assert "optimal (oracle)" in data["placement"]

    browser.choose("x", "Rounds")
    browser.choose("kind", "Ratios to Centralized")
    browser.one('[id="value-scenario.trace-0"]').click()
    assert same_as_printed()["underdelivers"].to_list() == [False] * 2  # no longer beside it

    browser.driver.execute_script("document.querySelector('.points [tabindex=\"0\"]').focus()")
    browser.press(KEYS.ARROW_RIGHT, KEYS.ENTER)
    assert browser.texts("#runs-title") == [f"Scenario trace: {CUT} · Rounds: 16 · Optimal (oracle)"]
    runs = pl.read_parquet(folder / "runs.parquet", glob=False)
    (id,) = runs.filter(**{"scenario.trace": CUT, "workload.rounds": 16}, placement="optimal", seed=2)[
        "run_id"
    ]
    lost = pl.read_csv(folder / "losses.csv", glob=False, infer_schema=False).filter(run_id=id)
    seed, _, missed, why, _ = browser.texts("#runs tr:last-child td")
    assert seed == "2" and missed.startswith(f"{lost['missed'].cast(int).sum()} of ") and "partition" in why
    replay = shell(browser.texts("#runs tr:last-child code")[0])
    browser.press(KEYS.ESCAPE)
    assert browser.driver.switch_to.active_element.tag_name == "circle"
    browser.open(replay, ready="canvas")
    assert id in browser.texts("body")[0]


def test_curves_have_the_numbers_of_their_commands_and_lead_to_runs(browser, folder, shell):
    browser.open(folder / "report.html")
    browser.choose("kind", "CDF of delays")
    shown, printed = shown_and_printed(browser, shell)
    assert shown == printed and len(browser.all(".points circle")) == 12
    browser.choose("kind", "Over time")
    widths = set()
    for untick in "value-workload.rounds-1", "value-scenario.trace-1":
        shown, printed = (pl.read_csv(each).sort(pl.all()) for each in shown_and_printed(browser, shell))
        assert_frame_equal(shown, printed)
        assert set(shown["moment"]) == {None, "fault"}
        widths.add(shown.drop_nulls("metric")["time_s"].min())
        browser.one(f'[id="{untick}"]').click()
    assert len(widths) == 2  # the longest run that is drawn sets the bins
    browser.driver.execute_script("document.querySelector('.points [tabindex=\"0\"]').focus()")
    browser.press(KEYS.ARROW_RIGHT, KEYS.ENTER)
    assert browser.texts("#runs-title")[0].endswith("Rounds: 2 · Heuristic")


@pytest.mark.parametrize("started", [browsers.chromium], indirect=True)
def test_a_view_prints_alone_on_a_page_of_its_size(browser, folder):
    browser.open(folder / "report.html")
    browser.driver.execute_script("print = () => {}")  # its dialog is the browser's
    browser.one("#view-pdf").click()
    pdf = base64.b64decode(
        browser.driver.execute_cdp_cmd("Page.printToPDF", {"preferCSSPageSize": True})["data"]
    )
    (width,) = re.findall(rb"/MediaBox \[0 0 ([\d.]+)", pdf)
    assert float(width) == pytest.approx(0.75 * browser.one("#chart").size["width"], abs=20)
    assert browser.driver.title == STUDY["title"] and not browser.all("#printed")


@pytest.mark.parametrize("started", [browsers.chromium], indirect=True)
def test_a_replay_beside_the_report_is_linked_from_its_run(browser, folder, dcep, tmp_path):
    own = shutil.copytree(folder, tmp_path / "mine")
    browser.open(own / "report.html")
    id, other = (button.text for button in browser.all("button[data-run]")[:2])
    for run, out in (other, own / "a #1.html"), (id, own / "a #1.html"), (other, tmp_path / "away.html"):
        assert dcep("view", own, run, "--out", out)[0]
    for page, run, links in (
        (shutil.copy(own / "report.html", tmp_path), id, 0),
        (own, other, 0),
        (own, id, 1),
    ):
        browser.open(own / "report.html" if page == own else Path(page))
        browser.one(f'button[data-run="{run}"]').click()
        assert len(browser.all("#runs a")) == links
    browser.one("#runs .marked a").click()
    browser.wait(lambda: browser.all("canvas"))
    assert id in browser.texts("body")[0]


@pytest.mark.parametrize("started", [browsers.chromium], indirect=True)
def test_a_run_without_a_log_is_simulated_again(browser, folder, shell):
    browser.open(folder / "report.html")
    browser.choose("sweep", "brief")
    browser.one(".points circle").click()
    replay = shell(browser.texts("#runs code")[-1])
    again, stored = (
        pl.read_parquet(each / "runs.parquet", glob=False).join(
            pl.read_parquet(each / "metrics.parquet", glob=False), "run_id"
        )
        for each in (replay.with_suffix(""), folder)
    )
    compared = "seed", "overhead_bytes", "delay_mean_s"
    assert again[compared].equals(stored.filter(**{"workload.rounds": 3}, seed=2)[compared])
    assert replay.stat().st_size


def test_sent_on_alone_it_keeps_its_files_and_its_text_and_fits_a_phone(browser, folder, tmp_path):
    browser.open(Path(shutil.copy(folder / "report.html", tmp_path)))
    for name in "cost.pdf", "cost.csv":
        assert browser.download(f'a[download="{name}"]', name) == (folder / "figures" / name).read_bytes()
    assert browser.driver.title == STUDY["title"] and WHOLE in browser.texts("#keys")[0]
    assert not browser.all('img:not([src^="data:"])')
    assert str(folder.parents[1]) not in (folder / "report.html").read_text(encoding="utf-8")

    browser.driver.browsing_context.set_viewport(
        browser.driver.current_window_handle, {"width": 360, "height": 700}
    )
    overflow = "const page = document.documentElement; return page.scrollWidth - page.clientWidth"
    browser.wait(lambda: browser.driver.execute_script(overflow) == 0)
    browser.one("button[data-run]").click()
    assert browser.texts("#runs .marked code")[0].startswith("dcep run ")  # as it cannot know the archive
    browser.driver.browsing_context.set_viewport(
        browser.driver.current_window_handle, {"width": 1200, "height": 800}
    )
