"""The registry of formats. A reader takes a `Source` and `Options`, and gives `Rows` or a `Volume`.

Readers are named, not imported, so that the help loads none of their libraries.
"""

from typing import NamedTuple

ARCHIVE_SUFFIX = r"(\.(gz|gzip|bgz|bz2|xz|zst|zstd))?"
MOTHUR_HEADER = r"label\tnum[A-Z]\w+s\t"
MOTHUR_LINE = rf"({MOTHUR_HEADER}|(unique|0\.\d+)\t\d+\t)"
FASTA_SUFFIX = rf"\.(fa|fas|fasta|fna|faa|ffn|fsa|mfa){ARCHIVE_SUFFIX}"


class Format(NamedTuple):
    reader: str
    # A binary file or a folder says what it is, whatever a flag says. These are patterns:
    magic: bytes = b""  # of its first bytes
    name: str = ""  # of the end of its name, which also identifies a damaged file
    entry: str = ""  # of a name in the folder
    # Text is recognised only without a flag, by a pattern of its first lines or of its name.
    head: str = ""
    text_name: str = ""
    has_parts: bool = True
    is_table: bool = False  # Its rows have an order, and its columns can be chosen.
    needs: tuple[str, ...] = ()  # modules
    extra: str = "volumes"  # that installs them

    @property
    def is_text(self) -> bool:
        return not (self.magic or self.entry)


FORMATS = {
    "labels": Format("tables:read_table", is_table=True),
    "table": Format("tables:read_table", is_table=True),
    "mmseqs": Format("tables:read_mmseqs", has_parts=False),
    "members": Format(
        "members:read_members",
        head=r"\A\n(HOG\tOG\tGene Tree Parent Clade\t|Orthogroup\t.*\n.*, )",  # OrthoFinder's
        has_parts=False,
    ),
    "lfr": Format("members:read_lfr", has_parts=False),
    "pairs": Format("pairs:read_pairs"),
    "cdhit": Format("sequences:read_cdhit", head=r"\A\s*+>Cluster \d", has_parts=False),
    "mothur": Format("mothur:read_list", head=rf"\A\n{MOTHUR_LINE}"),
    "arff": Format(
        "arff:read_arff",
        head=r"(?i)\A(\s*+%.*+)*+\s*+@relation\s",
        text_name=r"\.arff",
        is_table=True,
    ),
    "cami": Format("cami:read_cami", head=r"(?i)\n@@SEQUENCEID"),
    "uc": Format(
        "sequences:read_uc",
        head=r"\A\n(#.*\n)*+[SHNL]\t[\d*]+\t[\d*]+\t[\d.*]+\t[-+.*](\t[^\t\n]*){5}\n",
        has_parts=False,
    ),
    "jsonl": Format(
        "documents:read_json_lines",
        head=r'\A\s*+\{ *"[^"\n]*+" *:.*\} *\n\s*+\{ *"',
        text_name=r"\.(jsonl|ndjson)",
        is_table=True,
    ),
    # Lines such as [1] may be labels, so the first must be the only one, or be left open.
    "json": Format(
        "documents:read_json",
        head=r'\A\s*+([\[{]( *\n|.*+\s*+\Z)|(\[[^]\n]*|\[\[.*|\{".*), *\n)',
        text_name=r"\.json",
    ),
    "parquet": Format(
        "parquet:read_parquet",
        rb"PAR1[\x10-\x1f]",
        r"\.(parquet|pq)",
        r"(?i).*\.(parquet|pq|parq)(\.\w+)?",
        is_table=True,
    ),
    "npy": Format("arrays:read_npy", rb"\x93NUMPY", r"\.npy", has_parts=False),
    "npz": Format("arrays:read_npz", rb"(?s)PK\x03\x04.{26}[^\0\x01]*\.npy", r"\.npz"),
    "excel": Format(
        "workbooks:read_workbook",
        rb"(?s)PK\x03\x04.{26}.*xl/(workbook|worksheets|_rels|theme|styles|sharedStrings)",
        r"\.xls[xm]",
        is_table=True,
        needs=("openpyxl",),
        extra="files",
    ),
    "matlab": Format("matlab:read_matlab", rb"MATLAB \d\.\d MAT-file"),
    "hdf5": Format(
        "stores:read_hdf5",
        rb"(?s)(.{512}|.{1024}|.{2048})?\x89HDF",  # A block of the writer's own may come first.
        r"\.(h5|hdf5?|h5ad|h5mu)",
        is_table=True,
        needs=("h5py",),
    ),
    "zarr": Format(
        "stores:read_zarr",
        name=r"\.zarr(\.zip)?",
        entry=r"\.zarray|\.zgroup|zarr\.json",
        is_table=True,
        needs=("zarr",),
    ),
    "tiff": Format(
        "images:read_tiff", rb"II[*+]\0|MM\0[*+]", r"\.tiff?", needs=("tifffile", "zarr")
    ),
    "png": Format("images:read_png", rb"\x89PNG", r"\.png", has_parts=False, needs=("PIL",)),
    "fasta": Format(
        "sequences:read_bins",
        entry=f"(?i).+{FASTA_SUFFIX}",
        text_name=FASTA_SUFFIX,
        has_parts=False,
    ),
}
