"""What sequence tools write: CD-HIT's .clstr, the .uc of vsearch, and a folder of FASTA bins."""

import re
from collections.abc import Iterator
from contextlib import ExitStack

import pyarrow as pa

from fastcluster_metrics._files import naming_file

from ..options import Options
from ..parsers import as_names
from ..rows import AlteredIds, Batch, Rows
from ..source import Source
from ..text import Block, blocks_of
from . import FASTA_SUFFIX, FORMATS

Item = tuple[str, str | None]  # an id and its label

_CDHIT_CLUSTER = re.compile(r">Cluster (\d+)")
_CDHIT_MEMBER = re.compile(r"\d++\s++\d++[a-z]*+, >(.+)\.\.\. ++(?:\*|at [^ ]*+ ?[^ ]*+)(?<=[*%])")
_UC_RECORD = re.compile(r"([SH](?=\t\d)|[NCLDR])\t([^\t]*)(?:\t[^\t]*){6}\t([^\t]*)\t")
# The files of the contigs that a binner left out.
_UNBINNED = re.compile(r"(?i)(.*[._-])?(unbinned|unclustered|tooShort|lowDepth)([._-].*)?")


def _batch(items: list[Item]) -> Batch:
    ids, labels = (pa.array([item[side] for item in items], pa.string()) for side in (0, 1))
    return Batch(ids, [labels])


def _check_new(cluster: str, known: set[str], line: int) -> None:
    if cluster in known:
        raise ValueError(
            f"line {line} starts cluster {cluster} a second time, as if two files were joined. "
            "Renumber the clusters."
        )
    known.add(cluster)


def read_cdhit(source: Source, options: Options) -> Rows:
    cluster, known = "", set[str]()

    def items(block: Block) -> Iterator[Item]:
        nonlocal cluster
        for number, line in block.lines():
            if cluster and (member := _CDHIT_MEMBER.fullmatch(line.strip())):
                yield member[1], cluster
            elif start := _CDHIT_CLUSTER.fullmatch(line.strip()):
                _check_new(cluster := start[1], known, number)
            elif line.strip():
                raise ValueError(
                    f"line {number} is neither '>Cluster N' nor a member below one, as CD-HIT "
                    "writes them. Check that the file is whole, and of that format."
                )

    batches = (_batch(list(items(block))) for block in blocks_of(source, options))
    rows = Rows(batches, "CD-HIT clusters and their members", [as_names])
    cut_short = "CD-HIT cuts ids to 19 characters, unless it is run with -d 0."
    return rows._replace(
        if_ids_repeat=cut_short, altered_ids=AlteredIds("^.{19}$", cut_short, "^.{20}")
    )


def read_uc(source: Source, options: Options) -> Rows:
    """S is a centroid, H a hit and N a query with no hit. The other records add no item."""
    known = set[str]()

    def items(block: Block) -> Iterator[Item]:
        for number, line in block.lines():
            if record := _UC_RECORD.match(line):
                kind, cluster, id_ = record.groups()
                if kind == "S":
                    _check_new(cluster, known, number)
                if kind in "SHN":
                    yield id_.strip(), None if kind == "N" else cluster
            elif line.strip() and not line.startswith("#"):
                raise ValueError(
                    f"line {number} is not a .uc record: S, H, N or C, and nine more fields "
                    "between tabs. Check that the file is whole, and of that format."
                )

    return Rows(
        (_batch(list(items(block))) for block in blocks_of(source, options)),
        "the centroids and hits of a .uc file",
        [as_names],
        if_ids_repeat="A search must report one hit for each query.",
        altered_ids=AlteredIds(";size=", "vsearch keeps ;size=3 in ids, unless given --xsize."),
    )


def read_bins(source: Source, options: Options) -> Rows:
    """A bin is named by its file. An id is a header's first word, and _LENGTH its weight."""
    pattern = FORMATS["fasta"].entry
    if not source.entries:
        raise ValueError("FASTA bins are a folder with a file for each bin. Give the folder.")
    names = [x for x in source.entries if re.fullmatch(pattern, x) and not x.startswith(".")]
    source.watch(source.file / name for name in names)
    weighs = options.weight_column == "_LENGTH"

    def batches() -> Iterator[Batch]:
        for name in names:
            with naming_file(f"{source.path.rstrip('/')}/{name}"), ExitStack() as cleanup:
                ids, lengths = _contigs(Source(name, source.file / name, cleanup), options)
            stem = re.sub(FASTA_SUFFIX + "$", "", name, flags=re.IGNORECASE)
            label = None if _UNBINNED.fullmatch(stem) else stem
            weights = pa.array(lengths, pa.int64()) if weighs else None
            yield _batch([(id_, label) for id_ in ids])._replace(weights=weights)

    return Rows(
        batches(),
        f"the contigs of {len(names):,} FASTA files",
        [as_names],
        has_weights=weighs,
        if_ids_repeat="The folder must hold the bins of one run, and nothing else.",
    )


def _contigs(source: Source, options: Options) -> tuple[list[str], list[int]]:
    ids, lengths = [], list[int]()
    for _, text in blocks_of(source, options._replace(skip=0)):
        continued, *records = f"\n{text}".split("\n>")
        if lengths:
            lengths[-1] += len(continued) - continued.count("\n")
        elif continued.strip():
            raise ValueError("it does not start with a FASTA header. Move it out of the folder.")
        for record in records:
            header, _, sequence = record.partition("\n")
            ids.append("".join(header.split(None, 1)[:1]))
            lengths.append(len(sequence) - sequence.count("\n"))
    return ids, lengths
