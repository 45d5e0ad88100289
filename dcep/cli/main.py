"""The commands, and how errors reach the user."""

import importlib
import pkgutil
import sys
from typing import Annotated

import typer

from dcep import __version__, cli
from dcep.errors import InputError

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)

# Each other public module here defines the command of its own name.
for name in (module.name for module in pkgutil.iter_modules(cli.__path__)):
    if name != "main" and not name.startswith("_"):
        command = getattr(importlib.import_module(f"{cli.__name__}.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command()(command)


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
    try:
        app(prog_name="dcep")
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
