"""What an earlier release pickled opens whole.

data/released/ has one pickle for each distinct layout, in the folder of a release that wrote it.
When a layout changes, add a pickle of that entry of `results`.
"""

import dataclasses
import functools
import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import fastcluster_metrics as fcm

FOLDER = Path(__file__).parent / "data" / "released"
# Labels only name a file, and are not pickled.
CLASSES = [name for name in fcm.__all__ if name[0].isupper() and name != "Labels"]
SAVED = sorted(path for path in FOLDER.glob("*/*.pickle") if path.stem in CLASSES)
TRUE = ["cat", "cat", "cat", "dog", "dog", b"fox", None, 2**70]
PRED = [0, 0, 1, 1, 1, 2, 2, -1]
POINTS = np.arange(16).reshape(8, 2) ** 2
POLICY = {"noise_pred": -1, "unassigned": ("drop", "singletons")}


@functools.cache
def results():
    """One object of each public class, from the inputs of the saved ones."""
    table, stream = fcm.contingency(TRUE, PRED), fcm.Accumulator(n_threads=3)
    stream.update(TRUE, PRED, sample_weight=range(8))
    runs = {"fair": PRED, ("k", 2): [0] * 4 + [1] * 4}
    weighted = {"unit": "items", "sample_weight": range(10, 18), **POLICY}
    bars = fcm.intervals(TRUE, PRED, **weighted)
    truths = {"a": TRUE, "b": TRUE[::-1]}
    suite = fcm.evaluate_suite(truths, {"a": runs | {"short": [0]}, "b": runs}, **POLICY)
    return {
        "Accumulator": stream,
        "ClusterReport": fcm.per_cluster(table, **POLICY),
        "Contenders": fcm.contenders(TRUE, runs, **weighted),
        "Contingency": table,
        "Diff": fcm.diff(TRUE, PRED, noise_pred=-1),
        "Difference": fcm.compare(TRUE, *runs.values(), **weighted)["ami"],
        "Interval": bars["ari"],
        "Intervals": bars,
        "Leaderboard": fcm.evaluate_many(TRUE, runs | {"short": [0]}, on_error="nan", **POLICY),
        "Ranking": fcm.rank(suite, "ari", missing="drop_methods"),
        "Regressions": fcm.regressions(
            suite, fcm.evaluate_suite(truths, {"a": {"fair": TRUE}, "b": {"old": PRED}}, **POLICY)
        ),
        "Scores": fcm.evaluate(table, metrics="all", base=2, **POLICY),
        "SilhouetteEstimate": fcm.estimate_silhouette(
            POINTS, PRED, distance="manhattan", noise=None
        ),
        "Stability": fcm.stability({"a": TRUE, "b": PRED}, noise=None, unassigned="drop"),
    }


def contents(result):
    """All that a program can read from a result, as plain values. Floats have 12 places."""
    match result:
        case fcm.Accumulator():
            return result.contingency()
        case fcm.Contenders():
            parts = [*result], result.metric, result.intervals, result.differences
        case fcm.Leaderboard():
            parts = dict(result), result.n_items, result.coverage, result.names, [*result.errors]
            parts += (dict(result.options),)
        case fcm.Scores():  # The first release had 32 metrics.
            parts = [*result.items()][:32], result.n_items, result.coverage, dict(result.options)
        case fcm.Interval() | fcm.Stability():
            parts = dataclasses.astuple(result)
        case fcm.Diff():
            parts = result.events(), result.items(), result.flows(0)
        case fcm.Ranking():
            parts = dict(result), result.scores, result.methods, result.datasets, [*result.left_out]
        case dict() | fcm.ClusterReport() | fcm.Regressions():
            parts = dict(result).items()
        case np.ndarray():
            parts = result.tolist()
        case list() | tuple():
            parts = result
        case _:  # SciPy's releases differ in the 12th digit of a quantile of t.
            return f"{result:.10f}" if isinstance(result, float) else result
    return list(map(contents, parts))


def opened(path):
    return pickle.loads(path.read_bytes())


@pytest.mark.parametrize("path", SAVED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_result_opens_whole(path):
    result = opened(path)
    assert type(result) is getattr(fcm, path.stem)
    assert contents(result) == contents(results()[path.stem])
    assert repr(result)


def test_every_public_class_has_a_saved_layout():
    assert {path.stem for path in SAVED} == set(CLASSES)


def test_saved_accumulators_and_leaderboards_go_on_working():
    streams = list(map(opened, FOLDER.glob("*/Accumulator.pickle")))
    for stream in streams:
        stream.update(["cat"], [0])
    assert {stream.n_items for stream in streams} == {29}
    assert {opened(path).best("acc") for path in FOLDER.glob("*/Leaderboard.pickle")} == {"fair"}


def test_a_saved_scorer_keeps_its_metric_and_policy():
    """It is scorer("davies_bouldin", noise=[-1, -2], unassigned="drop")."""
    score, model = opened(FOLDER / "0.5.0" / "scorer.pickle"), SimpleNamespace()
    model.predict = lambda _: PRED
    assert score(model, POINTS) == -fcm.davies_bouldin_score(POINTS[:-1], PRED[:-1])


@pytest.mark.parametrize("name", CLASSES)
def test_a_new_pickle_comes_back_whole_and_names_no_private_module(name):
    pickled = pickle.dumps(results()[name])
    assert b"fastcluster_metrics._" not in pickled
    assert contents(pickle.loads(pickled)) == contents(results()[name])
