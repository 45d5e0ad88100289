"""What the manual names exists, and its reference is that of the code."""

import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import dcep as package
from dcep.analysis.verdicts import VERDICTS, tally
from dcep.core.settings import Settings
from dcep.study.project import create_project
from docs.tools import reference
from tests.support import config

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("[!.]*/README.md"), *ROOT.glob("docs/**/*.md")])
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r'\]\(([^)\s]+)\)|src="([^"]+)"')
PATH = re.compile(r"(?<![\w/.-])(?:dcep|tests|benchmarks|docs|workflow)/[\w/.*-]*[\w/*]")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    """As GitHub makes them of headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def numbers(text):
    return [int(each) for each in re.findall(r"\d+", text)]


def resolves(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@each_page
def test_relative_links_resolve(page):
    links = [link or image for link, image in LINK.findall(prose(page))]
    assert [link for link in links if "://" not in link and not resolves(page, link)] == []


@each_page
def test_named_paths_exist(page):
    assert [path for path in PATH.findall(page.read_text()) if not any(ROOT.glob(path))] == []


def test_the_readme_counts_the_verdicts_of_the_references():
    readme, total = (ROOT / "README.md").read_text(), Counter()
    for study, cells in re.findall(r"^\| \[`(\w+)`\][^|]+\|[^|]+\|(.+)", readme, re.MULTILINE):
        claims = package.read(ROOT / "results" / "reference" / study, "claims").collect().to_dicts()
        verdicts = Counter(tally([each for each in claims if each["section"]]))  # our targets cite none
        assert numbers(cells) == [verdicts[each] for each in VERDICTS], study
        total += verdicts
    headline = re.search(r"The papers' claims:.+", readme)[0]
    assert numbers(headline) == [total.total(), *(total[each] for each in VERDICTS)]


def test_the_pages_that_the_code_cites_exist():
    sources = [
        path
        for folder in ("dcep", "config", "workflow", "benchmarks")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".yaml", ".smk", ".lark", ".html")
    ]
    cited = {
        each for path in sources for each in re.findall(r"docs/[\w/]+\.md(?:#[\w-]+)?", path.read_text())
    }
    assert cited and [link for link in cited if not resolves(ROOT / "README.md", link)] == []


def test_the_keys_that_the_pages_name_exist():
    known = set(re.findall(r"^\| `(\w+\.\w+)", (reference.FOLDER / "config.md").read_text(), re.MULTILINE))
    groups = "|".join({key.partition(".")[0] for key in known})
    text = "".join(page.read_text() for page in PAGES if reference.FOLDER not in page.parents)
    named = set(re.findall(rf"(?<=[`' ])(?:{groups})\.[a-z_]+(?=[`=.])", text))
    files = {name for name in named if name.endswith((".py", ".md", ".txt", ".parquet"))}
    assert len(named) > 30 and named - files - known <= {"placement.max_hops", "scenario.alpha"}


@pytest.mark.slow
def test_the_runs_that_the_pages_show_are_valid(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    create_project(tmp_path)
    text = "".join(page.read_text() for page in PAGES).replace("\\\n", "")
    runs = [line.partition("--out")[0] for line in re.findall(r"^dcep run (.+=.+)", text, re.MULTILINE)]
    packaged = [run for run in runs if "nearest_child" not in run and "motes.csv" not in run]
    assert len({config(*shlex.split(run, comments=True)).run_id() for run in packaged}) > 8


@pytest.mark.slow
def test_the_committed_reference_is_up_to_date():
    """In a process of its own, where no test has registered a part."""
    subprocess.run([sys.executable, "-m", "docs.tools.reference", "--check"], cwd=ROOT, check=True)


def test_a_key_gets_the_comment_at_its_field():
    class Inner(Settings):
        # Above,
        # on two lines.
        depth_m: float = 2.0
        mark: str = "#"  # beside it

    class Outer(Settings):
        inner: Inner = Inner(depth_m=3)
        others: list[Inner] = []  # more of them

    assert list(reference.key_rows(Outer, "top")) == [
        ("`top.inner.depth_m`", "number", "`3`", "Above, on two lines."),
        ("`top.inner.mark`", "text", "`#`", "beside it"),
        ("`top.others`", "list of block", "`[]`", "more of them"),
        ("`top.others[].depth_m`", "number", "`2`", "Above, on two lines."),
        ("`top.others[].mark`", "text", "`#`", "beside it"),
    ]


@pytest.mark.parametrize(
    ("tables", "fault"),
    [
        ({"hops": ["node", "bytes", "new"]}, "hops.new has no description"),
        ({"hops": ["node"]}, "there is no column hops.bytes"),
        ({"hops": ["bytes"]}, "no table needs the common column node"),
        ({"hops": ["node", "bytes"], "new": []}, "the table new has no description"),
        ({"new": []}, "there is no table hops"),
    ],
)
def test_a_missing_or_stale_description_is_refused(tables, fault):
    hops = {"about": "A row per hop.", "columns": {"bytes": "its size"}}
    described = {"about": "", "common": {"node": "where"}, "sections": {"All": {"hops": hops}}}
    with pytest.raises(reference.Undescribed, match=fault):
        reference.columns_page(
            {name: dict.fromkeys(each, "Int64") for name, each in tables.items()}, described
        )
