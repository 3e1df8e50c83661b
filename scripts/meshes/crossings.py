"""A mesh's error where its edges cross those of a DEM's true surface.

Both are piecewise linear, so the largest error is there or at a sample."""

import numpy as np

# The normal and the spacing of the columns, the rows, and the two families of cell diagonals.
FAMILIES = [((1, 0), 1), ((0, 1), 1), ((1, 1), 2), ((1, -1), 2)]
CHUNK_SIZE = 50_000


def interpolate_heights(heights: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The true surface, whose cells are split by the diagonal through the corner of odd row and column."""
    col, row = np.minimum(x.astype(int), heights.shape[1] - 2), np.minimum(y.astype(int), heights.shape[0] - 2)
    odd_col, odd_row, even_col, even_row = col | 1, row | 1, (col + 1) & ~1, (row + 1) & ~1
    u, v = abs(x - odd_col), abs(y - odd_row)
    side = np.where(u > v, heights[odd_row, even_col], heights[even_row, odd_col])
    diagonal = (1 - np.maximum(u, v)) * heights[odd_row, odd_col] + np.minimum(u, v) * heights[even_row, even_col]
    return diagonal + abs(u - v) * side


def measure_crossings(grid: np.ndarray, faces: np.ndarray, heights: np.ndarray) -> float:
    """The largest error. `grid` has each vertex's column and row, which are integers, and its height."""
    max_error = 0.0
    for first in range(0, len(faces), CHUNK_SIZE):
        chunk = faces[first : first + CHUNK_SIZE]
        starts, ends = grid[chunk.ravel()], grid[np.roll(chunk, 1, 1).ravel()]
        for normal, spacing in FAMILIES:
            a, b = starts[:, :2] @ normal / spacing, ends[:, :2] @ normal / spacing
            first_line = np.floor(np.minimum(a, b)) + 1
            counts = (np.ceil(np.maximum(a, b)) - first_line).clip(0).astype(int)
            edge = np.repeat(np.arange(len(counts)), counts)
            line = first_line[edge] + np.arange(len(edge)) - (counts.cumsum() - counts)[edge]
            fraction = (line - a[edge]) / (b - a)[edge]
            x, y, z = (starts[edge] + (ends - starts)[edge] * fraction[:, None]).T
            max_error = abs(z - interpolate_heights(heights, x, y)).max(initial=max_error)
    return max_error
