"""Rasterises a mesh back onto its DEM's samples."""

import numpy as np
import rasterio

# The share of a cell by which a sample may lie outside a triangle, as in a file of floats.
SLACK = 1e-3


def read(path):
    """A DEM's heights in metres, with NaN in its holes, and its geotransform."""
    with rasterio.open(path) as dem:
        values = dem.read(1, masked=True).astype(float).filled(np.nan)
        return values * dem.scales[0] + dem.offsets[0], dem.transform


def errors(grid, faces, heights):
    """The mesh's distance from each sample, or -1 where it has no triangle.

    `grid` has each vertex's column, row and height."""
    found = np.full(heights.size, -1.0)
    corners = grid[faces]
    low = np.floor(corners[:, :, :2].min(1) + SLACK).astype(int)
    size = np.ceil(corners[:, :, :2].max(1) - SLACK).astype(int) - low + 1
    kinds = size[:, 0] << 32 | size[:, 1]
    order = np.argsort(kinds, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
        width, height = size[alike[0]]
        down, across = np.divmod(np.arange(width * height), width)
        for run in np.array_split(alike, min(len(alike), 1 + len(alike) * len(down) // 200_000)):
            x, y, z = corners[run].transpose(2, 1, 0)[..., None]
            col, row = low[run, :1] + across, low[run, 1:] + down
            dx, dy = np.roll(x, 1, 0) - np.roll(x, 2, 0), np.roll(y, 1, 0) - np.roll(y, 2, 0)
            area = dx[2] * dy[0] - dy[2] * dx[0]
            shares = (dx * (row - np.roll(y, 2, 0)) - dy * (col - np.roll(x, 2, 0))) / area
            inside = (shares >= -SLACK * np.hypot(dx, dy) / abs(area)).all(0)
            shares = shares.clip(0)
            drawn = ((shares * z).sum(0) / shares.sum(0))[inside]
            at = (row * heights.shape[1] + col)[inside]
            np.maximum.at(found, at, abs(drawn - heights.flat[at]))
    return found.reshape(heights.shape)


def in_grid(positions, transform):
    """Positions in a DEM's coordinates, as columns, rows and heights."""
    col, row = ~transform * (positions[:, 0], positions[:, 1])
    return np.column_stack([col - 0.5, row - 0.5, positions[:, 2]])
