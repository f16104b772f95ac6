"""The name, range and direction of every label metric."""

import difflib
import math
from collections.abc import Callable, Collection, Iterable
from typing import Any, Literal, NamedTuple

from fastcluster_metrics._errors import ArgumentError
from fastcluster_metrics._table.overlaps import PRED, TRUE, Overlaps

from . import chance, information, matching, overlap, pairs
from .conventions import Conventions

DEFAULT_METRICS = ("ari", "ami", "nmi", "acc")


class Metric(NamedTuple):
    function: Callable[..., float]
    side: int | None = None  # which side the function is asked about, if it takes one
    symmetric: bool = False
    low: float = 0.0
    high: float = 1.0
    best: Literal["max", "min"] | None = "max"
    averaged: bool = False  # whether the function takes an `average_method`
    in_nats: bool = False  # whether `base` changes its unit

    def score(self, overlaps: Overlaps, conventions: Conventions) -> float:
        if self.averaged:
            return self.function(overlaps, conventions.average_method)
        value = self.function(overlaps) if self.side is None else self.function(overlaps, self.side)
        return value / math.log(conventions.base) if self.in_nats else value


METRICS = {
    "rand": Metric(pairs.rand, symmetric=True),
    "ari": Metric(pairs.ari, symmetric=True, low=-0.5),
    "fowlkes_mallows": Metric(pairs.fowlkes_mallows, symmetric=True),
    "pair_precision": Metric(pairs.precision),
    "pair_recall": Metric(pairs.recall),
    "pair_f1": Metric(pairs.f1, symmetric=True),
    "pair_jaccard": Metric(pairs.jaccard, symmetric=True),
    "pair_correlation": Metric(pairs.correlation, symmetric=True, low=-1.0),
    "entropy_true": Metric(information.entropy, TRUE, high=math.inf, best=None, in_nats=True),
    "entropy_pred": Metric(information.entropy, PRED, high=math.inf, best=None, in_nats=True),
    "mi": Metric(information.mi, symmetric=True, high=math.inf, in_nats=True),
    "emi": Metric(chance.emi, symmetric=True, high=math.inf, best=None, in_nats=True),
    "nmi": Metric(information.nmi, symmetric=True, averaged=True),
    "ami": Metric(chance.ami, symmetric=True, low=-math.inf, averaged=True),
    "homogeneity": Metric(information.explained, TRUE),
    "completeness": Metric(information.explained, PRED),
    "v_measure": Metric(information.v_measure, symmetric=True),
    "vi_split": Metric(
        information.conditional_entropy, PRED, high=math.inf, best="min", in_nats=True
    ),
    "vi_merge": Metric(
        information.conditional_entropy, TRUE, high=math.inf, best="min", in_nats=True
    ),
    "vi": Metric(information.vi, symmetric=True, high=math.inf, best="min", in_nats=True),
    "purity": Metric(overlap.purity, PRED),
    "inverse_purity": Metric(overlap.purity, TRUE),
    "bcubed_precision": Metric(overlap.bcubed, PRED),
    "bcubed_recall": Metric(overlap.bcubed, TRUE),
    "bcubed_f1": Metric(overlap.bcubed_f1, symmetric=True),
    "cluster_precision": Metric(overlap.recovered, PRED),
    "cluster_recall": Metric(overlap.recovered, TRUE),
    "cluster_f1": Metric(overlap.cluster_f1, symmetric=True),
    "element_centric": Metric(overlap.element_centric, symmetric=True),
    "acc": Metric(matching.acc, symmetric=True),
    "nca": Metric(matching.nca, low=-1.0),
    "psi": Metric(matching.psi, symmetric=True),
}

# Other names that people try, for the error message only.
_KNOWN_AS = {
    "accuracy": "acc",
    "adjusted_mutual_info": "ami",
    "adjusted_rand": "ari",
    "clustering_accuracy": "acc",
    "expected_mutual_information": "emi",
    "fmi": "fowlkes_mallows",
    "mutual_info": "mi",
    "normalized_mutual_info": "nmi",
    "variation_of_information": "vi",
}


def metric_names(metrics: Any, known: Collection[str] = METRICS) -> tuple[str, ...]:
    """The distinct names that a `metrics` argument asks for, in its order."""
    if isinstance(metrics, str):
        metrics = known if metrics == "all" else [metrics]
    names = list(metrics) if isinstance(metrics, Iterable) else []
    if not names or not all(isinstance(name, str) for name in names):
        raise ArgumentError(f"metrics must be 'all', a name or a list of names, not {metrics!r}.")
    for name in names:
        if name not in known:
            raise ValueError(f"{name!r} is not among the known metrics. {_suggest(name, known)}")
    return tuple(dict.fromkeys(names))


def _suggest(name: str, known: Collection[str]) -> str:
    if name == "all":
        return "Pass metrics='all' by itself, not in a list."
    if name in ("silhouette", "calinski_harabasz", "davies_bouldin"):
        return "It needs the points: use evaluate_internal(X, labels)."
    name = name.lower().removesuffix("_score")
    aliases = [alias for alias, metric in _KNOWN_AS.items() if metric in known]
    close = difflib.get_close_matches(name, [*known, *aliases])
    close = close or [metric for metric in known if name in metric.split("_")]
    nearest = dict.fromkeys(repr(_KNOWN_AS.get(match, match)) for match in close)
    if nearest:
        return f"Did you mean {' or '.join(nearest)}?"
    return f"Choose from: {', '.join(known)}."
