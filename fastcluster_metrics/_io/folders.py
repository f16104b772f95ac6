"""A folder of parts, as Spark, Hadoop and Dask write it. Its key=value folders are columns."""

import itertools
import json
import re
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

from .options import Options
from .source import Source

Texts = Generator[str, None, None]  # each has whole lines

PART = re.compile(r"part[-._].*|\d+_\d+(_copy_\d+)?(\..*)?|\d+\.part(\..*)?")
_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"
_START = 2**13  # characters
_N_COMPARED = 16  # parts, whose first lines tell whether each has a header


def files_in(source: Source) -> list[Path]:
    """The files that are not hidden, in the order of their rows."""
    for name, cause in {
        "_delta_log": "it is a Delta table, which keeps outdated parts. Export it as Parquet.",
        "_temporary": "it has a folder _temporary, so the job that writes it has not finished.",
    }.items():
        if name in (source.entries or ()):
            raise ValueError(cause)
    paths = (path for path in source.file.rglob("*") if path.is_file())
    shown = [x for x in paths if not any(y[0] in "_." for y in x.relative_to(source.file).parts)]
    # part.10 comes after part.9.
    return sorted(shown, key=lambda path: re.sub(r"\d+", lambda x: x[0].zfill(20), str(path)))


def keys_of(path: Path, folder: Path) -> dict[str, str | None]:
    names = (name.partition("=") for name in path.relative_to(folder).parts[:-1])
    return {unquote(x): None if y == _NULL_KEY else unquote(y) for x, is_key, y in names if is_key}


def check_rows_in_order(keys: Mapping[str, object]) -> None:
    if keys:
        raise ValueError("its key=value folders have changed the order of the rows. It needs ids.")


def joined_texts(source: Source, options: Options, texts_of: Callable[..., Texts]) -> Texts:
    """The parts as one file, with one header."""

    def start_of(path: Path) -> str:
        with closing(texts_of(source.part(path), size=_START)) as texts:
            return next(texts, "")

    filled = filter(None, map(start_of, source.text_parts))
    starts = list(itertools.islice(filled, _N_COMPARED))
    if not starts:
        return
    first = starts[0].partition("\n")[0] + "\n"
    if options.header is None and starts[2:] and all(x.startswith("0\n") for x in starts):
        raise ValueError(
            f"each part starts with 0. If that is pandas' header, pass "
            f"{options.advice_for_all(header=True)}; if a label, {options.advice(header=False)}."
        )
    has_header = _is_header(first, starts) if options.header is None else options.header
    separator, is_header_due = options.separator_in(first), has_header
    is_split = len({path.parent for path in source.text_parts}) > 1  # One key tells nothing.
    for path in source.text_parts:
        keys = keys_of(path, source.file) if is_split else {}
        for place, text in enumerate(texts_of(source.part(path))):
            if has_header and not place and text.startswith(first):
                text = text.removeprefix(first)
                if is_header_due:
                    yield separator.join([first[:-1], *keys]) + "\n"
                    is_header_due = False
            if text:
                yield _with_keys(text, keys, separator) if keys else text


def _is_header(line: str, starts: list[str]) -> bool:
    """Whether every part starts with this line of words, and none has it again."""
    has_words = re.search(r"[^\W\d]", line) and not line.startswith("{")
    each = (text.startswith(line) and f"\n{line}" not in text for text in starts)
    return bool(has_words and starts[1:] and all(each))


def _with_keys(text: str, keys: dict[str, str | None], separator: str) -> str:
    if text.startswith("{"):
        return text.replace("}\n", f", {json.dumps(keys)[1:]}\n")
    cells = "".join(separator + '"' + (x or "").replace('"', '""') + '"' for x in keys.values())
    return re.sub(r"(?<=.)\n", lambda _: f"{cells}\n", text)
