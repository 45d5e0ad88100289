"""Following an event or a change in a real browser, and the keys, the wheel and the address."""

from functools import partial
from itertools import combinations

import numpy as np
import polars as pl
import pytest

from dcep.analysis.replay import thinning
from tests.analysis.replay.pages import HIGHLIGHT, OPERATOR, RELAY, places, same_points, table

pytestmark = pytest.mark.slow

FERRIES = 7, 8, 9, 10  # of hm_ld_ruins


def seconds(time_ns):
    return f"{time_ns // 1000 / 1e6:.3f} s"


def test_an_event_is_followed_over_a_ferry_to_the_sink(view, archive):
    folder = archive("ferries")
    page, notified = view(folder), table(folder, "notifications").filter(expected_id=1).row(0, named=True)
    page.choose("event 1 · delivered")
    assert page.time_s == pytest.approx(table(folder, "expected")["start_ns"][1] / 1e9)
    assert f"Delivered at {seconds(notified['time_ns'])}" in page.texts(".why")[0]

    ride = page.tab.locator(".steps .carried", has_text="Ferry").last
    words = ride.locator("span").text_content().split()
    ferry, event = int(words[1]), int(words[4].rstrip("."))
    ride.click()
    page.seek(time_s := round(page.time_s + 1, 3))
    held = table(folder, "carried").filter(pl.col("time_ns") <= time_s * 1e9, pl.col("end_ns") > time_s * 1e9)
    held, at = held.join(table(folder, "contents"), "message_id"), places(folder, time_s)
    drawn = page.map().anchored(at[0])
    assert event in held.filter(node=ferry)["event_id"]
    assert same_points(drawn.centres(fill=HIGHLIGHT), [at[ferry]])
    assert {word for word in drawn.words if "ferry" in word} == {f"ferry {node}" for node in FERRIES}
    copies, events = (
        held.filter(node=ferry).select(pl.len(), pl.col("event_id").drop_nulls().n_unique()).row(0)
    )
    assert drawn.words[drawn.words.index(f"ferry {ferry}") + 1].startswith(f"{copies} ({events} event")
    made = table(folder, "events").join(held.filter(node=ferry), "event_id", "semi")
    for id, count in made.group_by("operator_id").len().rows():
        assert f"{count} event{'s' * (count > 1)} of operator {id}" in page.texts(".ferries li")[ferry - 7]

    page.tab.locator(".steps").press("End")
    assert page.time_s == pytest.approx(notified["time_ns"] / 1e9, abs=1e-6)
    assert "is notified" in page.texts(".steps [aria-selected]")[0]
    page.tab.keyboard.press(",")
    assert "is notified" not in page.texts(".steps [aria-selected]")[0]


def test_migrations_and_faults_are_in_the_list_and_on_the_timeline(view, archive):
    folder = archive("migrating")
    page, moves = view(folder), table(folder, "migrations")
    listed = page.texts(".list .migration")
    assert len(listed) == moves.height
    for time_ns, id, origin, to in moves.select("time_ns", "operator_id", "origin", "destination").rows():
        words = f"{seconds(time_ns)} · Operator {id} migrates from node {origin} to node {to}"
        assert any(entry.startswith(words) for entry in listed)
    assert page.texts(".list .fault") == [
        "110.000 s · Node 9 crashes. It lasts 30.000 s.",
        "115.000 s · Memory is scarce on node 1. It lasts 10.000 s.",
    ]
    lane, end_ns = page.tab.locator(".lane canvas"), table(folder, "phases")["end_ns"].item()
    lane.click(position={"x": 110e9 / end_ns * lane.bounding_box()["width"], "y": 26})
    assert page.time_s == 110 and "Node 9 crashes" in page.texts(".why")[0]

    page.seek(round(moves["time_ns"].max() / 1e9 + 3, 3))  # long after it has ended
    assert "migrates" in page.texts(".news")[0] and page.map().lines(stroke=OPERATOR, width=2)


def test_beside_a_miss_the_other_run_tells_when_it_delivered(view, archive):
    page = view(archive("centralized"), "--beside", archive("patient"))
    time_ns = table(archive("patient"), "notifications").filter(expected_id=1)["time_ns"].min()
    page.choose("event 1 · missed")
    assert f"heuristic delivered it at {seconds(time_ns)}" in page.texts(".why")[0]
    assert "is notified" in page.texts(".steps")[1]
    page.tab.locator("button.twin").click()
    assert page.time_s == pytest.approx(time_ns / 1e9, abs=1e-6)


