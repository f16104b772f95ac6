"""A text file's checked, plain copy for DuckDB.

DuckDB reads cut archives without complaint, trips over mixed line ends and expands globs in a path.
"""

import gzip
import re
import sys
import zlib
from pathlib import Path
from typing import IO, NamedTuple

from .errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LONGEST_LINE = 64 * 10**6  # bytes
_BLOCK = 2**20  # characters
_HEAD_LINES = 1000


class Text(NamedTuple):
    path: str  # as typed
    copy: Path  # UTF-8, with "\n" at the end of each line
    head: list[str]  # its first lines
    line_bytes: int  # No line is longer.
    may_have_spaces: bool


def _open(path: str) -> IO[str]:
    # An undecodable byte is let through here, so that `copy_text` can say on which line it is.
    opener = {".gz": gzip.open, ".zst": zstd.open}.get(Path(path).suffix.lower(), open)
    file: IO[str] = opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape")  # type: ignore[operator]
    return file


def copy_text(path: str, copy: Path) -> Text:
    n_lines = longest = 0
    may_have_spaces = False

    def not_text(block: str, position: int) -> InputError:
        line = 1 + n_lines + block.count("\n", 0, position)
        return InputError(
            path,
            f"line {line} is not UTF-8 text. Save the file as UTF-8; if it is "
            "compressed or binary, give it its extension: .gz, .zst, .parquet, .npy or .npz.",
        )

    try:
        with _open(path) as source, open(copy, "wb") as target:
            while block := source.read(_BLOCK):
                block += source.readline(LONGEST_LINE + 1)
                if "\0" in block:
                    raise not_text(block, block.index("\0"))
                try:
                    data = block.encode()
                except UnicodeEncodeError as error:
                    raise not_text(block, error.start) from None
                last_line = data[data.rfind(b"\n", 0, -1) + 1 :]
                if len(last_line) > LONGEST_LINE + 1:
                    line = 1 + n_lines + data.count(b"\n", 0, -1)
                    raise InputError(
                        path, f"line {line} is longer than 64 MB. Put each item on its own line."
                    )
                longest = max(longest, len(data))
                n_lines += data.count(b"\n")
                if " " in block or not block.isascii():
                    may_have_spaces = True
                    if " \n" in block or block.endswith(" "):  # A line of spaces is a blank one.
                        data = re.sub(rb"(?m)^ +$", b"", data)
                target.write(data)
    except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
        raise InputError(
            path,
            f"the archive is truncated or corrupt after line {n_lines} ({error}). Copy or "
            "compress it again.",
        ) from None
    return Text(path, copy, _head(copy, path), longest + 2, may_have_spaces)


def _head(copy: Path, path: str) -> list[str]:
    lines: list[str] = []
    n_filled = size = 0
    with open(copy, encoding="utf-8") as file:
        for line in file:
            lines.append(line.removesuffix("\n"))
            n_filled, size = n_filled + (not line.isspace()), size + len(line)
            if n_filled >= _HEAD_LINES or (n_filled and size > _BLOCK):
                break
    if not n_filled:
        raise InputError(path, "the file is empty. Check the step that wrote it.")
    return lines
