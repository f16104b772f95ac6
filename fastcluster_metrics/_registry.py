"""Every metric: its formula, what that needs, its range and its better end."""

import difflib
import math
import re
from collections.abc import Callable, Collection, Iterable
from functools import partial
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeAlias

from ._counting.cells import PRED, TRUE
from ._covers import scores as covers
from ._errors import ArgumentError
from ._metrics import information, iou, objects, pairs, reduced, set_matching
from ._metrics.sums import Number
from ._validity import density, indices
from ._validity.distances import Distance
from ._validity.partition import Partition
from ._validity.points import Points

DEFAULT_METRICS = ("ari", "ami", "nmi", "acc")
DEFAULT_INDICES = ("silhouette", "calinski_harabasz", "davies_bouldin")
DEFAULT_COVER_METRICS = ("onmi", "omega", "average_f1")

# What a metric's function is given:
#   sums         `Sums`, which serve one table, or all groups or cuts at once
#   matching     the same, of which it asks for a one-to-one matching
#   table        `TableSums`. Groups and cuts call it in a loop, and it has no intervals over items.
#   coordinates  `Geometry`, of points that have coordinates
#   distances    `Geometry`, under any distance
#   covers       `CoverPair`
#   objects      `Found`, at one threshold of IoU
Needs: TypeAlias = Literal[
    "sums", "matching", "table", "coordinates", "distances", "covers", "objects"
]


class Metric(NamedTuple):
    function: Callable[..., Number]
    side: int | None = None  # which side the function is asked about, if it takes one
    symmetric: bool = False
    low: float = 0.0
    high: float = 1.0
    best: Literal["max", "min"] | None = "max"
    averaged: bool = False  # whether the function takes an `average_method`
    in_nats: bool = False  # whether `base` changes its unit
    needs: Needs = "sums"
    # What it counts that may be rare. An interval around a few such events is too narrow.
    events: Literal["pairs", "clusters"] | None = None
    favours_singletons: bool = False  # The score hardly suffers if items become singletons.
    compares_clusters: bool = True  # An internal index that does so needs two clusters.
    counts_noise: bool = False  # An internal index that lets noise lower it needs no policy.
    # An internal index that suits only some input raises in these.
    check_points: Callable[[Points, Distance], None] = lambda *_: None
    check_labels: Callable[[Partition], None] = lambda _: None

    def score(self, sums: Any, average_method: str, base: float) -> Number:
        if self.averaged:
            return self.function(sums, average_method)
        value = self.function(sums) if self.side is None else self.function(sums, self.side)
        return value / math.log(base) if self.in_nats else value


