"""Draws replay.png: `python docs/figures/replay.py`. It needs Chromium."""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

RUN = ["query=hs_hc", "scenario.speed=1", "scenario.drain_s=10", "seed=1", "buffer_s=0", "workload.rounds=5"]
MISS = 1  # among those of centralized
WIDTH, HEIGHT = 1280, 860


def dcep(*arguments):
    subprocess.run([sys.executable, "-m", "dcep", *arguments], check=True, stdout=subprocess.DEVNULL)


def screenshot(file):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-lcd-text"]
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, device_scale_factor=1.5)
        page.goto(file.as_uri())
        page.locator(".list").first.locator(".missed").nth(MISS).click()
        page.evaluate("scrollTo(0, 0), new Promise(requestAnimationFrame)")
        steps = page.locator(".story").first.bounding_box()
        above = {"x": 0, "y": 0, "width": WIDTH, "height": steps["y"] + steps["height"] + 5}
        return Image.open(io.BytesIO(page.screenshot(clip=above, full_page=True)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        left, right, file = (Path(scratch, name) for name in ("centralized", "heuristic", "replay.html"))
        for folder in left, right:
            dcep("run", *RUN, f"placement={folder.name}", "--out", folder)
        dcep("view", left, "--beside", right, "--out", file)
        picture = screenshot(file).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1)
    picture.save(Path(__file__).with_suffix(".png"), optimize=True)
