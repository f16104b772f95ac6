"""A text file in blocks of whole lines."""

import io
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from typing import NamedTuple

from .folders import Texts, joined_texts
from .options import Options
from .source import Source

BLOCK = 2**22  # characters
LONGEST_LINE = 64 * 10**6
HEAD_LINES = 1000
HEAD_BLOCK, _MOST_HEAD = 2**13, 2**20  # characters
_LEAST_HEAD_LINES = 8


class Block(NamedTuple):
    line: int  # the number of its first, from 1
    text: str  # with "\n" at the end of every line

    def lines(self) -> Iterator[tuple[int, str]]:
        return enumerate(self.text.split("\n")[:-1], self.line)


def blocks_of(
    source: Source, options: Options, line: int = 0, size: int = 0
) -> Generator[Block, None, None]:
    """The text from that line on, or from below the lines to be skipped."""
    first, n_read = line or options.skip + 1, 0
    read = partial(_texts_of, options=options, size=size or BLOCK)
    texts = joined_texts(source, options, read) if source.text_parts else read(source)
    with closing(texts):
        for text in _without_footer(texts, options.skip_footer or 0):
            block = Block(n_read + 1, text)
            n_read += text.count("\n")
            if n_read >= first:
                if block.line < first:
                    block = Block(first, text.split("\n", first - block.line)[-1])
                _check(block, options)
                if options.format == "labels" and options.separator:
                    block = _one_on_each_line(block, options.separator)
                yield block


def _texts_of(source: Source, options: Options, size: int) -> Texts:
    # An undecodable byte is let through here, so that `_check` can say on which line it is.
    with source.open() as raw, io.TextIOWrapper(raw, options.encoding, "surrogateescape") as file:
        mark = "\ufeff"
        while text := _read(file, size, options):
            text, mark = text.removeprefix(mark), ""
            yield text if text.endswith("\n") else f"{text}\n"


def is_filled(line: str) -> bool:
    return bool(line.strip(" \t,;"))


def _without_footer(texts: Iterable[str], n_rows: int) -> Iterator[str]:
    """Empty rows are not counted."""
    held = ""
    for text in texts:
        text, n_left = held + text, n_rows
        end = len(text)
        while n_left and end:
            start = text.rfind("\n", 0, end - 1) + 1
            n_left, end = n_left - is_filled(text[start : end - 1]), start
        held = text[end:]
        if end:
            yield text[:end]


def _one_on_each_line(block: Block, separator: str) -> Block:
    """Labels that follow each other on a line, as R's `write` gives them."""
    if " " in separator:
        return Block(block.line, "\n".join(block.text.replace(separator[-1], " ").split()) + "\n")
    return Block(block.line, block.text.replace(f"{separator}\n", "\n").replace(separator, "\n"))


def _read(file: io.TextIOBase, size: int, options: Options) -> str:
    try:
        return file.read(size) + file.readline(LONGEST_LINE + 1)
    except UnicodeError:
        raise not_text("the file", options) from None


def _check(block: Block, options: Options) -> None:
    line, text = block
    bad = text.find("\0")
    if bad < 0 and not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            bad = error.start
    if bad >= 0:
        line += text.count("\n", 0, bad)
        raise not_text(f"line {line}", options, "utf-16" if "\0" in text else "cp1252")
    if len(text) - text.rfind("\n", 0, -1) > LONGEST_LINE + 2:
        line += text.count("\n", 0, -1)
        raise ValueError(f"line {line} is longer than 64 MB. Put each item on its own line.")


def not_text(place: str, options: Options, likely: str = "utf-16") -> ValueError:
    """`likely` is the encoding to give as an example, if UTF-8 has failed."""
    other = likely if options.encoding == "utf-8" else "utf-8"
    return ValueError(
        f"{place} is not {options.encoding.upper()} text. Name its encoding, as in "
        f"{options.advice(encoding=other)}. If it has none, it is corrupt."
    )


def head_of(source: Source, options: Options) -> list[str]:
    """The first lines below those to be skipped: enough to tell the file's layout."""
    lines, filled, size = list[str](), list[int](), 0
    with closing(blocks_of(source, options, size=HEAD_BLOCK)) as blocks:
        for _, text in blocks:
            new = text.split("\n")[:-1]
            filled += [place for place, line in enumerate(new, len(lines)) if line.strip()]
            lines += new
            size += len(text)
            is_long = size > _MOST_HEAD and len(filled) >= _LEAST_HEAD_LINES
            if is_long or len(filled) >= HEAD_LINES:
                break
    if not filled:
        below = f" below line {options.skip}" if options.skip else ""
        raise ValueError(f"the file is empty{below}. Check the step that wrote it.")
    return lines[: filled[:HEAD_LINES][-1] + 1]
