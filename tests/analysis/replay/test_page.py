"""The page in a real browser, held to the archive."""

import math
import re

import polars as pl
import pytest

from dcep.analysis.applications import TITLES
from dcep.analysis.explanation.misses import missed
from dcep.analysis.metrics import application_metrics
from dcep.analysis.replay import thinning
from dcep.archive.reader import Archive
from dcep.study.reading import logged_run
from tests.analysis.replay.pages import (
    AREA,
    CARRIED,
    EVENT,
    LINK,
    LOST,
    OPERATOR,
    RELAY,
    WHITE,
    altered,
    places,
    same_points,
    table,
)

pytestmark = pytest.mark.slow

HOSTILE = "</script><!--<img src=x onerror=alert(1)>{{7*7}}\u2028&amp;"


def during(rows, time_s, start="time_ns", end="end_ns"):
    return rows.filter(pl.col(start) <= time_s * 1e9, (pl.col(end) > time_s * 1e9).fill_null(True))


def misses(folder):
    return missed(logged_run(Archive(folder), None)).sort("due_ns", maintain_order=True)


def test_it_plays_seeks_and_follows_the_keys(view, archive):
    page = view(archive("heuristic"))
    start, before = page.time_s, page.map().centres(fill=RELAY)
    page.tab.keyboard.press("Space")
    while page.time_s < start + 0.1:
        pass
    page.tab.get_by_role("button", name="Pause").click()
    paused = page.time_s
    assert page.time_s == paused
    assert not same_points(page.map().centres(fill=RELAY), before)

    page.tab.get_by_label("Speed").select_option("5")
    page.tab.get_by_role("slider", name="Time").fill("40")
    for key, time_s in ("ArrowRight", 45), ("Shift+ArrowRight", 95), ("ArrowLeft", 90):
        page.tab.keyboard.press(key)
        assert page.time_s == time_s

    page.tab.get_by_label("Speed").select_option("10000")
    page.tab.get_by_role("button", name="Play").click()
    while page.texts("#play") == ["Pause"]:
        pass
    assert page.time_s == pytest.approx(table(archive("heuristic"), "phases")["end_ns"].item() / 1e9)


def test_nodes_links_and_hosts_are_where_the_archive_has_them(view, archive):
    folder = archive("migrating")
    page, placements = view(folder), set()
    changes = pl.concat(
        [table(folder, "hosts").with_columns(n=1), table(folder, "removals").with_columns(n=-1)]
    )
    for time_s, down in (10, []), (91.5, []), (120.25, [9]), (200, []):
        page.seek(time_s)
        at = places(folder, time_s)
        drawn = page.map().anchored(at[0])
        assert same_points(drawn.centres(fill=RELAY), [at[node] for node in range(7, 30) if node not in down])
        assert same_points(drawn.centres(fill=WHITE), [at[node] for node in down])
        links = during(table(folder, "links"), time_s, "up_ns", "down_ns").select("a", "b").rows()
        assert same_points(
            drawn.lines(stroke=LINK), [[at[a], at[b]] for a, b in links if not {a, b} & {*down}]
        )

        net = (
            changes.filter(pl.col("time_ns") <= time_s * 1e9).group_by("operator_id", "node").agg(pl.sum("n"))
        )
        hosts = dict(net.filter(pl.col("n") > 0).select("operator_id", "node").rows())
        chips = {int(text["text"]): text["at"] for _, text in drawn.chips()}
        assert chips.keys() == hosts.keys()
        assert all(math.dist(chips[id], drawn.pixels(at[node])) < 70 for id, node in hosts.items())
        tree = zip(page.texts(".tree .name"), page.texts(".tree .host"), strict=True)
        assert {int(name.split(":")[0]): int(host[3:]) for name, host in tree if host != "no host"} == hosts
        placements.add(str(sorted(hosts.items())))
    assert len(placements) > 2
    assert page.texts("h2") == ["optimal (oracle)"]

    paused = table(folder, "activations").filter(~pl.col("active")).row(0, named=True)
    page.seek(round(paused["time_ns"] / 1e9 + 0.01, 3))
    hollow = [mark["text"] for mark in page.map().texts if mark["ink"] == OPERATOR]
    assert str(paused["operator_id"]) in hollow and len(hollow) < len(hosts)

    moves = table(folder, "migrations")
    time_s = round(moves["time_ns"][0] / 1e9 + 0.1, 3)
    page.seek(time_s)
    at, begun = places(folder, time_s), moves.filter(pl.col("time_ns") <= time_s * 1e9)
    arrows = [[at[origin], at[to]] for origin, to in begun.select("origin", "destination").rows()]
    assert same_points(page.map().anchored(at[0]).lines(stroke=OPERATOR, width=2), arrows)


