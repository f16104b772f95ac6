"""What a pickled scorer calls when it is opened. Pickles have this path, so it must stay."""

from collections.abc import Callable
from typing import Any


def scorer(metric: str, /, **options: Any) -> Callable[..., float]:
    """A scorer of release 0.5.0 or earlier had no `min_coverage`, and so accepted any."""
    from . import search  # That module imports this one.

    return search.scorer(metric, **{"min_coverage": 0, **options})
