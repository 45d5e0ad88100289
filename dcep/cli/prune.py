"""`dcep prune`"""

from typing import Annotated

import typer


def prune(
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Only say how much would go.")] = False,
) -> None:
    """Delete the cached runs of other versions of the simulator. Archives stay."""
    from rich.filesize import decimal

    from dcep.study.pruning import prune_cache

    print(f"{'would free' if dry_run else 'freed'} {decimal(prune_cache(dry_run))}")