def test_hops_and_losses_are_drawn_and_filtered_by_kind(view, archive):
    folder = archive("centralized")
    page, hops = view(folder), table(folder, "messages").filter(pl.col("attempts") > 0, kind="event")
    time_s = round(hops.filter(outcome="out_of_range")["end_ns"][0] / 1e9 + 0.01, 3)
    page.seek(time_s)
    at = places(folder, time_s)
    recent = during(hops.with_columns(pl.col("end_ns") + 600_000_000), time_s)
    ways = [
        [at[sender], at[receiver] if outcome == "delivered" else (at[sender] + at[receiver]) / 2]
        for sender, receiver, outcome in recent.select("sender", "receiver", "outcome").rows()
    ]
    drawn = page.map().anchored(at[0])
    assert same_points(drawn.lines(stroke=EVENT), ways)
    sender, receiver = recent.filter(outcome="out_of_range").select("sender", "receiver").row(0)
    crosses = [(one + other) / 2 for one, other in drawn.lines(stroke=LOST)]
    assert any(same_points([cross], [(at[sender] + at[receiver]) / 2]) for cross in crosses)

    page.tab.get_by_role("checkbox", name="event").uncheck()
    assert page.map().lines(stroke=EVENT) == []


def test_a_click_on_a_miss_picks_out_the_hop_that_failed_and_where_it_was_lost(view, archive):
    runs = [archive("heuristic"), archive("centralized")]
    page = view(runs[0], "--beside", runs[1])
    assert page.texts("h2") == ["heuristic", "centralized"]
    assert page.texts("#notes") == []
    for folder, score, listed in zip(
        runs, page.texts(".score"), page.tab.locator(".list").all(), strict=True
    ):
        metrics = table(folder, "metrics").row(0, named=True)
        assert f"{metrics['true_positives']} of {metrics['expected']} detected" in score
        assert f"{metrics['overhead_messages']:,} hops sent" in score
        assert listed.locator("option.missed").count() == metrics["expected"] - metrics["true_positives"]

    def check(side, miss):
        assert miss["detail"] in page.texts(".why")[side]
        hop = table(runs[side], "messages").filter(pl.col("end_ns") // 1000 == round(page.time_s * 1e6))
        sender, receiver = hop.filter(outcome="out_of_range").select("sender", "receiver").row(0)
        assert f"Node {sender} sent it to node {receiver}, which was no longer in range" in miss["detail"]
        at = places(runs[side], page.time_s)
        drawn = page.map(side).anchored(at[0])
        assert same_points(drawn.lines(stroke=LOST, width=4), [[at[sender], at[receiver]]])
        assert f"failed hop {sender} → {receiver}" in drawn.words

        page.tab.locator(".steps").nth(side).locator(".missed").click()
        assert page.time_s == pytest.approx(miss["time_ns"] / 1e9, abs=1e-6)
        at = places(runs[side], page.time_s)
        assert same_points(page.map(side).anchored(at[0]).centres(fill=LOST), [at[miss["node"]]])

    page.choose("missed", side=1)
    check(1, misses(runs[1]).row(0, named=True))
    assert "heuristic missed it too" in page.texts(".why")[1]
    page.tab.keyboard.press("n")
    check(1, misses(runs[1]).row(1, named=True))

    last, lane = misses(runs[0]).row(-1, named=True), page.tab.locator(".lane canvas").first
    share = last["due_ns"] / max(table(folder, "phases")["end_ns"].item() for folder in runs)
    box = lane.bounding_box()
    lane.click(position={"x": share * box["width"], "y": box["height"] - 6})
    check(0, last)
    page.seek(page.time_s + 5)
    assert "lost here" not in page.map(0).words


def test_moving_proximities_broadcasts_and_absent_nodes(view, archive):
    folder = archive("ambulance")
    page, at = view(folder), places(folder, 35.5)
    page.seek(35.5)
    producers = sorted(table(folder, "proximities")["producer"])
    drawn = page.map().anchored(at[producers[0]], AREA)
    assert len(at) < table(folder, "nodes").height
    assert same_points(drawn.centres(fill=RELAY), [at[node] for node in at if node not in producers])
    assert same_points(drawn.circles(stroke=AREA), [[*at[node], 200] for node in producers])
    events = table(folder, "messages").filter(kind="event").with_columns(pl.col("end_ns") + 600_000_000)
    senders = during(events, 35.5)["sender"]
    assert len(senders) and same_points(drawn.centres(stroke=EVENT), [at[node] for node in senders])

    miss = misses(folder).row(0, named=True)
    page.tab.keyboard.press("n")
    assert page.time_s == pytest.approx(miss["time_ns"] / 1e9, abs=1e-6)
    assert miss["detail"] in page.texts(".why")[0]


def test_a_fixed_rectangle_lies_around_its_reference_point(view, archive):
    folder = archive("rectangle")
    page, area = view(folder), table(folder, "proximities").row(0, named=True)
    drawn = page.map().anchored(places(folder, page.time_s)[area["producer"]], AREA)
    assert same_points(drawn.rectangles(stroke=AREA), [[area["x_m"] - 100, area["y_m"] - 50, 600, 300]])


def test_mobile_queries_have_their_ranges(view, archive):
    folder = archive("mobile")
    page, ranges = view(folder), during(table(folder, "ranges"), 107)
    page.seek(107)
    anchor = places(folder, 107)[table(folder, "queries")["sink"].min()]
    circles = lambda: page.map().anchored(anchor).circles(stroke=AREA)  # noqa: E731
    assert ranges.height == 3
    assert same_points(circles(), ranges.select("x_m", "y_m", "radius_m").rows())
    page.tab.select_option("#query", "2")
    page.tab.get_by_label("only this query").check()
    assert same_points(circles(), ranges.filter(query_id=2).select("x_m", "y_m", "radius_m").rows())


def test_a_contact_trace_is_laid_out_and_shows_carried_copies(view, archive):
    folder = archive("contacts")
    page = view(folder)
    page.seek(105)
    drawn, held = page.map(), during(table(folder, "carried"), 105).group_by("node").len()["len"]
    assert {"ann", "bob", "cat · A", "dan · B", "No positions: laid out by contact"} <= {*drawn.words}
    assert len(drawn.lines(stroke=LINK)) == 2
    assert len(held) and sorted(
        int(mark["text"]) for mark in drawn.texts if mark["ink"] == CARRIED
    ) == sorted(held)


def test_a_bundle_shows_how_many_events_it_has(view, archive):
    folder = archive("bundles")
    id, events = table(folder, "bundles").group_by("original_id").len().sort("len").row(-1)
    page = view(folder)
    page.seek(table(folder, "messages").filter(message_id=id)["time_ns"].min() / 1e9 + 0.01)
    assert events > 2 and str(events) in [mark["text"] for mark in page.map().texts if mark["ink"] == WHITE]
    assert "bundle of events" in page.texts("#legend li")


def test_many_queries_without_a_miss_on_a_narrow_screen(view, archive):
    folder = archive("many")
    page = view(folder)
    page.tab.set_viewport_size({"width": 360, "height": 700})
    page.tab.select_option("#query", "20")
    hosts = table(folder, "hosts").filter(query_id=20)["node"]
    assert sorted(page.texts(".tree .host")) == sorted(f"on {node}" for node in hosts)
    assert page.texts(".why")[0].startswith("Nothing was missed.")
    assert page.tab.evaluate("document.documentElement.scrollWidth") == 360


def test_a_run_that_expects_nothing_beside_one_that_moves_otherwise(view, archive):
    page = view(archive("nothing"), "--beside", archive("heuristic"))
    assert page.texts(".why")[0] == "No event was expected in this run."
    assert "differ in their movement" in page.texts("#notes")[0]
    page.seek(10_000)
    assert any(re.match("This run ended at", word) for word in page.map(0).words)


def test_a_thinned_page_says_so_and_still_shows_a_miss(view, archive, monkeypatch):
    limits = thinning.Limits(traffic=50, corners=100, spans=500, marks=3)
    monkeypatch.setattr(thinning, "Limits", lambda: limits)
    page = view(archive("centralized"))
    for what in "of the messages are shown", "corners", "links", "misses":
        assert what in page.texts("#notes")[0]
    page.tab.keyboard.press("n")
    assert "failed hop 0 → 9" in page.map().words


def test_hostile_text_stays_text(view, archive, tmp_path):
    def hostile(*names):
        return lambda rows: rows.with_columns(**dict.fromkeys(names, pl.lit(HOSTILE)))

    folder = altered(
        archive("centralized"),
        tmp_path / "hostile",
        nodes=hostile("label"),
        queries=hostile("text"),
        operators=hostile("text"),
        runs=hostile("placement", "scenario"),
        messages=lambda rows: rows.with_columns(pl.col("kind").replace("ack", HOSTILE)),
    )
    page = view(folder)
    page.tab.keyboard.press("n")
    for selector in "h2", ".text", ".tree title", ".why", ".steps", ".list", "#kinds":
        assert HOSTILE in page.texts(selector)[0]
    assert HOSTILE[:40] in page.tab.title()
    assert page.tab.locator("img").count() == 0
    assert page.tab.locator("script").count() == 2


def test_the_policy_forbids_requests_and_other_scripts(view, archive):
    page = view(archive("nothing"))
    assert page.tab.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"
    script = "Object.assign(document.createElement('script'), { text: 'window.ran = true' })"
    assert page.tab.evaluate(f"document.body.append({script}), window.ran") is None
    assert page.errors and all("Content Security Policy" in error for error in page.errors)
    page.errors.clear()


def test_each_application_has_its_score_and_its_misses(view, archive):
    folder = archive("mixed")
    page, lost = view(folder), misses(folder)
    (score,) = page.texts(".score")
    for name in sorted(TITLES.keys() - {"own"}):
        title = TITLES[name]
        own = application_metrics(Archive(folder).table, name).row(0, named=True)
        assert f"{title.lower()} {own['true_positives']} of {own['expected']} detected" in score
        assert lost.filter(application=name).height == own["expected"] - own["true_positives"] > 0
    assert len(page.texts(".list option.missed")) == lost.height
    assert page.texts("#query option") == ["0", "1 (range)", "2 (range)"]


def test_a_backhaul_is_drawn_with_its_servers_north_of_the_map(view, archive):
    folder = archive("backhaul")
    page = view(folder)
    page.seek(95)
    drawn, attached = page.map(), during(table(folder, "attachments"), 95)
    at = {mark["text"]: mark["at"] for mark in drawn.texts}
    assert at["cloud"][1] < at["edge"][1] < min(y for _, y in drawn.centres(fill=RELAY)) + 20
    wires = [("cloud", "edge"), ("edge", "rsu0"), ("edge", "rsu1")]
    ends = [list(map(at.get, wire)) for wire in wires]  # a label is beside its node
    assert same_points(drawn.lines(stroke="#6b7787", width=2.5), ends, within=45)
    assert len(drawn.lines(stroke="#7b4fb3")) == attached.height > 0
    legend = page.texts("#legend li")
    assert {"roadside unit", "server", "cloud", "wired link", "attachment", "cellular hop"} <= set(legend)


def test_operators_on_many_producers_are_dots_and_no_chips(view, archive):
    page = view(archive("producers"))
    page.seek(92)
    drawn = page.map()
    assert len(drawn.centres(fill=OPERATOR)) == 10
    assert not [mark for mark in drawn.texts if mark["ink"] == WHITE]
    assert page.texts(".operator .host") == ["10 nodes"]
    assert {"one of many sources", "with its own operators"} <= set(page.texts("#legend li"))
