import shutil
from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from dcep.study.single import run_once
from tests.analysis.replay.pages import Page

LOSSY = "query=hs_hc scenario.speed=2 scenario.drain_s=5 workload.rounds=3 middleware.resend_s=60"
CONTACTS = "a,b,start,end\nann,bob,0,40\nbob,cat,45,400\ncat,dan,50,400\nann,bob,110,400\n"
RUNS = {
    "heuristic": LOSSY,
    "centralized": f"{LOSSY} placement=centralized",
    "migrating": """query=hs_hc network=ideal placement=optimal adaptation=periodic scenario.speed=1
        workload.rounds=2
        faults.scripted=[{kind:crash,node:9,at_s:20,for_s:30},{kind:scarcity,node:1,at_s:25,for_s:10}]""",
    "ambulance": "scenario=sumo_grid proximity=ambulance proximity.producers=[ring*] network=radio",
    "rectangle": """scenario=layout_a network=ideal proximity.duration_s=2 proximity.shape=rectangle
        proximity.width_m=600 proximity.height_m=300 proximity.reference=[100,50]""",
    "mobile": "mobile_query=reactive network=ideal mobile_query.consumers=3 workload.duration_s=80",
    "mixed": """mobile_query=reactive network=ideal mobile_query.consumers=2 mobile_query.start_s=20
        workload.duration_s=40 continuous=true proximity=warning query.text=A|T mobile_query.text=A
        faults.scripted=[{kind:crash,node:13,at_s:4,for_s:25},{kind:crash,node:20,at_s:4,for_s:25}]""",
    "contacts": """scenario=trace scenario.trace={contacts} network=epidemic query=ls_lc placement=centralized
        scenario.sink=ann scenario.sources=[cat,dan] scenario.drain_s=30 workload.rounds=5""",
    "backhaul": """network=ideal query=ls_lc workload.rounds=2 scenario.sink=cloud
        scenario.classes.vehicle.nodes=[1,3] scenario.classes.roadside_unit.at=[[10,10],[50,50]]
        scenario.classes.edge_server.count=1 scenario.classes.cloud.count=1""",
    "many": "network=ideal query=ls_lc queries.copies=20 queries.sinks=3 workload.rounds=5",
    "producers": """network=ideal scenario.sources={A:'2?'} workload=poisson workload.duration_s=9
        placement=vehicles query.text={grouped}""",
    "bundles": """network=ideal query.text=A placement=mobility_aware workload=periodic workload.period_s=1
        workload.duration_s=9 faults.scripted=[{kind:outage,node:0,at_s:1,for_s:6}]""",
    "ferries": "scenario=hm_ld_ruins placement=remote_areas query=ls_lc_far workload.rounds=2",
    "pulled": """network=ideal query.text={rare} workload=poisson workload.duration_s=20 placement=centralized
        workload.period_s_by_stream={A:10,E:0.5} communication=push_pull""",
    "patient": "query=hs_hc scenario.speed=2 workload.rounds=3",
    "moving": """query=hs_hc network=ideal placement=optimal adaptation=periodic adaptation.period_s=25
        scenario.speed=1 workload.rounds=1""",
    "nothing": "network=ideal query.text=A[value>1000] workload=poisson workload.duration_s=5",
}


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """Gives the folder of one of RUNS, which is simulated when it is first asked for."""
    folder = tmp_path_factory.mktemp("archives")
    (folder / "contacts.csv").write_text(CONTACTS)

    @cache
    def simulated(name):
        overrides = [each.replace("{contacts}", str(folder / "contacts.csv")) for each in RUNS[name].split()]
        overrides = [each.replace("{grouped}", "A{2} group by producer") for each in overrides]
        overrides = [each.replace("{rare}", "E -> A within 5s") for each in overrides]
        run_once(overrides, folder / name)
        return folder / name

    return simulated


@pytest.fixture(scope="module")
def page():
    """One tab serves all tests, as a new one takes long."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("the replay page was not tested in a browser: chromium is not on the PATH")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"]).new_page()
        yield Page(tab)


@pytest.fixture
def view(page, dcep, tmp_path):
    """Opens the page of `dcep view`. No test may leave anything on the console, or make a request."""
    file = tmp_path / "page.html"

    def opened(*arguments):
        succeeded, _, messages = dcep("view", *arguments, "--out", file)
        assert succeeded, messages
        return page.open(file)

    yield opened
    page.settle()
    assert page.errors == []
    assert set(page.requests) == {file.as_uri()}
