"""What sequence tools write: CD-HIT's .clstr, the .uc of vsearch, and a folder of FASTA bins."""

import re
from collections.abc import Iterator
from contextlib import ExitStack

import pyarrow as pa

from ..errors import blaming
from ..meanings import as_names
from ..options import Options
from ..rows import Batch, Rows
from ..source import Source
from ..text import blocks_of
from . import FASTA_SUFFIX, FORMATS

_CDHIT_CLUSTER = re.compile(r">Cluster (\d+)")
_CDHIT_MEMBER = re.compile(r"\d++\s++\d++[a-z]*+, >(.+)\.\.\. ++(?:\*|at [^ ]*+ ?[^ ]*+)(?<=[*%])")
# The files of the contigs that a binner left out.
_UNBINNED = re.compile(r"(?i)(.*[._-])?(unbinned|unclustered|tooShort|lowDepth)([._-].*)?")


def _batch(ids: list[str], labels: list[str | None], weights: list[int] | None = None) -> Batch:
    return Batch(
        pa.array(ids, pa.string()),
        [pa.array(labels, pa.string())],
        None if weights is None else pa.array(weights, pa.int64()),
    )


def _check_new(cluster: str, known: set[str], line: int) -> None:
    if cluster in known:
        raise ValueError(
            f"line {line} starts cluster {cluster} a second time, as if two files were joined. "
            "Renumber the clusters."
        )
    known.add(cluster)


def read_cdhit(source: Source, options: Options) -> Rows:
    def batches() -> Iterator[Batch]:
        cluster, known = None, set[str]()
        for block in blocks_of(source, options):
            ids, labels = [], list[str | None]()
            for number, line in block.lines():
                if cluster and (member := _CDHIT_MEMBER.fullmatch(line := line.strip())):
                    ids.append(member[1])
                    labels.append(cluster)
                elif start := _CDHIT_CLUSTER.fullmatch(line.strip()):
                    _check_new(cluster := start[1], known, number)
                elif line.strip():
                    raise ValueError(
                        f"line {number} is neither '>Cluster N' nor a member below one, as CD-HIT "
                        "writes them. Check that the file is whole, and of that format."
                    )
            yield _batch(ids, labels)

    cut_short = "CD-HIT cuts ids to 19 characters, unless it is run with -d 0."
    return Rows(
        batches(),
        "CD-HIT clusters and their members",
        [as_names],
        if_ids_repeat=cut_short,
        if_unmatched=cut_short,
    )


def read_uc(source: Source, options: Options) -> Rows:
    """S is a centroid, H a hit and N a query with no hit. The other records add no item."""

    def batches() -> Iterator[Batch]:
        known = set[str]()
        for block in blocks_of(source, options):
            ids, labels = [], list[str | None]()
            for number, line in block.lines():
                if not line.strip() or line.startswith("#"):
                    continue
                kind, *fields = line.split("\t")
                if (
                    len(fields) < 8
                    or kind not in tuple("SHNCLDR")
                    or (kind in "SH" and not fields[0].isdecimal())
                ):
                    raise ValueError(
                        f"line {number} is not a .uc record: S, H, N or C, and nine more fields "
                        "between tabs. Check that the file is whole, and of that format."
                    )
                if kind == "S":
                    _check_new(fields[0], known, number)
                if kind in "SHN":
                    ids.append(fields[7].strip())
                    labels.append(None if kind == "N" else fields[0])
            yield _batch(ids, labels)

    return Rows(
        batches(),
        "the centroids and hits of a .uc file",
        [as_names],
        if_ids_repeat="A search must report one hit for each query.",
        if_unmatched="Its ids keep what vsearch read, such as ;size=3 unless it is given --xsize.",
    )


def read_bins(source: Source, options: Options) -> Rows:
    """A bin is named by its file. An id is a header's first word, and _LENGTH its weight."""
    pattern = FORMATS["fasta"].entry
    if not source.entries:
        raise ValueError("FASTA bins are a folder with a file for each bin. Give the folder.")
    names = [x for x in source.entries if re.fullmatch(pattern, x) and not x.startswith(".")]
    weighs = options.weight_column == "_LENGTH"

    def batches() -> Iterator[Batch]:
        for name in names:
            with blaming(f"{source.path.rstrip('/')}/{name}"), ExitStack() as cleanup:
                ids, lengths = _contigs(Source(name, source.file / name, cleanup), options)
            stem = re.sub(FASTA_SUFFIX + "$", "", name, flags=re.IGNORECASE)
            label = None if _UNBINNED.fullmatch(stem) else stem
            yield _batch(ids, [label] * len(ids), lengths if weighs else None)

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
            raise ValueError(
                "it does not start with a FASTA header, >ID. Move it out of the folder."
            )
        for record in records:
            header, _, sequence = record.partition("\n")
            ids.append("".join(header.split(None, 1)[:1]))
            lengths.append(len(sequence) - sequence.count("\n"))
    return ids, lengths
