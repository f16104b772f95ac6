"""Objects found and missed, and the changes between two clusterings."""

import numpy as np
import workloads
from pytest import approx
from stardist.matching import matching

import fastcluster_metrics as fcm

THRESHOLDS = [x / 10 for x in range(1, 10)] + [0.95]


def nuclei():
    """As many and as large as in StarDist's sample image, tiled to 2048 x 2048."""
    rng, masks = np.random.default_rng(0), np.zeros((2, 64, 32, 64, 32), np.int32)
    y, x = np.ogrid[-16:16, -16:16]
    for label, (row, column) in enumerate(np.ndindex(64, 64), 1):
        radius = rng.uniform(3, 7)
        masks[0, row, :, column][y**2 + x**2 < radius**2] = label
        (down, right), radius = rng.normal(0, 1, 2), radius * rng.uniform(0.8, 1.2)
        is_found = rng.random() < 0.9
        masks[1, row, :, column][(y - down) ** 2 + (x - right) ** 2 < radius**2] = label * is_found
    return masks.reshape(2, 2048, 2048)


def test_ten_thresholds(race):
    true, pred = nuclei()
    rivals = {"our contingency": lambda: fcm.contingency(true, pred)}
    workload = "`nuclei`, ten thresholds"
    board, _ = race(
        workload,
        lambda: fcm.evaluate_instances(true, pred, THRESHOLDS),
        rivals,
        rounds=50,
        within=2,
    )
    assert (board["tp"] + board["fn"]).tolist() == [4096] * 10


def test_beside_stardist(race):
    true, pred = nuclei()
    rivals = {"StarDist": lambda: matching(true, pred, THRESHOLDS)}
    board, theirs = race(
        "the same",
        lambda: fcm.evaluate_instances(true, pred, THRESHOLDS),
        rivals,
        rounds=15,
        faster=100,
    )
    assert board["tp"].tolist() == [x.tp for x in theirs]
    assert board["pq"] == approx([x.panoptic_quality for x in theirs], abs=1e-6)


def test_diff(race):
    true, pred = workloads.labels(*workloads.LABELS["sparse"])
    rivals = {"evaluate": lambda: fcm.evaluate(true, pred)}
    moved, _ = race(
        "sparse, diff with its moved items", lambda: fcm.diff(true, pred).moved, rivals, within=4
    )
    assert 0 < len(moved) < np.sum(true != pred)
