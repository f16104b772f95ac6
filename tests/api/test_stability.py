"""`stability`, against its definition."""

import itertools
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import reference

import fastcluster_metrics as fcm


def by_definition(runs, weights, rule):
    """`runs` are dicts from id to label, with None for an unassigned item."""
    shares = {id_: [] for run in runs for id_ in run}
    for one, other in itertools.combinations(runs, 2):
        ids = [x for x in one | other for _ in range(weights[x])]
        ids = [x for x in ids if rule != "drop" or None not in (one.get(x), other.get(x))]
        true, pred = reference.apply_policy(map(one.get, ids), map(other.get, ids), unassigned=rule)
        cells, rows, columns = reference.cells(true, pred), Counter(true), Counter(pred)
        for id_, (row, column) in dict(zip(ids, zip(true, pred, strict=True), strict=True)).items():
            shares[id_].append(cells[row, column] / max(rows[row], columns[column]))
    return {id_: np.mean(found) if found else np.nan for id_, found in shares.items()}


@pytest.mark.parametrize("seed", range(36))
def test_random_runs(seed):
    rng = np.random.default_rng(seed)
    n_items, n_clusters = (400, 300) if seed % 4 == 0 else (40, 4)
    rule, by_id = ("drop", "singletons", "cluster")[seed % 3], seed // 3 % 2
    runs = rng.integers(-2, n_clusters, (4, n_items)) * 1000
    runs = np.where(rng.random(runs.shape) < 0.6, runs[0], runs)
    weights = rng.integers(0, 3, n_items) if seed >= 18 else np.ones(n_items, int)
    kept = [rng.permutation(n_items)[: n_items * 3 // 4] if by_id else range(n_items) for _ in runs]
    dicts = [{int(x): int(run[x]) for x in own} for run, own in zip(runs, kept, strict=True)]
    given = dict(enumerate(weights)) if by_id else weights
    metric, noise = ("ari", "vi", "purity")[seed // 6 % 3], [-1000, -2000]
    options = {"metric": metric, "unassigned": rule, "sample_weight": given if seed >= 18 else None}
    found = fcm.stability(dicts if by_id else runs, noise=noise, **options)

    nulled = [{x: None if y < 0 else y for x, y in run.items()} for run in dicts]
    expected = by_definition(nulled, weights, rule)
    assert found.ids == (list(expected) if by_id else None)
    np.testing.assert_allclose(found.per_item, list(expected.values()), rtol=0, atol=1e-14)
    scored = {x: y for x, y in expected.items() if not np.isnan(y)}
    mean = np.average(list(scored.values()), weights=weights[list(scored)])
    reference.assert_close(found.value, mean)
    matrix = fcm.pairwise_scores(
        dicts if by_id else runs, noise_true=noise, noise_pred=noise, **options
    )
    per_run = (matrix.sum(axis=0) - matrix.diagonal()) / 3
    np.testing.assert_allclose(found.per_run, per_run, rtol=0, atol=1e-14)
    assert found.most_central == (per_run.argmin() if metric == "vi" else per_run.argmax())


def test_long_runs_on_any_threads():
    rng = np.random.default_rng(0)
    runs = np.where(rng.random((4, 140_000)) < 0.97, 0, rng.integers(0, 9000, (4, 140_000)))
    one, other = (fcm.stability(runs, n_threads=n) for n in (1, 3))
    assert (one.value, one.per_item.tolist()) == (other.value, other.per_item.tolist())
    matrix = fcm.pairwise_scores(runs, metric="element_centric")
    reference.assert_close(one.value, matrix[np.triu_indices(4, 1)].mean())


def test_a_frame_keeps_its_names_and_ids():
    frame = pd.DataFrame({"<a>": list("xxyy"), "b": [0, 0, 1, 2], "c": [5, 5, 6, 6]}, list("pqrs"))
    found = pickle.loads(pickle.dumps(fcm.stability(frame)))
    assert (found.names, found.most_central) == (("<a>", "b", "c"), "<a>")
    assert pd.Series(found.per_item, found.ids).to_dict() == {
        "p": 1,
        "q": 1,
        "r": 2 / 3,
        "s": 2 / 3,
    }
    assert repr(found).endswith("stability 0.833333 over 4 items")
    assert "&lt;a&gt;" in found._repr_html_()


def test_images_keep_their_shape():
    image = np.array([[0, 0, 1], [2, 2, 1]])
    found = fcm.stability([np.asfortranarray(image), image.clip(0, 1)])
    assert found.per_item.tolist() == [[1, 1, 0.5], [0.5, 0.5, 0.5]]


@pytest.mark.parametrize(
    ("runs", "options", "words"),
    [
        ([[0, 1]], {}, "two or more"),
        ([[0, 1], [0]], {}, "differ in length"),
        ([[], []], {}, "no items"),
        ([[0, 1], [0, -1]], {"noise": -1}, r"1 in run 1 \(a null label or the noise label -1"),
        ([{"a": 0, "b": 0}, {"a": 0}], {}, "not in run 1: 1"),
        ([{"a": 0}, {"b": 0}], {"unassigned": "singletons"}, "share no id"),
        ([[0, 1], pd.Series([0, 1]), pd.Series([0, 1], [1, 0])], {}, "different indexes"),
        ([[0, 1], [0, 1]], {"metric": "emi"}, "does not judge"),
        ([[0, 1], [0, 1]], {"metric": "all"}, "one metric"),
        ([[0, 1], [0, 1]], {"sample_weight": [1, -1]}, "negative"),
    ],
)
def test_bad_runs(runs, options, words):
    with pytest.raises(ValueError, match=words):
        fcm.stability(runs, **options)
