"""A file's bytes, wherever they come from and however they are compressed."""

import bz2
import gzip
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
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
_ARCHIVES: dict[bytes, Callable[[Path], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(zstd.open, options=_WIDEST_WINDOW),
}
_START = 4096  # bytes


class Source:
    """A file that can be read more than once, or a folder. Closing `cleanup` releases it."""

    def __init__(self, path: str, file: Path, cleanup: ExitStack) -> None:
        self.path, self.file, self.cleanup = path, file, cleanup
        self.entries = sorted(os.listdir(file)) if file.is_dir() else None
        self._decompress, self.start = None, b""
        self.text_parts: list[Path] = []  # of a folder, which are read one after another
        self._stamps: dict[Path, object] = {}
        if self.entries is None:
            self.watch([file])
            with open(file, "rb") as raw:
                start = raw.read(_START)
            found = (opener for magic, opener in _ARCHIVES.items() if re.match(magic, start))
            self._decompress = next(found, None)
            with self.open() as plain:
                self.start = plain.read(_START)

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

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if not self._decompress:
            with open(self.file, "rb") as file:
                yield file
            return
        try:
            with self._decompress(self.file) as file:
                yield file
        except (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            if getattr(error, "errno", None):
                raise
            raise ValueError(
                f"the archive is truncated or corrupt ({error}). Copy or compress it again."
            ) from None

    def uncompressed(self) -> Path:
        """For the libraries that seek."""
        if not self._decompress:
            return self.file
        with self.open() as file:
            return temporary_copy(file, self.cleanup)
