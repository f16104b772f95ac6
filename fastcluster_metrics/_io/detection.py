"""Choosing the reader of a file."""

import re
from collections.abc import Callable
from contextlib import closing
from importlib.util import find_spec
from pkgutil import resolve_name

from fastcluster_metrics._errors import missing
from fastcluster_metrics._messages import setting

from .formats import ARCHIVE_SUFFIX, FORMATS, Format
from .options import Options
from .rows import Rows, Volume
from .source import Source
from .text import HEAD_BLOCK, blocks_of


def _is_named(source: Source, pattern: str) -> object:
    return pattern and re.search(f"{pattern}{ARCHIVE_SUFFIX}/*$", source.path, re.IGNORECASE)


def format_of(source: Source, options: Options) -> str | None:
    """None for text that is labels or a table, which only its layout tells."""

    def first(matches: Callable[[Format], object]) -> str | None:
        return next((name for name, format_ in FORMATS.items() if matches(format_)), None)

    if (entries := source.entries) is not None:
        if found := first(lambda x: x.entry and any(re.fullmatch(x.entry, e) for e in entries)):
            return found
        raise ValueError("it is a directory with no Zarr array, Parquet parts or FASTA bins.")
    found = first(lambda x: x.magic and re.match(x.magic, source.start))
    found = found or first(lambda x: _is_named(source, x.name)) or options.format
    if found := found or first(lambda x: _is_named(source, x.text_name)):
        return found
    with closing(blocks_of(source, options, size=HEAD_BLOCK)) as blocks:
        head = "\n" + next((block.text for block in blocks), "")
    return first(lambda x: x.head and re.search(x.head, head))


def content_of(source: Source, options: Options) -> Rows | Volume:
    name = format_of(source, options)
    name = "pairs" if (options.format, name) == ("pairs", "parquet") else name
    name = "json" if name == "lfr" and _is_named(source, FORMATS["json"].text_name) else name
    format_ = FORMATS[name or "table"]
    if options.part and not format_.has_parts:
        raise ValueError(f"a {name} file has no columns or datasets. Leave out :{options.part}.")
    for module in format_.needs:
        if not find_spec(module):
            raise ValueError(missing(module, "volumes"))
    reader = resolve_name(f"{__package__}.formats.{format_.reader}")
    content: Rows | Volume = reader(source, options)
    if isinstance(content, Volume):
        return content
    if content.has_ids and options.by_position:
        raise ValueError(
            f"this {name} file lists its items by id. Leave out {setting(align='position')}."
        )
    return content._replace(format=content.format or name or "")
