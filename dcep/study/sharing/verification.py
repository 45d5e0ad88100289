"""All the checks of an archive, from the cheapest to the dearest."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dcep.archive.reader import Archive
from dcep.archive.schema import FIGURES, REPORT
from dcep.study.provenance import provenance
from dcep.study.sharing.findings import Finding, guarded
from dcep.study.sharing.inputs import Inputs
from dcep.study.sharing.integrity import Tables, check_configs, check_files
from dcep.study.sharing.recipes import recipe_of
from dcep.study.sharing.recomputing import check_claims, check_metrics
from dcep.study.sharing.rerunning import check_plug_ins, check_rerun, sample
from dcep.study.sharing.wording import counted


def verify(
    archive: Archive, rerun: int = 0, run_ids: Sequence[str] = (), input_folders: Sequence[Path] = ()
) -> Iterator[Finding]:
    inputs, tables = Inputs(archive, input_folders), Tables(archive)
    recipe = recipe_of(archive, inputs)
    runs = sample(tables, recipe, rerun, run_ids)
    yield from tables.check(recipe.logged)
    if recipe.logged:
        yield from guarded(archive, "run digests", tables.check_run_digests())
    yield from guarded(archive, "configs", check_configs(tables, recipe))
    yield from guarded(archive, "files", check_files(archive, inputs))
    yield from guarded(archive, "metrics", check_metrics(tables, recipe))
    yield from guarded(archive, "claims", check_claims(tables, recipe))
    yield from check_plug_ins(tables, recipe)
    for run in runs:
        yield from guarded(archive, "rerun", check_rerun(tables, recipe, run))
    if rest := tables.runs.height - len(runs):
        yield Finding("unchecked", "rerun", f"{counted(rest, 'run')} not simulated again; see --rerun")
    if archive.path(REPORT).exists() or archive.path(FIGURES).exists():
        yield Finding("unchecked", "figures", "whether the figures and the report show what the tables hold")


def unlike_this_code(archive: Archive) -> list[str]:
    """The versions that differ between the archive and this installation."""
    return [
        f"{name} {archive.manifest[part].get(name)} (here {own})"
        for part, versions in provenance().items()
        if part in ("code", "dependencies")
        for name, own in versions.items()
        if archive.manifest[part].get(name) != own
    ]
