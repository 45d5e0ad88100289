"""What the Markdown files point at exists: files, headings and the paths that they name."""

import re
from collections import Counter
from pathlib import Path

import pytest

import dcep as package
from dcep.analysis.verdicts import VERDICTS, tally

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
        verdicts = Counter(
            tally(package.read(ROOT / "results" / "reference" / study, "claims").collect().to_dicts())
        )
        assert numbers(cells) == [verdicts[each] for each in VERDICTS], study
        total += verdicts
    headline = re.search(r"The papers' claims:.+", readme)[0]
    assert numbers(headline) == [total.total(), *(total[each] for each in VERDICTS)]
