"""The size of `dcep view`'s pages, the time to write and open them, and their frames in headless Chromium."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from harness import DCEP, measure
from playwright.sync_api import sync_playwright
from sweeps import PAPERS, UNPAID

BUSY = [*PAPERS, "query=hs_hc", "scenario.speed=2"]
TEN_MINUTES = ["workload.rounds=8", "scenario.drain_s=30"]
RUNS = {
    "heuristic": [*BUSY, *TEN_MINUTES],
    "centralized": [*BUSY, *TEN_MINUTES, "placement=centralized", UNPAID],
    "long": [*BUSY, "placement=centralized", UNPAID, "workload.rounds=42"],
    "mobile queries": ["mobile_query=proactive", "transport=fixed_timer"],
    "floods": ["scenario=layout_d", "proximity.radius_m=700", "proximity.duration_s=120"],
}
PAGES = [*([name] for name in RUNS), ["centralized", "heuristic"]]

# Plays from the busiest second, and gives the milliseconds between frames.
FRAMES = """async ([start, count]) => {
  const frame = () => new Promise(requestAnimationFrame);
  Object.assign(replay.state, { time: start });
  document.getElementById("play").click();
  const times = [];
  while (times.length <= count && replay.state.playing) times.push(await frame());
  return times.slice(1).map((time, index) => time - times[index]);
}"""


def hops(folder):
    return pl.scan_parquet(folder / "messages")


def played(browser, file, folder):
    """Seconds to open, and the frames from a little before the run's busiest second."""
    second = (pl.col("time_ns") // 10**9).mode().min()
    start_s = max(0, hops(folder).select(second).collect().item() - 5)
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    started = time.perf_counter()
    page.goto(file.as_uri())
    page.wait_for_selector("main")
    open_s = time.perf_counter() - started
    frames = page.evaluate(FRAMES, [start_s, 300])
    page.close()
    return open_s, frames


def main(folder):
    for name, overrides in RUNS.items():
        command = [sys.executable, "-m", "dcep", "run", *overrides, "--out", folder / name]
        subprocess.run(command, check=True, capture_output=True)
    print("| Run | Run, s | Messages | Hops | Page, MB | Write, s | Peak, MB | Open, s | Frame, ms | p95 |")
    print("| --- |" + " ---: |" * 9)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for names in PAGES:
            first, *others = runs = [folder / name for name in names]
            file = folder / "page.html"
            beside = ["--beside", *others] if others else []
            write_s, _, peak_mb, _ = measure(*DCEP, "view", first, *beside, "--out", file, cwd=".")
            open_s, frames = played(browser, file, first)
            counts = [hops(run).select(pl.col("message_id").n_unique(), pl.len()) for run in runs]
            messages, rows = pl.concat(counts).sum().collect().row(0)
            simulated = pl.read_parquet(first / "phases.parquet")["end_ns"].item() / 1e9
            print(
                f"| {' beside '.join(names)} | {simulated:,.0f} | {messages:,} | {rows:,} "
                f"| {file.stat().st_size / 1e6:.2f} | {write_s:.1f} | {peak_mb:.0f} | {open_s:.1f} "
                f"| {statistics.median(frames):.0f} | {statistics.quantiles(frames, n=20)[-1]:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
