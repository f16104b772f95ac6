"""The name, range and direction of every label metric."""

import difflib
import math
import re
from collections.abc import Callable, Collection, Iterable
from typing import Any, Literal, NamedTuple

from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._errors import ArgumentError

from . import information, iou, pairs, reduced, set_matching
from .sums import Number

DEFAULT_METRICS = ("ari", "ami", "nmi", "acc")


class Metric(NamedTuple):
    function: Callable[..., Number]
    side: int | None = None  # which side the function is asked about, if it takes one
    symmetric: bool = False
    low: float = 0.0
    high: float = 1.0
    best: Literal["max", "min"] | None = "max"
    averaged: bool = False  # whether the function takes an `average_method`
    in_nats: bool = False  # whether `base` changes its unit
    # "sums" and "matching" are formulas over `Sums`, the latter with a matching. A function
    # of the "table" takes `TableSums`: groups and cuts call it in a loop, and it has no intervals
    # over items.
    reads: Literal["sums", "matching", "table"] = "sums"
    # What it counts that may be rare. An interval around a few such events is too narrow.
    events: Literal["pairs", "clusters"] | None = None

    def score(self, sums: Any, average_method: str, base: float) -> Number:
        if self.averaged:
            return self.function(sums, average_method)
        value = self.function(sums) if self.side is None else self.function(sums, self.side)
        return value / math.log(base) if self.in_nats else value


METRICS = {
    "rand": Metric(pairs.rand, symmetric=True, events="pairs"),
    "ari": Metric(pairs.ari, symmetric=True, low=-0.5, events="pairs"),
    "fowlkes_mallows": Metric(pairs.fowlkes_mallows, symmetric=True, events="pairs"),
    "pair_precision": Metric(pairs.precision, events="pairs"),
    "pair_recall": Metric(pairs.recall, events="pairs"),
    "pair_f1": Metric(pairs.f1, symmetric=True, events="pairs"),
    "pair_jaccard": Metric(pairs.jaccard, symmetric=True, events="pairs"),
    "pair_correlation": Metric(pairs.correlation, symmetric=True, low=-1.0, events="pairs"),
    "entropy_true": Metric(information.entropy, TRUE, high=math.inf, best=None, in_nats=True),
    "entropy_pred": Metric(information.entropy, PRED, high=math.inf, best=None, in_nats=True),
    "mi": Metric(information.mi, symmetric=True, high=math.inf, in_nats=True),
    "emi": Metric(information.emi, symmetric=True, high=math.inf, best=None, in_nats=True),
    "nmi": Metric(information.nmi, symmetric=True, averaged=True),
    "ami": Metric(information.ami, symmetric=True, low=-math.inf, averaged=True, events="pairs"),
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
    "purity": Metric(set_matching.purity, PRED),
    "inverse_purity": Metric(set_matching.purity, TRUE),
    "bcubed_precision": Metric(set_matching.bcubed, PRED),
    "bcubed_recall": Metric(set_matching.bcubed, TRUE),
    "bcubed_f1": Metric(set_matching.bcubed_f1, symmetric=True),
    "cluster_precision": Metric(set_matching.recovered, PRED, events="clusters"),
    "cluster_recall": Metric(set_matching.recovered, TRUE, events="clusters"),
    "cluster_f1": Metric(set_matching.cluster_f1, symmetric=True, events="clusters"),
    "element_centric": Metric(set_matching.element_centric, symmetric=True),
    "acc": Metric(set_matching.acc, symmetric=True, reads="matching"),
    "nca": Metric(set_matching.nca, low=-1.0, reads="matching"),
    "psi": Metric(set_matching.psi, symmetric=True, reads="matching"),
    "n_true_clusters": Metric(set_matching.n_clusters, TRUE, low=1.0, high=math.inf, best=None),
    "n_pred_clusters": Metric(set_matching.n_clusters, PRED, low=1.0, high=math.inf, best=None),
    # New metrics go last, so that the columns of "all" keep their places.
    "adjusted_fowlkes_mallows": Metric(
        pairs.adjusted_fowlkes_mallows, symmetric=True, low=-1.0, events="pairs"
    ),
    "adapted_rand_error": Metric(
        pairs.adapted_rand_error, symmetric=True, best="min", events="pairs"
    ),
    "nvi": Metric(information.nvi, symmetric=True, best="min"),
    "nid": Metric(information.nid, symmetric=True, best="min"),
    "npa": Metric(set_matching.npa, symmetric=True, reads="matching"),
    "matched_iou": Metric(iou.matched_iou, reads="matching"),
    "best_iou": Metric(iou.best_iou, reads="table"),
    "reduced_nmi": Metric(reduced.reduced_nmi, low=-math.inf, reads="table"),
}

INDICES = {  # The internal indices, and the better end of each.
    "silhouette": "max",
    "calinski_harabasz": "max",
    "davies_bouldin": "min",
    "inertia": "min",
}

COVER_METRICS = dict.fromkeys(["onmi", "onmi_lfk", "omega", "average_f1"], "max")

# These never get worse, or hardly, when a run's items become singletons.
FAVOUR_SINGLETONS = {"mi", "homogeneity", "vi_merge", "purity", "pair_precision"}
FAVOUR_SINGLETONS |= {"bcubed_precision", "calinski_harabasz", "davies_bouldin", "inertia"}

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


def better_end(name: str) -> str | None:
    """That of a label metric, an internal index or a metric of covers."""
    return INDICES.get(name) or COVER_METRICS.get(name) or METRICS[name].best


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
    if name in INDICES:
        return "It needs the points: use evaluate_internal(X, labels)."
    if name in COVER_METRICS:
        return "It is for lists of members: use evaluate_overlapping."
    if name in METRICS and known is COVER_METRICS:
        return f"It needs one cluster for each item. Choose from {', '.join(map(repr, known))}."
    name = re.sub(r"[ -]", "_", name.lower()).removesuffix("_score")
    # Only a slip in spelling gets a hint: rmi is not nmi, and f_measure is not v_measure.
    alike = [x for x in (*known, *_KNOWN_AS) if _KNOWN_AS.get(x, x) in known and x[0] == name[:1]]
    close = difflib.get_close_matches(name, alike, 1, 0.82 if len(name) > 4 else 1)
    close = close or [metric for metric in known if name in metric.split("_")]
    if close:
        return f"Did you mean {' or '.join(repr(_KNOWN_AS.get(x, x)) for x in close)}?"
    return f"Choose from {', '.join(map(repr, known))}."
