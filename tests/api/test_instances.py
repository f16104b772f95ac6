"""Objects found and missed, against a dense assignment."""

from pathlib import Path

import dask.array as da
import numpy as np
import pytest
import zarr
from scipy.optimize import linear_sum_assignment

import fastcluster_metrics as fcm

THRESHOLDS = [0.75, 0.01, 0.1, 0.2, 1 / 3, 0.5, 0.6, 1]


def plain(true, pred, threshold, ignore=None):
    """tp, fp, fn, and the total IoU of the matches."""
    true, pred = true[true != ignore], pred[true != ignore]
    ours, theirs = (np.setdiff1d(x, [0]) for x in (true, pred))
    ious = np.zeros((len(ours), len(theirs)))
    for row, column in np.ndindex(ious.shape):
        one, other = true == ours[row], pred == theirs[column]
        ious[row, column] = (one & other).sum() / (one | other).sum()
    matched = ious[linear_sum_assignment((ious >= threshold) * (1000 + ious), maximize=True)]
    tp = (matched >= threshold).sum()
    return tp, len(theirs) - tp, len(ours) - tp, matched[matched >= threshold].sum()


def masks(seed, shape=(60,)):
    rng = np.random.default_rng(seed)
    true, other = rng.integers(0, rng.integers(2, 15, (2, *[1] * len(shape))), (2, *shape))
    return true, np.where(rng.random(shape) < rng.random(), other, true)


def rows(board):
    return board.to_pandas().to_numpy().tolist()


@pytest.mark.parametrize("seed", range(40))
def test_against_the_definition(seed):
    (true, pred), ignore = masks(seed), [None, 1][seed % 2]
    board = fcm.evaluate_instances(true, pred, THRESHOLDS, ignore=ignore)
    assert board.names == tuple(THRESHOLDS)
    for threshold, row in zip(THRESHOLDS, rows(board), strict=True):
        tp, fp, fn, total = plain(true, pred, threshold, ignore)
        assert row[:3] == [tp, fp, fn]
        if tp:
            f1 = 2 * tp / (2 * tp + fp + fn)
            right = (
                tp / (tp + fp),
                tp / (tp + fn),
                f1,
                tp / (tp + fp + fn),
                total / tp,
                total / tp * f1,
            )
            assert row[3:] == pytest.approx(right, abs=1e-13)
    rng = np.random.default_rng(seed)
    order, names = rng.permutation(60), rng.permutation(15).astype(str)
    options = {"background": names[0], "ignore": ignore and names[ignore]}
    renamed = fcm.evaluate_instances(names[true[order]], names[pred[order]], THRESHOLDS, **options)
    assert rows(renamed) == rows(board)


def test_the_most_pairs_come_before_the_best_overlap():
    table = fcm.Contingency.from_counts([[80, 10], [10, 0]])
    board = fcm.evaluate_instances(table, iou=[0.1, 0.2], background=None)
    assert (board["tp"].tolist(), board["sq"].tolist()) == ([2, 1], pytest.approx([1 / 9, 0.8]))


@pytest.mark.parametrize(
    ("true", "pred", "row"),
    [
        ([0, 0], [0, 0], [0, 0, 0, 1, 1, 1, 1, 1, 1]),
        ([], [], [0, 0, 0, 1, 1, 1, 1, 1, 1]),
        ([0, 0], [0, 1], [0, 1, 0, 0, 1, 0, 0, 0, 0]),
        ([0, 1], [None, 0], [0, 0, 1, 1, 0, 0, 0, 0, 0]),
        ([0, 1], [1, 0], [0, 1, 1, 0, 0, 0, 0, 0, 0]),
    ],
)
def test_no_objects(true, pred, row):
    assert rows(fcm.evaluate_instances(true, pred)) == [row]


