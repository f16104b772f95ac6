"""Fast, exact scores for clusterings."""

from ._api.accumulator import Accumulator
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
from ._api.scores import Scores
from ._table.contingency import Contingency

__all__ = [
    "Accumulator",
    "Contingency",
    "Scores",
    "adjusted_mutual_info_score",
    "adjusted_rand_score",
    "best_match",
    "clustering_accuracy",
    "completeness_score",
    "contingency",
    "contingency_matrix",
    "evaluate",
    "expected_mutual_information",
    "fowlkes_mallows_score",
    "homogeneity_completeness_v_measure",
    "homogeneity_score",
    "mutual_info_score",
    "normalized_mutual_info_score",
    "pair_confusion_matrix",
    "rand_score",
    "v_measure_score",
]
