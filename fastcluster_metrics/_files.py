"""Writing a file so that its path never holds half of it."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A draft beside the target, to be written and closed. It then takes the target's place."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise OSError(f"{os.fspath(path)!r} is a folder or a device. Give the path of a file.")
    draft = target.with_name(f".fastcluster-metrics-{secrets.token_hex(8)}.part")
    try:
        yield draft
        _sync(draft, os.O_RDWR)
        if target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
        # A rename survives a power cut only once its folder is synced.
        with suppress(OSError):  # Windows, and some network file systems, cannot do that.
            _sync(target.parent, os.O_RDONLY)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _sync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
