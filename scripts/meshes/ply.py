"""The PLY that terrafan writes, as fast as NumPy can."""

import re

import numpy as np

FACE = np.dtype([("count", "u1"), ("corners", "<i4", 3)])


def write_ply(path, positions, triangles):
    faces = np.empty(triangles.size // 3, FACE)
    faces["count"], faces["corners"] = 3, triangles.reshape(-1, 3)
    with open(path, "wb") as out:
        out.write(
            f"ply\nformat binary_little_endian 1.0\nelement vertex {len(positions)}\n"
            "property double x\nproperty double y\nproperty double z\n"
            f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n".encode()
        )
        np.asarray(positions, "<f8").tofile(out)
        faces.tofile(out)


def read_ply(path: str) -> tuple[np.ndarray, np.ndarray]:
    """The positions and triangles of a file in the layout that `write_ply` writes."""
    with open(path, "rb") as file:
        header = b"".join(iter(file.readline, b"end_header\n"))
        vertex_count, face_count = map(int, re.findall(rb"^element \w+ (\d+)", header, re.MULTILINE))
        positions = np.fromfile(file, "<f8", 3 * vertex_count).reshape(-1, 3)
        return positions, np.fromfile(file, FACE, face_count)["corners"]