def test_an_event_of_other_readings_is_no_twin(view, archive):
    page = view(archive("centralized"), "--beside", archive("migrating"))
    page.choose("event 1 · missed")
    assert "delivered" not in "".join(page.texts(".why")) and "none is the same" in page.texts(".why")[1]


def overlap(one, other):
    return all(a[0] < b[1] - 0.01 and b[0] < a[1] - 0.01 for a, b in zip(one, other, strict=True))


@pytest.mark.parametrize(("name", "operators"), [("ferries", 1), ("centralized", 11)])
def test_words_and_chips_cover_no_other_and_stay_on_the_map(view, archive, name, operators):
    page = view(archive(name))
    page.tab.keyboard.press("j")
    page.tab.keyboard.press("j")
    start = table(archive(name), "phases")["readings_ns"].item() / 1e9
    for width, after_s in (1280, 30), (1280, 75), (400, 50):
        page.tab.set_viewport_size({"width": width, "height": 800})
        page.seek(start + after_s)
        drawn, size = page.map(), page.tab.locator(".map").bounding_box()
        chips = drawn.chips()
        others = [mark["box"] for mark in drawn.texts if mark not in [text for _, text in chips]]
        boxes = [box for box, _ in chips] + others
        assert len(chips) >= operators
        assert not [pair for pair in combinations(boxes, 2) if overlap(*pair)]
        assert np.min(boxes) >= 0 and (np.max(boxes, (0, 2)) <= (size["width"], size["height"])).all()


def test_space_plays_wherever_the_focus_is(view, archive):
    page = view(archive("migrating"))
    tab, box = page.tab, page.tab.get_by_role("checkbox", name="event")
    for focus in (
        lambda: tab.fill("#clock", "100"),
        tab.get_by_role("button", name="Zoom in").click,
        tab.locator("#play").focus,
        tab.get_by_label("Speed").focus,
        lambda: page.choose("crashes"),
        box.focus,
    ):
        focus()
        for label in "Pause", "Play":
            tab.keyboard.press("Space")
            assert page.texts("#play") == [label]
    assert box.is_checked()
    tab.keyboard.press("Enter")
    assert not box.is_checked()


def test_the_wheel_zooms_about_the_pointer(view, archive):
    page = view(archive("migrating"))
    before, box = np.array(page.map().centres(fill=RELAY)), page.tab.locator(".map").bounding_box()
    pointer = np.round(before[0] + (box["x"], box["y"]))
    page.tab.mouse.move(*pointer)
    page.tab.mouse.wheel(0, -30)
    while same_points(page.map().centres(fill=RELAY), before):
        pass
    pointer -= (box["x"], box["y"])
    assert same_points(page.map().centres(fill=RELAY), pointer + (before - pointer) * 2**0.1, within=0.2)
    page.tab.keyboard.press("0")
    assert same_points(page.map().centres(fill=RELAY), before)


def test_an_event_that_a_page_has_no_room_for_is_refused_with_its_remedy(view, archive, monkeypatch):
    monkeypatch.setattr(thinning, "Limits", partial(thinning.Limits, marks=3, steps=0))
    page = view(archive("many"))
    page.choose("event 0 of query 0")
    assert page.texts(".story .none") == [
        "This page has no room for its way. Write it again with --event 0:0."
    ]
    page.tab.evaluate("location.hash = 'event=1:1'")
    page.tab.get_by_text("does not list event 1:1. Write it again with --event 1:1.").wait_for()


def test_the_address_keeps_the_instant_and_the_choice(view, archive):
    page = view(archive("heuristic"), "--beside", archive("centralized"))
    page.choose("event 2", side=1)
    page.seek(123.5)
    page.tab.wait_for_url("**#t=123.5&event=0:2&run=2")
    why = page.texts(".why")
    page.tab.reload()
    page.tab.wait_for_selector("main")
    assert (page.time_s, page.texts(".why")) == (123.5, why)

    page.tab.evaluate("location.hash = 't=1e99&event=<b>&change=length&run=-1&query=x'")
    while page.time_s == 123.5:
        pass
    assert page.texts(".steps") == ["", ""]
