"""FOLDER DATA: opens every format with trimesh. Prints Markdown, and fails at the first fault."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import rasterio
import trimesh
from rasterise import errors, in_grid, read
from scipy import ndimage

out, data = map(Path, sys.argv[1:])
os.environ["TERRAFAN_CACHE"] = str(out / "cache")


def pitted():
    """Mt Hood with no land below 1,200 m, and pits: thousands of islands and touching corners."""
    with rasterio.open(data / "real/mt_hood_30m_utm.tif") as dem:
        heights, profile = dem.read(1), dem.profile | {"nodata": -9999}
    heights[(heights < 1200) | (np.random.default_rng(1).random(heights.shape) < 0.03)] = -9999
    with rasterio.open(out / "pitted.tif", "w", **profile) as dem:
        dem.write(heights, 1)
    return out / "pitted.tif"


def vast():
    """The Sierra four times over, with two holes: so many cells that the baked errors are trusted."""
    with rasterio.open(data / "real/sierra_4097.tif") as dem:
        heights = np.pad(dem.read(1), [(0, 4104), (0, 4204)], "reflect")
        profile = dem.profile | {"nodata": -9999, "height": 8201, "width": 8301, "compress": None}
    heights[1000:2777, 3001:5300] = heights[6000, 123] = -9999
    with rasterio.open(out / "vast.tif", "w", **profile) as dem:
        dem.write(heights, 1)
    return out / "vast.tif"


def export(dem, name, *options):
    command = [os.environ["TERRAFAN"], "mesh", dem, "-o", out / name, *map(str, options)]
    subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
    return trimesh.load(out / name, force="mesh")


def in_input(name, vertices):
    """Undoes the frame that a file records."""
    with open(out / name, "rb") as file:
        head = file.read(80 if name.endswith(".stl") else 4096)
    if name.endswith(".ply"):
        return vertices
    if name.endswith(".glb"):
        extras = json.loads(head[20 : 20 + int.from_bytes(head[12:16], "little")])["asset"]["extras"]
        return extras["origin"] + vertices[:, [0, 2, 1]] * [1, -1, 1] / extras["scale"]
    origin, scale = (
        np.array(re.search(word + rb" (-?\d\S*) (\S+) (\S+)", head).groups(), float)
        for word in [b"origin", b"scale"]
    )
    return origin + vertices / scale


print("| Terrain | Format | Triangles | Bound, m | True error, m | Solid |")
print("| --- | --- | --- | --- | --- | --- |")
for dem, bound, imagery in [
    (data / "real/mt_hood_30m_utm.tif", 10, None),
    (data / "real/puget_1025.tif", 50, data / "real/puget_sound_texture_1024.png"),
    (data / "real/rainier_adams_srtm3_filled.tif", 30, None),
    (data / "formats/santa_barbara_elev.tif", 2, data / "formats/santa_barbara_aerial.tif"),
    (data / "formats/gdalraster_south_up.tif", 5, None),
    (data / "formats/landlab_bijou_nodata0.asc", 0.05, None),
    (pitted(), 10, None),
    (vast(), 300, None),
]:
    heights, transform = read(dem)
    is_land = ndimage.binary_opening(np.isfinite(heights), np.ones((2, 2)))
    options = ["--max-error-m", bound, *(["--imagery", imagery] if imagery else [])]
    for kind in ["ply", "glb", "obj", "stl"] if dem.stem != "vast" else ["glb"]:
        name = f"{dem.stem}.{kind}"
        mesh = export(dem, name, *options)
        found = errors(in_grid(in_input(name, mesh.vertices), transform), mesh.faces, heights)
        assert ((found >= 0) == is_land).all(), f"{name} does not cover just the land"
        assert found.max() <= bound + 1e-6, f"{name} is {found.max()} m out"
        if kind == "glb":
            assert bool(imagery) == bool(getattr(mesh.visual.material, "baseColorTexture", None))
        solid = export(dem, f"solid_{name}", *options, "--solid", *["--size-mm", 150] * (kind != "ply"))
        assert solid.is_watertight and solid.is_volume, f"the solid of {name} is not watertight"
        print(f"| {dem.stem} | {kind} | {len(mesh.faces):,} | {bound} | {found.max():.5g} | watertight |", flush=True)
    assert export(dem, f"camera_{dem.stem}.glb", "--solid", "--lod", "cpu", "--max-error", 4).is_volume
