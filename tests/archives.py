"""Makes small archives, and edits them as a careless or a careful forger would."""

import json
import shutil
import zipfile

import polars as pl

from dcep.analysis.claims import write_claims
from dcep.analysis.results import Results
from dcep.analysis.spec import Study
from dcep.archive.digest import combined, frame_digest
from dcep.archive.reader import Archive
from dcep.archive.schema import RUN_TABLES, file_name
from dcep.archive.writer import describe
from dcep.study.assemble import assemble
from dcep.study.plan import plan_study
from dcep.study.verification.verify import verify

SMALL = ["query=hs_lc", "workload.rounds=2"]
MANY = ["network=olsr", "queries.copies=2", "queries.sinks=2", "placement=centralized,heuristic", "seed=1,2"]
CLAIM = {
    "claim": "=The heuristic <b>saves</b>",
    "sweep": "sweep",
    "metric": "event_messages",
    "statistic": "reduction",
    "of": {"placement": "heuristic"},
    "against": {"placement": "centralized"},
    "direction": "above",
}


def build(folder, *overrides, small=True, **study):
    study = Study.model_validate({"title": "test", **study})
    given = {word.partition("=")[0]: word for word in ("network=ideal", *SMALL * small, *overrides)}
    assemble(plan_study(study, list(given.values())), folder.parent / "cache", folder)
    describe(study, folder)
    write_claims(Results(folder))
    return folder


def copy(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "copy")


def zipped(folder, path, prefix="", extra=()):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for member in sorted(folder.rglob("*")):
            file.write(member, prefix + member.relative_to(folder).as_posix())
        for member, content in extra:
            file.writestr(member, content)
    return path


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def _path(folder, table):
    path = folder / file_name(table)
    return path / "part-00000.parquet" if path.is_dir() else path


def edit(folder, table, change):
    change(pl.read_parquet(_path(folder, table))).write_parquet(_path(folder, table))


def forge(folder, table, change):
    """Edits a table, and repairs every count and digest."""
    edit(folder, table, change)
    names = list(Archive(folder).names)
    logs = {
        name: {
            id: frame_digest(rows.drop("run_id"))
            for (id,), rows in pl.read_parquet(_path(folder, name)).group_by("run_id", maintain_order=True)
        }
        for name in sorted(names)
        if name in RUN_TABLES
    }

    def with_digests(runs):
        digests = (
            combined((name, log[id]) for name, log in logs.items() if id in log) for id in runs["run_id"]
        )
        return runs.with_columns(digest=pl.Series(list(digests)))

    if logs:
        edit(folder, "runs", with_digests)
    for name in names:
        frame = pl.read_parquet(_path(folder, name))
        digest = combined(logs[name].items()) if name in logs else frame_digest(frame)
        entry = {name: {"rows": frame.height, "digest": digest}}
        edit_manifest(folder, lambda manifest, entry=entry: manifest["tables"].update(entry))


def in_row(row, **values):
    """A change to one row."""
    here = pl.int_range(pl.len()) == row
    return lambda frame: frame.with_columns(
        pl.when(here).then(pl.lit(value, frame.schema[name])).otherwise(name).alias(name)
        for name, value in values.items()
    )


def with_config(change):
    def changed(text):
        config = json.loads(text)
        change(config)
        return json.dumps(config)

    return lambda runs: runs.with_columns(config=pl.Series([changed(text) for text in runs["config"]]))


def findings(source, status, until=None, **options):
    """The details by check. Those after the check `until` are not made."""
    found = {}
    for finding in verify(Archive(source), **options):
        if finding.status == status:
            found[finding.check] = found.get(finding.check, "") + finding.detail
        if finding.check == until and until in found:
            break
    return found
