"""Who is called best, by how much and how surely, on runs whose answers are known."""

import polars as pl
from pytest import approx

import dcep
from dcep.analysis.headline import headline, outcome, standing
from dcep.analysis.results import Results
from tests.analysis.benchmark.test_ranking import field, runs

NOISY = [100, 104, 97, 101, 99, 103, 98, 102]


def best(*groups, rows=1):
    return outcome(field(*groups).cells()[0], 0.02, rows)


def test_neither_an_oracle_nor_a_policy_that_delivers_too_little_is_best():
    found = best(
        runs("optimal", 1, seeds=8),
        runs("lazy", 2, delivery=0.5, seeds=8),
        runs("dear", NOISY),
        runs("cheap", [each / 2 + seed % 3 for seed, each in enumerate(NOISY)]),
    )
    assert (found.best, found.rival) == (["cheap"], "dear")
    assert found.overhead_ratio.value == approx((402 + 7) / 804)
    assert found.cells()["overhead, %"].startswith("−49 [−")


def test_a_win_by_delivery_shows_what_it_costs():
    cells = best(runs("lazy", 10, delivery=0.5, seeds=30), runs("keen", 30, seeds=30)).cells()
    assert (cells["best"], cells["against"], cells["significant"]) == ("keen", "lazy †", "yes")
    assert cells["overhead, %"].startswith("+200 ") and cells["delivery, points"].startswith("+50 ")


def test_a_narrow_win_is_not_significant_among_many_cases():
    groups = runs("dear", NOISY), runs("cheap", [0.92 * each for each in NOISY[::-1]])
    assert [best(*groups, rows=rows).significant for rows in (1, 1000)] == ["yes", "on its own"]
    assert best(runs("dear", NOISY), runs("cheap", [each - 1 for each in NOISY[::-1]])).significant == "no"


def test_thin_evidence_is_never_significant():
    assert best(runs("a", 1, seeds=1), runs("b", 9, seeds=1)).significant == "untested"
    assert best(runs("a", 1), runs("optimal", 9)).significant == "unopposed"
    assert best(runs("a", 9, delivery=[0.1, 0, 0]), runs("b", 1, delivery=0.0)).significant == "no"
    assert best(runs("a", 1, delivery=0.0), runs("b", 9, delivery=0.0)).cells()["best"] == "nobody"


def test_a_saving_where_nothing_arrives_counts_for_nothing():
    live = runs("dear", 100, query="live"), runs("cheap", 80, query="live")
    dead = runs("dear", 100, 0.0, query="dead"), runs("cheap", 1, 0.0, query="dead")
    found = standing(field(*live, *dead), 0.02)
    assert [each.best for each in found.cases] == [["cheap"], ()]
    assert found.overall[0].overhead_ratio.value == approx(0.8)


def test_many_cases_are_summed_up_by_the_values_of_their_keys():
    groups = [
        group
        for query, share in (("near", 0.5), ("far", 2))
        for size in range(1, 13)
        for group in (
            runs("one", size * share * (1 + size % 2), query=query, size=size),
            runs("other", size, query=query, size=size),
        )
    ]
    found = standing(field(*groups, swept=["size"]), 0.02)
    near, far = found.by_value  # the sizes are too many
    assert (near.keys, near.best, far.best) == ({"query": "near"}, ["one"], ["other"])
    assert [near.overhead_ratio.value, far.overhead_ratio.value] == approx([0.5**0.5, 8**-0.5])
    assert len(found.within(near)) == 12


def test_rounding_shows_no_sign_of_nothing_and_no_loss_as_all():
    cells = best(runs("a", 100_000, delivery=0.9999), runs("b", 100_001, delivery=0.9999)).cells()
    assert cells["delivers"] == "> 99.9 %" and cells["overhead, %"].startswith("0.0 [")


def test_the_table_has_a_row_for_each_case_and_one_for_all(mine):
    table = headline(Results(mine))
    stored = dcep.read(mine).collect()
    assert table["scenario.nodes"].to_list() == ["25", "35", "all"]
    for row in table.head(2).iter_rows(named=True):
        own = stored.filter(pl.col("scenario.nodes") == int(row["scenario.nodes"]))
        cost = dict(own.group_by("placement").agg(pl.col("overhead_messages").sum()).iter_rows())
        assert set(row["best"].split(" = ")) == {name for name in cost if cost[name] == min(cost.values())}
        shown = float(row["overhead, %"].split()[0].replace("−", "-"))
        assert shown == approx(100 * (min(cost.values()) / max(cost.values()) - 1), abs=0.5)
