"""FOLDER [PLY DISTANCE]...: terrafan beside other simplifiers. Prints Markdown, and fails if a bound is broken."""

import os
import subprocess
import sys
import time

import fast_simplification
import igl
import meshoptimizer
import numpy as np
import trimesh
from ply import write_ply

RUNS = int(os.environ.get("RUNS", "3"))
folder, random = sys.argv[1], np.random.default_rng(1)
out = f"{folder}/out.ply"


def load(path):
    mesh = trimesh.load(path, process=False)
    return np.asarray(mesh.vertices), np.asarray(mesh.faces)


def rocks():
    """A bumpy ball of radius 1, smooth and with a scan's noise."""
    ball = trimesh.creation.icosphere(8)
    waves = [(0.06 * 0.45**octave, random.normal(size=3) * 2 ** (octave + 1)) for octave in np.arange(42) // 6]
    radius = 1 + sum(height * np.sin(ball.vertices @ way + random.uniform(0, 7)) for height, way in waves)
    for name, noise, distance in [("rock", 0, 0.001), ("scan", 0.0012, 0.005)]:
        rough = radius + random.normal(size=len(radius)) * noise
        write_ply(f"{folder}/{name}.ply", ball.vertices * rough[:, None], ball.faces)
        yield f"{folder}/{name}.ply", distance


def terrafan(path, distance):
    command = [os.environ["TERRAFAN"], "simplify", path, "-o", out, "--max-distance", str(distance)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def by_meshoptimizer(path, count):
    positions, faces = load(path)
    kept = np.empty(faces.size, "u4")
    length = meshoptimizer.simplify(
        kept, faces.astype("u4").ravel(), positions.astype("f4"), target_index_count=3 * count, target_error=1.0
    )
    used, kept = np.unique(kept[:length], return_inverse=True)
    write_ply(out, positions[used], kept)


def by_fast_simplification(path, count):
    write_ply(out, *fast_simplification.simplify(*load(path), target_count=count))


def distance(points, positions, faces):
    return igl.point_mesh_squared_distance(points, positions, faces)[0].max() ** 0.5


def scatter(positions, faces):
    """A million points of a surface, many of them near its edges."""
    shares = random.dirichlet([0.5] * 3, 10**6)
    return (positions[faces[random.integers(len(faces), size=10**6)]] * shares[:, :, None]).sum(1)


def row(name, path, job, setting):
    """Peers run in this process, and so do not pay for starting Python."""
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        job(path, setting)
        seconds.append(time.perf_counter() - start)
    original, result = load(path), load(out)
    found = distance(original[0], *result), distance(scatter(*original), *result), distance(scatter(*result), *original)
    cells = [os.path.basename(path), name, f"{np.median(seconds):.2f}", f"{len(result[1]):,}", *(f"{d:.4g}" for d in found)]
    print("|", " | ".join(cells), "|", flush=True)
    return len(result[1]), max(found[:2])


print("| Model | Program | Seconds | Triangles | From its vertices | From its faces | Back to it |")
print("|" + " --- |" * 7)
for path, bound in list(zip(sys.argv[2::2], map(float, sys.argv[3::2]))) or rocks():
    count, found = row("terrafan", path, terrafan, bound)
    assert found <= bound * (1 + 1e-9), "the bound is broken"
    _, loose = row("meshoptimizer", path, by_meshoptimizer, count)
    row("fast-simplification", path, by_fast_simplification, count)
    row("terrafan, at meshoptimizer's distance", path, terrafan, loose)
