"""Masks as TIFF, which stays on disk, or as PNG."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from fastcluster_metrics._arrays import Array

from ..options import Options
from ..rows import Volume
from ..source import Source
from .binary import check_channels, chosen_array, opening

_MOST_CHANNELS = 5  # tifffile calls the first axis of a stack for ImageJ or OME its channels.
_REMEDY = "Write it again, or put all files of an OME-TIFF together."
_MOST_PIXELS = 2**31  # of a PNG file
# By TIFF's orientation: how its rows and its columns run.
_ORIENTATIONS = dict(enumerate(["y x", "y -x", "-y -x", "-y x", "x y", "-x y", "-x -y", "x -y"], 1))


def read_tiff(source: Source, options: Options) -> Volume:
    import tifffile
    import zarr

    path = source.uncompressed()
    with opening("TIFF file", _REMEDY), _raising_logged_errors():
        file = source.cleanup.enter_context(tifffile.TiffFile(path))
        shapes = [x.shape for x in file.series]
        if not options.part and shapes[1:] and len(set(shapes)) == 1 and len(shapes[0]) == 2:
            # These slices were appended one by one.
            file = source.cleanup.enter_context(tifffile.TiffFile(path, is_shaped=False))
        series = {str(number): x for number, x in enumerate(file.series, 1)}
    image = series[chosen_array(options.part, lambda: list(series), series.__contains__)]
    with opening("TIFF file", _REMEDY):
        with _raising_logged_errors():
            _check_whole(image)
        array = zarr.open_array(source.cleanup.enter_context(image.aszarr(level=0)), mode="r")
    sides, page = dict(zip(image.axes, image.shape, strict=True)), image.keyframe
    # tifffile stores an array of 3 or 4 slices, or of so many columns, as samples too.
    has_colours = page.photometric != tifffile.PHOTOMETRIC.MINISBLACK or any(page.extrasamples)
    is_picture = not file.is_shaped or (image.axes[-1] == "S" and image.dtype.itemsize == 1)
    is_picture = is_picture or sides.get("S") == 2
    if "S" in sides and has_colours and is_picture and not options.flatten:
        pixels = np.moveaxis(array[...], image.axes.index("S"), -1)
        return Volume(_labels_of_pixels(pixels, options))
    if "C" in sides and not (image.ndim == 3 and sides["C"] > _MOST_CHANNELS):
        check_channels(options)
    rows, columns = _ORIENTATIONS.get(page.tags.valueof("Orientation", 1), "y x").split()
    names = {"Y": rows, "X": columns, "Z": "z", "T": "t"}
    axes = [names.get(letter, f"axis {place}") for place, letter in enumerate(image.axes)]
    return Volume(array, None, [] if "S" in sides else axes)


@contextmanager
def _raising_logged_errors() -> Iterator[None]:
    """tifffile only logs some damage, and goes on with the pages that it found."""
    records: list[logging.LogRecord] = []

    def set_aside(record: logging.LogRecord) -> bool:
        records.append(record)
        return False

    logging.getLogger("tifffile").addFilter(set_aside)
    try:
        yield
    finally:
        logging.getLogger("tifffile").removeFilter(set_aside)
    if any(record.levelno >= logging.ERROR for record in records):
        raise EOFError


def _check_whole(image: Any) -> None:
    """tifffile would fill in zeros for a page that is lacking, or lies past the file's end."""
    if image.dataoffset is not None:  # All pages follow each other.
        ends = [(image.dataoffset + math.prod(image.shape) * image.dtype.itemsize, image.parent)]
    else:
        pages = list(image)
        if any(page is None for page in pages):
            raise EOFError
        ends = [(np.add(x.dataoffsets, x.databytecounts).max(), x.parent) for x in pages]
    if any(end > file.filehandle.size for end, file in ends):
        raise EOFError


def read_png(source: Source, options: Options) -> Volume:
    """With a palette, the labels are its indexes."""
    from PIL.PngImagePlugin import PngImageFile

    file = source.cleanup.enter_context(source.uncompressed().open("rb"))
    with opening("PNG file"):
        image, (n_bits, colour_type) = PngImageFile(file), source.start[24:26]
    if math.prod(image.size) > _MOST_PIXELS:
        raise ValueError(f"it has more than {_MOST_PIXELS:,} pixels. Save it as TIFF or Zarr.")
    if image.n_frames > 1 or (n_bits == 16 and colour_type):  # Pillow would drop half of the bits.
        raise ValueError("it has frames, or colours of 16 bits. Save one number for each pixel.")
    with opening("PNG file"):
        pixels = np.asarray(image)
    if image.mode == "L" and n_bits < 8:  # Pillow has scaled the values up.
        pixels = pixels // (255 // (2**n_bits - 1))
    return Volume(pixels if pixels.ndim == 2 else _labels_of_pixels(pixels, options))


def _labels_of_pixels(pixels: Array, options: Options) -> Array:
    """The channels are last. Grey that is saved as colour, or as fully opaque, is one channel."""
    n_colours = 3 if pixels.shape[-1] >= 3 else 1
    grey, alpha = pixels[..., 0], pixels[..., n_colours:]
    if (pixels[..., :n_colours] == grey[..., None]).all() and not (alpha.size and np.ptp(alpha)):
        return grey
    if not options.verbatim or pixels.dtype != np.uint8:
        as_labels = f" If each colour is a cluster, pass {options.advice_for_all(verbatim=True)}."
        raise ValueError(
            "it has colours or transparency. Save one number for each pixel."
            + (as_labels if pixels.dtype == np.uint8 else "")
        )
    labels = np.zeros(grey.shape, np.uint32)
    for channel in range(pixels.shape[-1] if alpha.size and np.ptp(alpha) else n_colours):
        labels = labels << 8 | pixels[..., channel]
    return labels
