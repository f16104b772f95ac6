"""Fast, exact scores for clusterings.

Start with `evaluate`, which scores a clustering against the truth, or with `evaluate_internal`
where there is none. `evaluate_many` ranks runs, and `evaluate_suite` with `rank` does so over many
datasets. `intervals` and `compare` give error bars, `evaluate_overlapping` takes clusters that
overlap, and `Accumulator` counts labels as they arrive.
`evaluate_instances` counts the objects found in masks, and `diff` tells what changed.
A path goes wherever labels do, and `read` has the options for files.
The functions named like scikit-learn's can replace those.
`fastcluster_metrics.plot` draws the results.

>>> evaluate(["cat", "cat", "dog", "dog"], [1, 1, 0, 0])["ari"]
1.0
"""

import copyreg as _copyreg
from typing import Any as _Any

from ._api.accumulator import Accumulator
from ._api.changes import diff
from ._api.clusters import per_cluster
from ._api.compiling import compile_kernels
from ._api.cuts import evaluate_cuts, evaluate_thresholds
from ._api.dropins import (
    adjusted_mutual_info_score,
    adjusted_rand_score,
    clustering_accuracy,
    completeness_score,
    contingency_matrix,
    expected_mutual_information,
    fowlkes_mallows_score,
    homogeneity_completeness_v_measure,
    homogeneity_score,
    mutual_info_score,
    normalized_mutual_info_score,
    pair_confusion_matrix,
    rand_score,
    v_measure_score,
)
from ._api.evaluate import best_match, contingency, evaluate
from ._api.groups import evaluate_groups
from ._api.instances import evaluate_instances, evaluate_instances_many
from ._api.internal import (
    dbcv_score,
    estimate_silhouette,
    evaluate_internal,
    evaluate_internal_many,
    silhouettes,
)
from ._api.internal_dropins import (
    calinski_harabasz_score,
    davies_bouldin_score,
    silhouette_samples,
    silhouette_score,
)
from ._api.intervals import compare, contenders, intervals
from ._api.many import evaluate_many
from ._api.overlapping import evaluate_overlapping, evaluate_overlapping_many
from ._api.pairwise import pairwise_scores
from ._api.ranks import rank, regressions
from ._api.reading import read
from ._api.relabel import relabel
from ._api.search import scorer
from ._api.stability import stability
from ._api.suite import evaluate_suite
from ._inference.ranking import Ranking
from ._inference.regressions import Regressions
from ._io.labels import Labels
from ._labels.members import from_clusters
from ._results.columns import ClusterReport
from ._results.contingency import Contingency
from ._results.diff import Diff
from ._results.error_bars import Contenders, Difference, Interval, Intervals
from ._results.leaderboard import Leaderboard
from ._results.scores import Scores
from ._results.stability import Stability
from ._validity.estimate import SilhouetteEstimate

__version__ = "0.6.0"

__all__ = [
    "Accumulator",
    "ClusterReport",
    "Contenders",
    "Contingency",
    "Diff",
    "Difference",
    "Interval",
    "Intervals",
    "Labels",
    "Leaderboard",
    "Ranking",
    "Regressions",
    "Scores",
    "SilhouetteEstimate",
    "Stability",
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "best_match",
    "calinski_harabasz_score",
    "clustering_accuracy",
    "compare",
    "compile_kernels",
    "completeness_score",
    "contenders",
    "contingency",
    "contingency_matrix",
    "davies_bouldin_score",
    "dbcv_score",
    "diff",
    "estimate_silhouette",
    "evaluate",
    "evaluate_cuts",
    "evaluate_groups",
    "evaluate_instances",
    "evaluate_instances_many",
    "evaluate_internal",
    "evaluate_internal_many",
    "evaluate_many",
    "evaluate_overlapping",
    "evaluate_overlapping_many",
    "evaluate_suite",
    "evaluate_thresholds",
    "expected_mutual_information",
    "fowlkes_mallows_score",
    "from_clusters",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "intervals",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "pair_confusion_matrix",
    "pairwise_scores",
    "per_cluster",
    "rand_score",
    "rank",
    "read",
    "regressions",
    "relabel",
    "scorer",
    "silhouette_samples",
    "silhouette_score",
    "silhouettes",
    "stability",
    "v_measure_score",
]


def _restore(name: str, *arguments: _Any) -> _Any:
    """Pickles call this, so that they name no private module. It must keep its name."""
    cls = globals()[name]
    return cls(*arguments) if arguments else cls.__new__(cls)


def _reduce(instance: _Any) -> tuple[_Any, ...]:
    function, arguments, *state = instance.__reduce_ex__(2)
    arguments = arguments if function is type(instance) else arguments[1:]
    return _restore, (type(instance).__name__, *arguments), *state


for _name in filter(lambda name: name[0].isupper(), __all__):
    _copyreg.pickle(globals()[_name], _reduce)
