"""mothur's lists: on each line a cutoff, a number of clusters, and each cluster's members."""

import re
from collections.abc import Sequence

from fastcluster_metrics._errors import listed

from ..options import Options
from ..parsers import as_names
from ..rows import Rows, batch_of
from ..source import Source
from ..text import blocks_of, head_of
from . import MOTHUR_HEADER, MOTHUR_LINE
from .tables import read_table


def is_mothur_list(head: Sequence[str]) -> bool:
    """A table of numbers may start alike, but has no count of its own cells."""
    rows = [line.rstrip().split("\t") for line in head if line.strip()]
    is_counted = all(row[1:2] == [str(len(row) - 2)] for row in rows)
    return bool(re.match(MOTHUR_HEADER, head[0]) or (is_counted and re.match(MOTHUR_LINE, head[0])))


def read_list(source: Source, options: Options) -> Rows:
    if not options.format and not is_mothur_list(head_of(source, options)):
        return read_table(source, options)
    names, cutoffs, chosen = list[str](), list[str](), list[str]()
    for number, line in (x for block in blocks_of(source, options) for x in block.lines()):
        cutoff, *cells = line.rstrip().split("\t")
        if re.match(MOTHUR_HEADER, line):
            names = cells[1:]
        elif line.strip():
            if cells[:1] != [str(len(cells) - 1)]:
                raise ValueError(
                    f"line {number} is not a mothur list: a cutoff, a count, and that many "
                    "clusters between tabs. Check that the file is whole."
                )
            cutoffs.append(cutoff)
            chosen = cells[1:] if (options.part or cutoff) == cutoff else chosen
    if cutoffs.count(cutoff := options.part or "".join(cutoffs)) != 1:
        raise ValueError(
            f"this mothur list has the cutoffs {listed(cutoffs)}. Choose one as FILE:CUTOFF."
        )
    names += map(str, range(len(names) + 1, len(chosen) + 1))
    clusters = ((name, cell.split(",")) for name, cell in zip(names, chosen, strict=False))
    return Rows([batch_of(clusters)], f"a mothur list, at the cutoff {cutoff}", [as_names])
