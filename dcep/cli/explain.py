"""`dcep explain`"""

from typing import Annotated

import typer

from dcep.cli._options import ArchivePath

EXAMPLES = 1


def explain(
    archive: ArchivePath,
    run_id: Annotated[
        str | None, typer.Argument(metavar="[RUN_ID]", help="Or its start. Needless if there is one run.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every event as JSON.")] = False,
    every: Annotated[
        bool, typer.Option("--all", help="List every event, and not one of each cause.")
    ] = False,
) -> None:
    """Name the cause of each missed, false and repeated event of a run, and split its delays."""
    from dcep.analysis.explanation import misses
    from dcep.archive.reader import Archive
    from dcep.study.reading import logged_run

    log = logged_run(Archive(archive), run_id)
    explanation = misses.explain(log)
    if as_json:
        print(misses.as_json(log.run_id, explanation))
    else:
        print(misses.as_text(explanation, None if every else EXAMPLES))
