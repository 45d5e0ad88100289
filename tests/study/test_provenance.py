"""The simulator's digest keys the run cache, so it must cover just what a run's rows depend on."""

import grimp
import pytest

from dcep.locations import PACKAGE
from dcep.study.provenance import NOT_SIMULATOR, SIMULATOR, source_digest, sources

WITHOUT_BEHAVIOUR = {"dcep.errors", "dcep.locations"}


def test_the_simulator_imports_nothing_that_its_digest_leaves_out():
    files = sources(*SIMULATOR, but=NOT_SIMULATOR)
    paths = (file.relative_to(PACKAGE.parent) for file in files if file.suffix == ".py")
    covered = {".".join(path.with_suffix("").parts).removesuffix(".__init__") for path in paths}
    graph = grimp.build_graph("dcep", cache_dir=None)
    imported = {other for module in covered for other in graph.find_modules_directly_imported_by(module)}
    assert imported - covered <= WITHOUT_BEHAVIOUR
    assert {name for name in covered if name.startswith("dcep.archive.")} <= imported
    assert any(file.suffix == ".lark" for file in files)


def test_a_source_that_has_moved_is_not_passed_over():
    with pytest.raises(FileNotFoundError):
        source_digest("analysis/nothing")
