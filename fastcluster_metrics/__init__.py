"""Fast, exact scores for clusterings."""

from ._api.accumulator import Accumulator
from ._api.clusters import ClusterReport, per_cluster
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
from ._api.internal import estimate_silhouette, evaluate_internal, evaluate_internal_many
from ._api.internal_dropins import (
    calinski_harabasz_score,
    davies_bouldin_score,
    silhouette_samples,
    silhouette_score,
)
from ._api.leaderboard import Leaderboard
from ._api.many import evaluate_many
from ._api.pairwise import pairwise_scores
from ._api.scores import Scores
from ._labels.members import from_clusters
from ._table.contingency import Contingency
from ._validity.estimate import SilhouetteEstimate

__all__ = [
    "Accumulator",
    "ClusterReport",
    "Contingency",
    "Leaderboard",
    "Scores",
    "SilhouetteEstimate",
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "best_match",
    "calinski_harabasz_score",
    "clustering_accuracy",
    "completeness_score",
    "contingency",
    "contingency_matrix",
    "davies_bouldin_score",
    "estimate_silhouette",
    "evaluate",
    "evaluate_internal",
    "evaluate_internal_many",
    "evaluate_many",
    "expected_mutual_information",
    "fowlkes_mallows_score",
    "from_clusters",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "pair_confusion_matrix",
    "pairwise_scores",
    "per_cluster",
    "rand_score",
    "silhouette_samples",
    "silhouette_score",
    "v_measure_score",
]