def test_volumes_wherever_they_are(tmp_path):
    true, pred = (x.repeat(4, axis=0) for x in masks(0, (3, 20, 30)))
    right = rows(fcm.evaluate_instances(true.ravel(), pred.ravel(), 0.2))
    np.save(tmp_path / "pred.npy", pred)
    stored = zarr.create_array(tmp_path / "pred.zarr", data=pred, chunks=(4, 10, 10))
    for form in np.asfortranarray(pred), da.from_array(pred, 8), stored, tmp_path / "pred.npy":
        assert rows(fcm.evaluate_instances(true, form, 0.2)) == right


def test_a_batch_and_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trues, preds = zip(*(masks(seed, (20 + seed, 30)) for seed in range(3)), strict=True)
    each = fcm.evaluate_instances(trues, preds, [0.1, 0.5], per_image=True)
    assert each.names[:3] == ((0, 0.1), (0, 0.5), (1, 0.1))
    assert rows(each)[2:4] == rows(fcm.evaluate_instances(trues[1], preds[1], [0.1, 0.5]))
    pooled = fcm.evaluate_instances(trues, preds, [0.1, 0.5])
    shifted = (
        np.concatenate([np.where(x, x + 99 * n, 0) for n, x in enumerate(own)])
        for own in (trues, preds)
    )
    assert np.allclose(rows(pooled), rows(fcm.evaluate_instances(*shifted, [0.1, 0.5])), 0, 1e-15)

    for folder, own in {"true": trues, "a": preds, "b": preds[:2]}.items():
        Path(folder).mkdir()
        for place, mask in enumerate(own):
            np.save(f"{folder}/{place}.npy", mask)
    assert rows(fcm.evaluate_instances("true/{image}.npy", "a/{image}.npy", [0.1, 0.5])) == rows(
        pooled
    )
    board = fcm.evaluate_instances_many("true/{image}.npy", "{method}/{image}.npy", [0.1, 0.5])
    assert rows(board)[:2] == rows(pooled)
    assert board.errors == dict.fromkeys(
        [("b", 0.1), ("b", 0.5)], "'b' has no mask for '2'. Add it."
    )
    with pytest.raises(ValueError, match=r"true/2\.npy: it has no run"):
        fcm.evaluate_instances("true/{image}.npy", "b/{image}.npy")


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (([1], [1]), {"iou": 0}, "above 0"),
        (([1], [1]), {"iou": [0.5, 50]}, "at most 1"),
        (([0, 1, 2], [-1, 0, 1]), {}, r"background=\(0, -1\)"),
        (([-1, 1, 2], [0, 0, 1]), {}, "true has the label -1"),
        ((np.eye(9, dtype=int).tolist(), np.eye(9)), {}, "one image"),
        ((np.ones(3, bool), [1, 1, 1]), {}, "boolean"),
        (([0, 255, 0, 255], [0, 1, 0, 2]), {}, "only object of true is 255"),
        (([0, 1, 0, 2], [0, 65535, 0, 65535]), {}, "only object of pred is 65535"),
        ((np.ones(2), [np.ones(2)] * 2), {}, "two lists"),
        ((["a"], ["b"]), {}, "Check background"),
        (([[1], [2]], [[1]]), {}, "batch of 2"),
        (([[1], [2]], [[1], [2, 2]]), {}, "In image 1"),
    ],
)
def test_refusals(arguments, options, cause):
    with pytest.raises(ValueError, match=cause):
        fcm.evaluate_instances(*arguments, **options)


def test_white_may_be_one_of_several_objects_or_ignored():
    assert fcm.evaluate_instances([0, 255, 7], [0, 1, 2], iou=0.5)["tp"][0] == 2
    assert fcm.evaluate_instances([0, 255], [1, 0], iou=0.5, ignore=255)["fp"][0] == 1
    assert fcm.evaluate_instances([255, 0], [255, 0], iou=0.5, background=255)["tp"][0] == 1


def test_thresholds_from_arange_are_the_decimals_that_were_meant():
    board = fcm.evaluate_instances([1] * 5, [1, 1, 1, 1, 0], np.arange(0.5, 1.05, 0.05))
    assert board.to_pandas()["tp"][[0.8, 0.85, 1]].tolist() == [1, 0, 0]
