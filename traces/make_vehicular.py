"""Makes vehicular.xml.gz with SUMO.

Drivers follow the intelligent driver model through a grid of signals. The script steps in only to have one
of them make an emergency stop now and then, and to break one down. How the others react is up to SUMO.
"""

import argparse
import gzip
import os
import random
import re
import subprocess
import sys
import tempfile
from itertools import permutations
from pathlib import Path

sys.path.append(str(Path(os.environ.get("SUMO_HOME", "/usr/share/sumo"), "tools")))
import traci

VEHICLES = 250  # at a time: another enters as soon as one has left
FILLING_S, RECORDED_S, STEP_S = 200, 420, 0.1
STOP_EVERY_S, STOP_FOR_S = 5, 4  # emergency stops
BREAKDOWN_EVERY_S, BREAKDOWN_FOR_S = 60, 100
BRAKING, HARD_BRAKING = 2.5, 8.0  # m/s²
CLOSE_M = 30

NETWORK = """--grid --grid.x-number 4 --grid.y-number 4 --grid.length 300 --grid.attach-length 150
--default.lanenumber 1 --default.speed 13.89 --no-turnarounds --offset.disable-normalization
--tls.cycle.time 60 --tls.yellow.time 4 --xml-validation never"""
CROSSINGS = [f"{column}{row}" for column in "ABCD" for row in range(4)]
DRIVER = f"""<vType id="DEFAULT_VEHTYPE" carFollowModel="IDM" accel="2" decel="{BRAKING}" emergencyDecel="9"
tau="0.8" minGap="2" length="4.5" actionStepLength="0.7" speedDev="0.1"/>"""


def gates() -> dict[str, str]:
    """The ends of the streets, each with its crossing."""
    ends = {}
    for at, column in enumerate("ABCD"):
        ends |= {f"left{at}": f"A{at}", f"right{at}": f"D{at}"}
        ends |= {f"bottom{at}": f"{column}0", f"top{at}": f"{column}3"}
    return ends


def drive(chance: random.Random) -> None:
    cars, ends = traci.vehicle, gates()
    trips = [(a, b) for a, b in permutations(ends, 2) if a[:-1] != b[:-1] and ends[a] != ends[b]]
    for a, b in trips:
        traci.route.add(f"{a}-{b}", traci.simulation.findRoute(a + ends[a], ends[b] + b).edges)
    added, restarts = 0, {}
    for second in range(FILLING_S + RECORDED_S + 1):
        for _ in range(min(4, VEHICLES - traci.simulation.getMinExpectedNumber())):
            cars.add(f"car{added}", "-".join(chance.choice(trips)), departLane="best", departSpeed="max")
            added += 1
        for car in [car for car, restart in restarts.items() if restart == second]:
            del restarts[car]
            cars.setSpeed(car, -1)
            cars.setDecel(car, BRAKING)
        for every_s, for_s, braking in (
            (STOP_EVERY_S, STOP_FOR_S, HARD_BRAKING),
            (BREAKDOWN_EVERY_S, BREAKDOWN_FOR_S, BRAKING),
        ):
            if second % every_s == 0 and (free := [car for car in cruising() if car not in restarts]):
                car = chance.choice(free)
                cars.setDecel(car, braking)
                cars.setSpeed(car, 0)
                restarts[car] = second + for_s
        traci.simulationStep(second + 1)


def cruising() -> list[str]:
    """Those at speed between two crossings, with two more close behind."""
    cars = traci.vehicle
    return [
        car
        for car in sorted(cars.getIDList())
        if re.fullmatch(r"([A-D]\d){2}", cars.getRoadID(car))
        and 40 < cars.getLanePosition(car) < 180
        and cars.getSpeed(car) > 10
        and follower(follower(car))
    ]


def follower(car: str) -> str:
    """Empty if none is close."""
    behind, gap_m = traci.vehicle.getFollower(car, CLOSE_M) if car else ("", 0)
    return behind if gap_m < CLOSE_M else ""


def make(seed: int, target: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        network, driver, output = (Path(folder, name) for name in ("net.xml", "driver.xml", "fcd.xml"))
        signals = "--tls.set", ",".join(CROSSINGS)
        subprocess.run(["netgenerate", *NETWORK.split(), *signals, "-o", network], check=True)
        driver.write_text(f"<additional>{DRIVER}</additional>")
        options = f"""--seed {seed} --step-length {STEP_S} --time-to-teleport -1 --collision.action warn
        --step-method.ballistic --xml-validation never --no-step-log
        --device.fcd.begin {FILLING_S} --device.fcd.period 1 --fcd-output.attributes x,y,angle,speed,lane"""
        files = "-n", network, "-a", driver, "--fcd-output", output
        traci.start(["sumo", *map(str, files), *options.split()])
        drive(random.Random(seed))
        traci.close()
        # The opening comment has the date and this machine's paths, and timesteps are empty while it fills.
        text = re.sub(r"<!--.*?-->\s*| *<timestep [^>]*/>\n", "", output.read_text(), flags=re.DOTALL)
    target.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path(__file__).with_name("vehicular.xml.gz"))
    arguments = parser.parse_args()
    make(arguments.seed, arguments.out)
