"""Draws a DEM with PyVista: with_pyvista.py DEM OUT.png CAMERAS_JSON FRAMES. race.py has the protocol."""

import json
import sys
import time

import pyvista
import rasterio

dem, picture, cameras, frames = sys.argv[1], sys.argv[2], json.loads(sys.argv[3]), int(sys.argv[4])
with rasterio.open(dem) as source:
    heights = source.read(1, out_dtype="float32")[::-1]
    origin = source.xy(source.height - 1, 0)
    grid = pyvista.ImageData(dimensions=(source.width, source.height, 1), spacing=(*source.res, 1), origin=(*origin, 0))
grid["height"] = heights.ravel()
surface = grid.warp_by_scalar().extract_surface(pass_pointid=False, pass_cellid=False, algorithm="geometry")
surface.clear_data()
del grid, heights

plotter = pyvista.Plotter(off_screen=True, window_size=(1920, 1080), lighting="none")
plotter.disable_anti_aliasing()
plotter.set_background("black")
plotter.add_light(pyvista.Light(position=(-0.91, -0.24, 0.33), focal_point=(0, 0, 0), light_type="scene light"))
plotter.add_mesh(surface, color="white", ambient=0.04, diffuse=0.7)


def aim(camera: dict[str, list[float]]) -> None:
    plotter.camera.position, plotter.camera.focal_point = camera["eye"], camera["target"]
    plotter.camera.up, plotter.camera.view_angle = (0, 0, 1), 60
    plotter.renderer.ResetCameraClippingRange()


aim(cameras[0])
plotter.screenshot(picture)
print("saved", flush=True)
for camera in cameras:
    aim(camera)
    for _ in range(frames):
        start = time.perf_counter()
        plotter.render_window.Render()
        plotter.render_window.WaitForCompletion()
        print(1e3 * (time.perf_counter() - start), flush=True)
