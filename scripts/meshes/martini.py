"""DEM BOUND OUT.ply: the file that `terrafan mesh` writes, by pymartini."""

import sys

import numpy as np
import rasterio
from pymartini import Martini

with rasterio.open(sys.argv[1]) as dem:
    heights, transform = dem.read(1, out_dtype="f4") * dem.scales[0] + dem.offsets[0], dem.transform
vertices, triangles = Martini(len(heights)).create_tile(heights).get_mesh(float(sys.argv[2]))
col, row = vertices.reshape(-1, 2).T
positions = np.column_stack([*transform * (col + 0.5, row + 0.5), heights[row, col]])
faces = np.empty(triangles.size // 3, [("count", "u1"), ("corners", "<i4", 3)])
faces["count"], faces["corners"] = 3, triangles.reshape(-1, 3)
with open(sys.argv[3], "wb") as out:
    out.write(
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(positions)}\n"
        "property double x\nproperty double y\nproperty double z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n".encode()
    )
    positions.tofile(out)
    faces.tofile(out)
