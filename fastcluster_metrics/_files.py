"""Plumbing for files: writing one whole or not at all, rereading a pipe, and wording a failure."""

import errno
import os
import secrets
import shutil
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from ._errors import InputError, MissingFileError, StopsAllRunsError
from ._messages import Message, setting

STANDARD_INPUT = "-"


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


def stamp_of(path: str | Path) -> tuple[int, ...] | None:
    """What changes when a file is written again. A pipe has none."""
    try:
        status = None if path == STANDARD_INPUT else os.stat(path)
    except (OSError, ValueError):
        return None
    if not status or not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def rereadable(path: str, cleanup: ExitStack) -> Path:
    """The path itself, or a copy of what a pipe gives."""
    if path == STANDARD_INPUT:
        return temporary_copy(sys.stdin.buffer, cleanup)
    if os.path.isfile(path) or os.path.isdir(path):
        return Path(path)
    with open(path, "rb") as pipe:
        return temporary_copy(pipe, cleanup)


def temporary_path(cleanup: ExitStack) -> Path:
    folder = TemporaryDirectory(prefix="fastcluster-metrics-", ignore_cleanup_errors=True)
    return Path(cleanup.enter_context(folder), "copy")


def temporary_copy(file: IO[bytes], cleanup: ExitStack) -> Path:
    path = temporary_path(cleanup)
    with open(path, "wb") as copy:
        shutil.copyfileobj(file, copy)
    return path


@contextmanager
def naming_file(path: str) -> Iterator[None]:
    """The readers raise plain errors, with their advice marked. Here those get their file."""
    try:
        yield
    except (InputError, StopsAllRunsError, BrokenPipeError):
        raise
    except (ValueError, TypeError, OSError, MemoryError, RuntimeError, zlib.error) as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else InputError
        raise kind(path, _explained(error)) from None


def _explained(error: Exception) -> str:
    if isinstance(error, MemoryError):
        options = f"{setting(memory_limit=[])} or {setting(n_threads=[])}"
        return f"there is too little memory. Lower {options}."
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return f"{error.strerror}. Free some, or point TMPDIR at a larger disk."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}. Check the path."
    return Message(error).marked.partition("\n")[0]