METRICS = {
    "rand": Metric(pairs.rand, symmetric=True, events="pairs"),
    "ari": Metric(pairs.ari, symmetric=True, low=-0.5, events="pairs"),
    "fowlkes_mallows": Metric(pairs.fowlkes_mallows, symmetric=True, events="pairs"),
    "pair_precision": Metric(pairs.precision, events="pairs", favours_singletons=True),
    "pair_recall": Metric(pairs.recall, events="pairs"),
    "pair_f1": Metric(pairs.f1, symmetric=True, events="pairs"),
    "pair_jaccard": Metric(pairs.jaccard, symmetric=True, events="pairs"),
    "pair_correlation": Metric(pairs.correlation, symmetric=True, low=-1.0, events="pairs"),
    "entropy_true": Metric(information.entropy, TRUE, high=math.inf, best=None, in_nats=True),
    "entropy_pred": Metric(information.entropy, PRED, high=math.inf, best=None, in_nats=True),
    "mi": Metric(
        information.mi, symmetric=True, high=math.inf, in_nats=True, favours_singletons=True
    ),
    "emi": Metric(information.emi, symmetric=True, high=math.inf, best=None, in_nats=True),
    "nmi": Metric(information.nmi, symmetric=True, averaged=True),
    "ami": Metric(information.ami, symmetric=True, low=-math.inf, averaged=True, events="pairs"),
    "homogeneity": Metric(information.explained, TRUE, favours_singletons=True),
    "completeness": Metric(information.explained, PRED),
    "v_measure": Metric(information.v_measure, symmetric=True),
    "vi_split": Metric(
        information.conditional_entropy, PRED, high=math.inf, best="min", in_nats=True
    ),
    "vi_merge": Metric(
        information.conditional_entropy,
        TRUE,
        high=math.inf,
        best="min",
        in_nats=True,
        favours_singletons=True,
    ),
    "vi": Metric(information.vi, symmetric=True, high=math.inf, best="min", in_nats=True),
    "purity": Metric(set_matching.purity, PRED, favours_singletons=True),
    "inverse_purity": Metric(set_matching.purity, TRUE),
    "bcubed_precision": Metric(set_matching.bcubed, PRED, favours_singletons=True),
    "bcubed_recall": Metric(set_matching.bcubed, TRUE),
    "bcubed_f1": Metric(set_matching.bcubed_f1, symmetric=True),
    "cluster_precision": Metric(set_matching.recovered, PRED, events="clusters"),
    "cluster_recall": Metric(set_matching.recovered, TRUE, events="clusters"),
    "cluster_f1": Metric(set_matching.cluster_f1, symmetric=True, events="clusters"),
    "element_centric": Metric(set_matching.element_centric, symmetric=True),
    "acc": Metric(set_matching.acc, symmetric=True, needs="matching"),
    "nca": Metric(set_matching.nca, low=-1.0, needs="matching"),
    "psi": Metric(set_matching.psi, symmetric=True, needs="matching"),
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
    "npa": Metric(set_matching.npa, symmetric=True, needs="matching"),
    "matched_iou": Metric(iou.matched_iou, needs="matching"),
    "best_iou": Metric(iou.best_iou, needs="table"),
    "reduced_nmi": Metric(reduced.reduced_nmi, low=-math.inf, needs="table"),
}

_of_centres = partial(Metric, high=math.inf, needs="coordinates", favours_singletons=True)
INDICES = {
    "silhouette": Metric(indices.silhouette, low=-1.0, needs="distances"),
    "calinski_harabasz": _of_centres(indices.calinski_harabasz),
    "davies_bouldin": _of_centres(indices.davies_bouldin, best="min"),
    "inertia": _of_centres(indices.inertia, best="min", compares_clusters=False),
    "dbcv": Metric(
        indices.dbcv,
        low=-1.0,
        needs="coordinates",
        counts_noise=True,
        check_points=density.check_points,
        check_labels=density.check_labels,
    ),
}

COVER_METRICS = {
    "onmi": Metric(covers.onmi, symmetric=True, needs="covers"),
    "onmi_lfk": Metric(covers.onmi_lfk, symmetric=True, needs="covers"),
    "omega": Metric(covers.omega, symmetric=True, low=-math.inf, needs="covers"),
    "average_f1": Metric(covers.average_f1, symmetric=True, needs="covers"),
}

_of_objects = partial(Metric, needs="objects")
OBJECT_METRICS = {
    **{x: _of_objects(attrgetter(x), high=math.inf, best=None) for x in ("tp", "fp", "fn")},
    "precision": _of_objects(objects.precision),
    "recall": _of_objects(objects.recall),
    "f1": _of_objects(objects.f1),
    "threat_score": _of_objects(objects.threat_score),
    "sq": _of_objects(objects.sq),
    "pq": _of_objects(objects.pq),
}

REGISTRY = METRICS | INDICES | COVER_METRICS | OBJECT_METRICS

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
        masks = " For objects in masks, use evaluate_instances." if name in OBJECT_METRICS else ""
        return f"Did you mean {' or '.join(repr(_KNOWN_AS.get(x, x)) for x in close)}?{masks}"
    return f"Choose from {', '.join(map(repr, known))}."
