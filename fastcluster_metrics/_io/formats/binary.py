"""What the readers of binary files share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fastcluster_metrics._errors import listed
from fastcluster_metrics._labels.containers import library_of

from ..options import Options


@contextmanager
def opening(kind: str, remedy: str = "Write it again.") -> Iterator[None]:
    try:
        yield
    except (MemoryError, PermissionError):
        raise
    except Exception:  # Damaged bytes make these libraries raise a dozen types.
        raise ValueError(f"the {kind} is empty, truncated or corrupt. {remedy}") from None


def chosen_array(part: str, names: Callable[[], list[str]], has: Callable[[str], bool]) -> str:
    """The array that was asked for, or else the only one."""
    if part and has(part):
        return part
    if len(found := names()) == 1 and not part:
        return found[0]
    problem = f"it has no array {part!r}, but" if part else "it holds"
    raise ValueError(f"{problem} {listed(found) or 'none'}. Choose one array as FILE:NAME.")


def check_filters(array: Any) -> Any:
    """The array, unless it is an HDF5 dataset that needs a plugin to be decompressed."""
    if library_of(array) == "h5py" and hasattr(array, "shape"):
        from h5py import h5z

        settings = array.id.get_create_plist()
        for number, _, _, name in map(settings.get_filter, range(settings.get_nfilters())):
            if not h5z.filter_avail(number):
                raise ValueError(
                    f"it is compressed with HDF5's filter {number} ({name.decode()[:40]}), which "
                    "needs a plugin. Run: pip install hdf5plugin"
                )
    return array


def check_channels(options: Options) -> None:
    """For an array that has an axis of colours or channels."""
    if not (options.flatten or options.holds_points):
        raise ValueError(
            "it has several channels, and each of their entries would be an item. Save the labels "
            f"alone. If the channels are slices, pass {options.advice_for_all(flatten=True)}."
        )
