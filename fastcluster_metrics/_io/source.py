"""A file's bytes, wherever they come from and however they are compressed."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from fastcluster_metrics._errors import InputError
from fastcluster_metrics._files import stamp_of, temporary_copy

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_WIDEST_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}  # as from zstd --long=31
_ARCHIVES: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(zstd.open, options=_WIDEST_WINDOW),
}
_START, _MOST_HELD = 4096, 2**20  # bytes


class Source:
    """A file that can be read more than once, or a folder. Closing `cleanup` releases it."""

    def __init__(self, path: str, file: Path, cleanup: ExitStack) -> None:
        self.path, self.file, self.cleanup = path, file, cleanup
        self.entries = sorted(os.listdir(file)) if file.is_dir() else None
        self._decompress, self.start = None, b""
        self.content: bytes | None = None  # all of a small file, which is then read only once
        self.text_parts: list[Path] = []  # of a folder, which are read one after another
        self._stamps: dict[Path, object] = {}
        if self.entries is None:
            self.watch([file])
            with open(file, "rb") as raw:
                is_small = os.fstat(raw.fileno()).st_size <= _MOST_HELD
                start = raw.read() if is_small else raw.read(_START)
            found = (opener for magic, opener in _ARCHIVES.items() if re.match(magic, start))
            if decompress := next(found, None):
                with _unpacking(decompress, io.BytesIO(start) if is_small else file) as plain:
                    start = plain.read(_MOST_HELD + 1 if is_small else _START)
            self._decompress, self.start = decompress, start[:_START]
            self.content = start if is_small and len(start) <= _MOST_HELD else None

    def watch(self, files: Iterable[Path]) -> None:
        for file in files:
            self._stamps.setdefault(file, stamp_of(file))

    def check_unchanged(self) -> None:
        """What was read of a file while it was written could be a mixture of two."""
        if any(stamp_of(file) != stamp for file, stamp in self._stamps.items()):
            cause = "it changed while it was read. Wait for the step that writes it."
            raise InputError(self.path, cause)

    def part(self, file: Path) -> "Source":
        """A file in this folder."""
        return Source(os.path.join(self.path, file.relative_to(self.file)), file, self.cleanup)

    def forget_file(self) -> None:
        """From now on only the `content` is read, so the file may change."""
        self.check_unchanged()
        self._stamps.clear()

    def open(self) -> AbstractContextManager[IO[bytes]]:
        if self.content is not None:
            return io.BytesIO(self.content)
        return (
            _unpacking(self._decompress, self.file) if self._decompress else open(self.file, "rb")
        )

    def uncompressed(self) -> Path:
        """For the libraries that seek."""
        if not self._decompress:
            return self.file
        with self.open() as file:
            return temporary_copy(file, self.cleanup)


@contextmanager
def _unpacking(decompress: Callable[[Any], Any], archive: Path | IO[bytes]) -> Iterator[IO[bytes]]:
    try:
        with decompress(archive) as file:
            yield file
    except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
        if getattr(error, "errno", None):
            raise
        raise ValueError(
            f"the archive is truncated or corrupt ({error}). Copy or compress it again."
        ) from None
