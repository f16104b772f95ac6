"""Choosing the reader of a file."""

import codecs
import re
from collections.abc import Callable
from contextlib import closing
from functools import cache
from importlib.util import find_spec
from pkgutil import resolve_name

from fastcluster_metrics._errors import missing
from fastcluster_metrics._messages import setting

from .folders import PART, check_rows_in_order, files_in, keys_of
from .formats import ARCHIVE_SUFFIX, FORMATS, Format
from .options import Options
from .rows import Rows, Volume
from .source import Source
from .text import HEAD_BLOCK, blocks_of

_LONGEST_ENDING = 20  # characters
_CONTROL = bytes([*range(1, 9), *range(14, 26)])


@cache
def _ending(pattern: str) -> re.Pattern[str]:
    return re.compile(f"{pattern}{ARCHIVE_SUFFIX}$", re.IGNORECASE)


def _is_named(source: Source, pattern: str) -> object:
    return pattern and _ending(pattern).search(source.path.rstrip("/")[-_LONGEST_ENDING:])


def _is_binary(start: bytes) -> bool:
    """Text has no control characters, but for the zeros of UTF-16 and UTF-32."""
    is_marked = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    return not is_marked and (start.translate(None, _CONTROL) != start or bytes(4) in start)


def _find_text_parts(source: Source) -> bool:
    """Whether a folder's parts are text. If not, they are Parquet."""
    files = files_in(source)
    if any(re.fullmatch(FORMATS["parquet"].entry, file.name) for file in files):
        return False
    parts = [file for file in files if PART.fullmatch(file.name)]
    starts = (source.part(x).start for x in parts or files if parts or not x.suffix)
    if re.match(FORMATS["parquet"].magic, start := next(filter(None, starts), b"")):
        return False
    if not parts:
        raise ValueError(
            "it is a directory with no Zarr array, FASTA bins, Parquet parts or text parts such as "
            "part-00000. For several runs, give each file."
        )
    if len({tuple(keys_of(part, source.file)) for part in parts}) > 1 or any(
        "=" not in name for part in parts for name in part.relative_to(source.file).parts[:-1]
    ):
        raise ValueError("its parts are in folders of several tables. Give one of those folders.")
    source.text_parts, source.start = parts, start
    source.watch(parts)
    return True


def format_of(source: Source, options: Options, head: str = "") -> str | None:
    """None for text that is labels or a table, which only its layout tells.

    `head` is the file's first lines, if those are at hand.
    """

    def first(matches: Callable[[Format], object]) -> str | None:
        return next((name for name, format_ in FORMATS.items() if matches(format_)), None)

    if (entries := source.entries) is not None:
        if found := first(lambda x: x.entry and any(re.fullmatch(x.entry, e) for e in entries)):
            return found
        if not _find_text_parts(source):
            return "parquet"
    found = first(lambda x: x.magic and re.match(x.magic, source.start))
    if found := found or first(lambda x: _is_named(source, x.name)):
        return found
    if _is_binary(source.start) and options.encoding == "utf-8":
        raise ValueError(
            "it is a binary file of a format that is not read, or it is corrupt. Save it as text, "
            "JSON, Parquet, .xlsx, .npy, .npz, MATLAB 5 or later, HDF5, AnnData, Zarr, TIFF or PNG."
        )
    if found := options.format or first(lambda x: _is_named(source, x.text_name)):
        return found
    if not head:
        with closing(blocks_of(source, options, size=HEAD_BLOCK)) as blocks:
            head = next((block.text for block in blocks), "")
    lines = f"\n{head}"
    return first(lambda x: x.head and re.search(x.head, lines))


def reader_of(name: str) -> Callable[[Source, Options], Rows | Volume]:
    format_ = FORMATS[name]
    for module in format_.needs:
        if not find_spec(module):
            raise ValueError(missing(module, format_.extra))
    reader: Callable[..., Rows | Volume] = resolve_name(f"{__package__}.formats.{format_.reader}")
    return reader


def content_of(source: Source, options: Options) -> Rows | Volume:
    name = format_of(source, options)
    name = "pairs" if options.format == "pairs" and name in ("parquet", "excel") else name
    name = "json" if name == "lfr" and _is_named(source, FORMATS["json"].text_name) else name
    format_ = FORMATS[name or "table"]
    if options.part and not format_.has_parts:
        raise ValueError(f"a {name} file has no columns or datasets. Leave out :{options.part}.")
    content = reader_of(name or "table")(source, options)
    if isinstance(content, Volume):
        return content
    if source.text_parts:
        content = content._replace(
            summary=f"in {len(source.text_parts):,} parts, {content.summary}"
        )
        is_split = len({path.parent for path in source.text_parts}) > 1
        if is_split and not content.has_ids and not options.is_only_file:
            check_rows_in_order(keys_of(source.text_parts[0], source.file))
    if content.has_ids and options.by_position:
        raise ValueError(
            f"this {name} file lists its items by id. Leave out {setting(align='position')}."
        )
    return content._replace(format=content.format or name or "")
