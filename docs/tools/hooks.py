"""MkDocs hooks. The pages are written to be read in the repository, and these fit them to the site."""

import csv
import posixpath
import re
import sys
from pathlib import Path

from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))

from docs.tools.reference import PAGES, Undescribed, table  # noqa: E402

FROM_ROOT = ("CONTRIBUTING.md", "CHANGELOG.md")
LINK = re.compile(r"\[([^\]]+)\]\((?!\w+:|#)([^)#\s]+)(#[^)\s]*)?\)")


def on_files(files, config):
    """The site's reference comes from the code, whatever the committed pages say."""
    for name, write in PAGES.items():
        try:
            files.get_file_from_path(f"reference/{name}").content_string = write()
        except Undescribed as error:
            raise PluginError(str(error)) from None
    for name in FROM_ROOT:
        files.append(File.generated(config, name, abs_src_path=str(ROOT / name)))
    for path in ROOT.glob("docs/measurements/*.csv"):  # GitHub shows these as tables, and so does the site
        header, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
        content = f"# Measurements: `{path.stem}`\n\n{table(header, rows)}"
        files.append(File.generated(config, f"measurements/{path.stem}.md", content=content))


def on_page_markdown(markdown, page, **_):
    here = posixpath.dirname(page.file.src_uri)
    in_repository = "" if page.file.src_uri in FROM_ROOT else posixpath.join("docs", here)

    def relink(link):
        """A link to a file that is not on the site becomes its text."""
        text, target, anchor = link.groups("")
        target = posixpath.normpath(posixpath.join(in_repository, target))
        if target in FROM_ROOT or (target.startswith("docs/") and not target.endswith((".py", ".yaml"))):
            on_site = re.sub(r"\.csv$", ".md", target.removeprefix("docs/"))
            return f"[{text}]({posixpath.relpath(on_site, here or '.')}{anchor})"
        return text

    # GitHub needs a bar in a table's code escaped, where Python-Markdown would show the backslash.
    markdown = re.sub(r"`[^`\n]+`", lambda code: code[0].replace(r"\|", "|"), markdown)
    return LINK.sub(relink, markdown)
