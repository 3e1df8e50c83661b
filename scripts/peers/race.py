"""Races whole programs on one DEM: race.py TERRAFAN DEM CAMERAS_JSON. It prints each one's medians as JSON.

A peer saves the first camera's picture, prints a line, and then prints the milliseconds of each
camera's frames. Every run starts with empty caches, the driver's shader cache among them.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 3
terrafan, dem, cameras = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])


def run(command: list[str], folder: str) -> tuple[float, list[str], float]:
    """The seconds until a program's first line or its end, the lines after it, and its peak MiB."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "XDG_CACHE_HOME": tempfile.mkdtemp(dir=folder)}
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as program:
        program.stdout.readline()
        seconds, lines = time.perf_counter() - start, program.stdout.readlines()
        _, status, usage = os.wait4(program.pid, 0)
        program.returncode = os.waitstatus_to_exitcode(status)
    if program.returncode:
        sys.exit(f"{command[:2]} failed")
    return seconds, lines, usage.ru_maxrss / 1024


def ours(folder: str) -> dict[str, float]:
    def view(camera: dict[str, list[float]]) -> list[str]:
        return [dem, "--look", "plain", *(f"--{end}={','.join(map(str, camera[end]))}" for end in ("eye", "target"))]

    seconds, _, mib = run([terrafan, "render", *view(cameras[0]), "-o", f"{folder}/ours.png"], folder)
    profiles = [run([terrafan, "profile", *view(camera), "--json", "--frames=21"], folder) for camera in cameras]
    frames = [json.loads("{" + "".join(lines))["frame_ms"]["median"] for _, lines, _ in profiles]
    return {"first_s": seconds, "frame_ms": statistics.geometric_mean(frames), "mib": max(mib, *(own for *_, own in profiles))}


def peer(name: str, folder: str) -> dict[str, float]:
    script = Path(__file__).with_name(f"with_{name.lower()}.py")
    seconds, lines, mib = run([sys.executable, str(script), dem, f"{folder}/{name}.png", json.dumps(cameras), "1"], folder)
    return {"first_s": seconds, "frame_ms": statistics.geometric_mean(map(float, lines)), "mib": mib}


with tempfile.TemporaryDirectory() as scratch:
    rounds = [{"terrafan": ours(scratch)} | {name: peer(name, scratch) for name in ("PyVista", "forge3d")} for _ in range(ROUNDS)]
print(json.dumps({name: {key: statistics.median(one[name][key] for one in rounds) for key in first} for name, first in rounds[0].items()}))
