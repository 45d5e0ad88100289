"""The commands, and how errors reach the user."""

import sys
from typing import Annotated

import typer

from dcep import __version__
from dcep.cli import archives, contests, explain, plot, projects, queries, run, traces, view
from dcep.core.garbage import collect_rarely
from dcep.errors import InputError

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)

for command in (
    *(projects.init, run.run, projects.sweep, projects.prune, projects.conform),
    *(contests.benchmark, contests.tune),
    *(archives.table, plot.plot, archives.compare, explain.explain, view.view),
    *(archives.pack, archives.verify),
    *(queries.query, queries.match, traces.replay),
):
    app.command()(command)
app.add_typer(traces.trace, name="trace")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"dcep {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Simulate distributed complex event processing over mobile networks."""


def main() -> None:
    collect_rarely()
    try:
        app(prog_name="dcep")
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
