"""DIRECTORY DEM...: terrafan beside pydelatin. Prints Markdown, and fails if terrafan exceeds a bound."""

import os
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
from crossings import measure_crossings
from ply import read_ply, write_ply
from pydelatin import Delatin
from rasterise import errors, in_grid, read

RUNS = int(os.environ.get("RUNS", "3"))
COLUMNS = ["Seconds", "CPU seconds", "Triangles", "Error at samples, m", "Error anywhere, m"]


def run_terrafan(dem: str, bound: float, output: str) -> None:
    command = [os.environ["TERRAFAN"], "mesh", dem, "--tin", "--max-error-m", str(bound), "-o", output]
    subprocess.run(command, check=True)


def run_pydelatin(dem: str, bound: float, output: str) -> None:
    """It runs in this process, and so does not pay for starting Python."""
    heights, transform = read(dem)
    mesh = Delatin(heights.astype("f4"), max_error=bound)
    col, up, z = mesh.vertices.astype(float).T
    write_ply(output, np.column_stack([*transform * (col + 0.5, len(heights) - 0.5 - up), z]), mesh.triangles)


def time_job(job: Callable[[str, float, str], None], dem: str, bound: float, output: str) -> tuple[float, float]:
    """Seconds of wall time, and of CPU time with that of child processes."""
    start, cpu_start = time.perf_counter(), sum(os.times()[:4])
    job(dem, bound, output)
    return time.perf_counter() - start, sum(os.times()[:4]) - cpu_start


def measure_mesh(dem: str, path: str) -> tuple[int, float, float]:
    """The triangle count, and the largest errors at the samples and over the whole surface."""
    (heights, transform), (positions, faces) = read(dem), read_ply(path)
    grid = in_grid(positions, transform)
    grid[:, :2] = grid[:, :2].round()
    sample_errors = errors(grid, faces, heights)
    assert sample_errors.min() >= 0, "a sample has no triangle"
    return len(faces), sample_errors.max(), max(sample_errors.max(), measure_crossings(grid, faces, heights))


print("| DEM | Bound, m |", *(f"{name} | pydelatin |" for name in COLUMNS), "Times as fast | Triangle ratio |")
print("|" + " --- |" * (4 + 2 * len(COLUMNS)))
outputs = {job: f"{sys.argv[1]}/{job.__name__}.ply" for job in [run_terrafan, run_pydelatin]}
for dem in sys.argv[2:]:
    for bound in map(float, os.environ.get("BOUNDS", "5 20").split()):
        times = np.median([[time_job(job, dem, bound, path) for job, path in outputs.items()] for _ in range(RUNS)], 0)
        ours, theirs = ([*seconds, *measure_mesh(dem, path)] for seconds, path in zip(times, outputs.values()))
        cells = [f"{a:{spec}} | {b:{spec}}" for a, b, spec in zip(ours, theirs, [".2f", ".2f", ",", ".3f", ".3f"])]
        ratios = f"{theirs[0] / ours[0]:.1f} | {ours[2] / theirs[2]:.2f}"
        print(f"| {os.path.basename(dem)} | {bound:g} |", " | ".join(cells), f"| {ratios} |", flush=True)
        assert ours[4] <= bound + 1e-6, f"terrafan's error of {ours[4]} m exceeds the bound"
