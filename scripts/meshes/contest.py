"""FOLDER DEM BOUND...: terrafan beside pymartini. Prints Markdown, and fails if a bound is broken."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import trimesh
from pymartini import Martini
from rasterise import errors, in_grid, read

RUNS = 5
out, path, bounds = f"{sys.argv[1]}/mesh.ply", sys.argv[2], map(float, sys.argv[3:])
heights, transform = read(path)
tile = Martini(len(heights)).create_tile(heights.astype("f4"))


def ours(bound):
    return [os.environ["TERRAFAN"], "mesh", path, "-o", out, "--max-error-m", str(bound)]


def theirs(bound):
    return [sys.executable, Path(__file__).with_name("martini.py"), path, str(bound), out]


def seconds(command):
    """By the wall clock, and of CPU time."""
    Path(out).unlink(missing_ok=True)
    start = time.perf_counter()
    _, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, command[0], command), 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime


def measure(grid, faces):
    found = errors(grid, faces, heights)
    assert found.min() >= 0, "a sample has no triangle"
    return len(faces), found.max()


def measure_file(command):
    subprocess.run(command, check=True)
    mesh = trimesh.load(out, process=False)
    return measure(in_grid(mesh.vertices, transform), mesh.faces)


def martini_within(bound):
    """The setting, to 1/40 of the bound, at which pymartini's true error stops being within it."""
    low, high, best = 0, 41, None
    while high - low > 1:
        middle = (low + high) // 2
        vertices, faces = tile.get_mesh(bound * middle / 40)
        col, row = vertices.reshape(-1, 2).T
        found = measure(np.column_stack([col, row, heights[row, col]]).astype(float), faces.reshape(-1, 3))
        low, high, best = (middle, high, found) if found[1] <= bound else (low, middle, best)
    return bound * low / 40, best or (tile.get_mesh(0)[1].size // 3, 0)


print("| Program | Asked, m | True error, m | Triangles | Seconds | CPU seconds |")
print("| --- | --- | --- | --- | --- | --- |")


def row(name, asked, found, times=None):
    times = " |" if times is None else f"{times[0]:.2f} | {times[1]:.2f}"
    print(f"| {name} | {asked:.4g} | {found[1]:.4g} | {found[0]:,} | {times} |", flush=True)
    assert name != "terrafan" or found[1] <= asked + 1e-6, "the bound is broken"


for bound in bounds:
    times = np.median([[seconds(ours(bound)), seconds(theirs(bound))] for _ in range(RUNS)], 0)
    row("terrafan", bound, measure_file(ours(bound)), times[0])
    row("pymartini", *martini_within(bound))
    loose = measure_file(theirs(bound))
    row("pymartini", bound, loose, times[1])
    row("terrafan", loose[1], measure_file(ours(loose[1])))
