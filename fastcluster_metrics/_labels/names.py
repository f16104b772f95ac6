"""What the name of a column says about it."""

import re

UNNAMED = "Unnamed: 0", "...1", "__index_level_0__", "__null_dask_index__"  # a saved index

_IDS = re.compile(
    r"(?i:(.*[\W_])?(ids?|idx|index|barcode|key)(_[lrxy])?|(name|node|vertex|item|sample|member"
    r"|cell|contig|read|record|row|seq(uence)?|gene|protein|doc(ument)?|accession|file|image|user"
    r"|patient|subject|entity)([ _.-]?(id|name))?)|.*[a-z]I[dD]"
)
_LABELS = re.compile(
    r"(?i)(\w+[ _.-])?(labels?|cluster(s|ing)?|class|community|group|bin|truth|true|partition"
    r"|pred(icted|iction)?|category|topic|type|family|assignment|membership|target|representative"
    r"|centroid|entity(?=.?id))([ _.-]?(id|idx|index|key|name|true|pred))?|x|y"
)
_LONGEST = 200  # characters


def names_ids(name: object) -> bool:
    """Whether a column is called as ids are, such as cell_id or userId, but not cluster_id."""
    return _is_among(_IDS, name) and not names_labels(name)


def names_labels(name: object) -> bool:
    return _is_among(_LABELS, name)


def _is_among(words: re.Pattern[str], name: object) -> bool:
    is_short = isinstance(name, str) and len(name) <= _LONGEST
    return is_short and bool(words.fullmatch(str(name).lstrip("# ")))
