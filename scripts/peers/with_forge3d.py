"""Draws a DEM with forge3d's viewer: with_forge3d.py DEM OUT.png CAMERAS_JSON FRAMES. race.py has the protocol.

The viewer has no call that only draws, so its frames are snapshots and include the PNG.
"""

import json
import math
import sys
import time

from forge3d.viewer import open_viewer_async

# Its orbit can be no wider, so the target is moved along the line of sight.
RADIUS_M = 50_000

dem, picture, cameras, frames = sys.argv[1], sys.argv[2], json.loads(sys.argv[3]), int(sys.argv[4])


def aim(camera: dict[str, list[float]]) -> None:
    """Its axes are east, up and south, and heights start at the lowest."""
    (x, y, z), line = camera["eye"], [target - eye for eye, target in zip(camera["eye"], camera["target"])]
    east, north, up = (part * RADIUS_M / math.hypot(*line) for part in line)
    target = (x + east, z + up - camera["lowest_m"], -(y + north))
    viewer.set_orbit_camera(math.degrees(math.atan2(north, -east)), math.degrees(math.acos(-up / RADIUS_M)), RADIUS_M, 60, target)


# It draws its window all the time, so that is kept small.
with open_viewer_async(width=64, height=36, terrain_path=dem, timeout=120) as viewer:
    viewer.set_z_scale(1)
    aim(cameras[0])
    viewer.snapshot(picture, 1920, 1080)
    print("saved", flush=True)
    for camera in cameras:
        aim(camera)
        for _ in range(frames):
            start = time.perf_counter()
            viewer.snapshot(picture + ".frame.png", 1920, 1080)
            print(1e3 * (time.perf_counter() - start), flush=True)
