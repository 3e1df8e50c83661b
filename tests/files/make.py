"""Writes the files in this folder with GDAL, through rasterio, and with PyPNG. Each differs from an
ordinary one in the way that its name says. The first kind holds 10 to 21 in a grid of 4 by 3."""

from pathlib import Path

import numpy as np
import png
import rasterio

VALUES = np.arange(10, 22).reshape(3, 4)
MASK = np.where(VALUES == 10, 0, 255).astype("uint8")


def write(name, dtype="int16", crs="EPSG:26910", edit=lambda file: None, **options):
    place = rasterio.Affine(30, 0, 500000, 0, -30, 4000000)
    profile = {"width": 4, "height": 3, "count": 1, "dtype": dtype, "crs": crs, "transform": place} | options
    with rasterio.open(Path(__file__).with_name(name + ".tif"), "w", **profile) as file:
        edit(file)
        file.write(VALUES.astype(dtype), 1)


def scale(file):
    file.scales, file.offsets = [0.5], [-50]


with rasterio.Env(GDAL_PAM_ENABLED=False, GDAL_TIFF_INTERNAL_MASK=False):
    write("heights_in_feet", crs="EPSG:26910+8228")
    write("scaled_under_vertical_system", crs="EPSG:26910+5703", edit=scale)
    write("centimetres", edit=lambda file: file.set_band_unit(1, "cm"))
    write("cubits", edit=lambda file: file.set_band_unit(1, "cubits"))
    write("big_endian_lerc", compress="lerc", endianness="big")
    write("big_endian_lerc_float", "float32", compress="lerc", endianness="big")
    write("alpha", "uint16", count=2, alpha="yes", edit=lambda file: file.write(MASK, 2))
    write("side_mask", edit=lambda file: file.write_mask(MASK))
    write("world_file", profile="baseline", tfw="yes")
    write("half_floats", "float32", nbits=16, compress="deflate", predictor=3)
    DEGREES = rasterio.Affine(0.5, 0, 10, 0, -0.5, 20)
    write("mars", crs="+proj=longlat +a=3396190 +b=3376200", transform=DEGREES)
    write("lzma", compress="lzma")

with Path(__file__).with_name("interlaced.png").open("wb") as file:
    png.Writer(4, 3, greyscale=True, bitdepth=16, interlace=True).write(file, VALUES.tolist())


# These hold `7 * row + 3 * column` in a grid of 40 by 50, in blocks of 16 rows. Those with holes
# have them wherever `(row + column) % 5` is 0, and the sparse ones in rows 16 to 31.
ROW, COLUMN = np.mgrid[:50, :40]
OPACITY = np.where((ROW + COLUMN) % 5 == 0, 0, 255).astype("uint8")
TILES = {"tiled": True, "blockxsize": 16}


def blocks(name, dtype, holes=None, **options):
    values = (7 * ROW + 3 * COLUMN).astype(dtype)
    profile = {"width": 40, "height": 50, "count": 1, "dtype": dtype, "blockysize": 16} | options
    place = rasterio.Affine(30, 0, 500000, 0, -30, 4000000)
    path = Path(__file__).with_name(f"blocks_{name}.tif")
    with rasterio.open(path, "w", transform=place, **profile) as file:
        if holes == "sparse":
            values[16:32] = options["nodata"]
        file.write(values, 1)
        if holes == "alpha":
            file.write(OPACITY.astype(dtype), 2)
        if holes == "mask":
            file.write_mask(OPACITY)


with rasterio.Env(GDAL_PAM_ENABLED=False, GDAL_TIFF_INTERNAL_MASK=True):
    blocks("plain_tiles", "int16", **TILES)
    blocks("twelve_bits", "uint16", nbits=12)
    blocks("packbits", "uint16", compress="packbits")
    blocks("lzw", "int32", compress="lzw", predictor=2)
    blocks("big_endian", "int16", compress="lzw", predictor=2, endianness="big", **TILES)
    blocks("zstd", "float32", compress="zstd", predictor=3, **TILES)
    blocks("doubles", "float64", compress="deflate", predictor=3)
    blocks("mask", "int16", "mask", compress="deflate", predictor=2, **TILES)
    ALPHA = {"count": 2, "alpha": "yes", "compress": "deflate", "predictor": 2}
    blocks("alpha", "uint16", "alpha", **ALPHA, **TILES)
    blocks("alpha_planes", "uint16", "alpha", interleave="band", **ALPHA)
    blocks("sparse", "int16", "sparse", nodata=-1, sparse_ok=True, compress="zstd")
    blocks("sparse_lerc", "int16", "sparse", nodata=-1, sparse_ok=True, compress="lerc", **TILES)
