"""Stored inputs whose scores were computed in exact or 50-digit arithmetic."""

import json
from pathlib import Path

import numpy as np
import pytest
import reference

import fastcluster_metrics as fcm

CASES = json.loads((Path(__file__).parents[1] / "data" / "exact_cases.json").read_text("utf-8"))
TOO_SLOW_FOR_THE_REFERENCE = {"pair counts pass 2**64"}
SMALL_CASES = [
    case for case in CASES if "n" not in case and case["name"] not in TOO_SLOW_FOR_THE_REFERENCE
]


def name_of(case):
    return case["name"]


def labels_of(case):
    if "n" not in case:
        return case["true"], case["pred"]
    namespace = {"np": np, "i": np.arange(case["n"])}
    return eval(case["true"], namespace), eval(case["pred"], namespace)


def expected_by_average_method(case):
    """A key such as "ami:max" is that metric under that average method."""
    groups = {}
    for key, value in case["expected"].items():
        metric, _, method = key.partition(":")
        groups.setdefault(method or "arithmetic", {})[metric] = value
    return groups


@pytest.mark.parametrize("case", CASES, ids=name_of)
def test_evaluate_gives_the_exact_values(case):
    if "counts" in case:
        table = fcm.Contingency.from_counts(case["counts"])
    else:
        table = fcm.contingency(*labels_of(case))
    for method, expected in expected_by_average_method(case).items():
        actual = fcm.evaluate(table, metrics=list(expected), average_method=method)
        reference.assert_close(actual, expected)


@pytest.mark.parametrize("case", SMALL_CASES, ids=name_of)
def test_the_reference_gives_the_exact_values(case):
    if "counts" in case:
        cells = reference.cells_of_counts(case["counts"])
    else:
        cells = reference.cells(*labels_of(case))
    for method, expected in expected_by_average_method(case).items():
        actual = reference.scores_of_cells(cells, list(expected), average_method=method)
        reference.assert_close(actual, expected)


def test_the_values_of_a_small_table():
    table = fcm.Contingency.from_counts([[5, 1, 0, 0], [0, 3, 2, 0], [0, 0, 1, 3]])
    expected = {
        "adjusted_fowlkes_mallows": 0.5354138600083661,
        "adapted_rand_error": 0.3584905660377359,
        "nvi": 0.5072716910013838,
        "nid": 0.40700118755033177,
        "npa": 0.6444444444444444,
        "matched_iou": 0.6944444444444445,
        "best_iou": 0.6944444444444445,
    }
    scores = fcm.evaluate(table, metrics="all")
    reference.assert_close({name: scores[name] for name in expected}, expected)
    assert scores["reduced_nmi"] == pytest.approx(0.36265995, abs=1e-8)
