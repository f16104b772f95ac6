"""X that is something else than it seems, and integers that floats would round."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from optional import pl
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score
from sklearn.neighbors import kneighbors_graph, radius_neighbors_graph

import fastcluster_metrics as fcm

LABELS = np.arange(90) % 3
X = 5 * np.eye(3, 2)[LABELS] + np.random.default_rng(0).normal(size=(90, 2))
DISTANCES, RIGHT = cdist(X, X), pytest.approx(silhouette_score(X, LABELS))
ENTRY_POINTS = [
    lambda x, **k: fcm.evaluate_internal(x, LABELS, **k)["silhouette"],
    lambda x, **k: fcm.evaluate_internal_many(x, [LABELS], **k)["silhouette"][0],
    lambda x, **k: fcm.silhouettes(x, LABELS, **k).mean(),
    lambda x, **k: fcm.estimate_silhouette(x, LABELS, **k).value,
]
each_entry, score = pytest.mark.parametrize("entry", ENTRY_POINTS), ENTRY_POINTS[0]


@each_entry
@pytest.mark.parametrize(
    "part",
    [
        kneighbors_graph(X, 5, mode="distance"),
        kneighbors_graph(X, 80, mode="distance").toarray(),
        radius_neighbors_graph(X, 3, mode="distance"),
        np.triu(DISTANCES),
        sparse.csr_array(np.tril(DISTANCES)),
    ],
)
def test_part_of_the_distances(entry, part):
    with pytest.raises(ValueError, match=r"neighbour graph or one triangle.*silhouette_score"):
        entry(part, distance="precomputed")
    with pytest.warns(UserWarning, match="neighbour graph"):
        found = fcm.silhouette_score(part, LABELS, metric="precomputed")
    assert found == pytest.approx(silhouette_score(part, LABELS, metric="precomputed"))


@pytest.mark.parametrize("held_as", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "distances", [cdist(X.round(), X.round()), DISTANCES.round(), LABELS[:, None] != LABELS]
)
def test_true_zeros_among_the_distances(distances, held_as):
    right = silhouette_score(distances.astype(float), LABELS, metric="precomputed")
    assert score(held_as(distances), distance="precomputed") == pytest.approx(right)


@each_entry
def test_distances_in_place_of_points(entry):
    for distances in DISTANCES, DISTANCES + 1e-15, np.triu(DISTANCES), pd.DataFrame(DISTANCES):
        with pytest.raises(ValueError, match="distance='precomputed'"):
            entry(distances)
    assert entry(DISTANCES, distance="precomputed") == RIGHT
    assert entry(np.fliplr(pd.DataFrame(DISTANCES))) == pytest.approx(
        silhouette_score(DISTANCES, LABELS)
    )


@each_entry
@pytest.mark.parametrize("frame", [pd.DataFrame, pa.table, pl.DataFrame])
def test_a_column_of_ids(entry, frame):
    ids, columns = np.random.default_rng(0).permutation(90) * 7, {"x": X[:, 0], "y": X[:, 1]}
    for table in frame({**columns, "userId": ids}), frame({"n": range(1, 91), **columns}):
        with pytest.raises(ValueError, match=r"looks like ids.*column last"):
            entry(table)
    right = pytest.approx(silhouette_score(np.c_[X, ids], LABELS))
    assert [entry(np.c_[X, ids]), entry(frame({**columns, "lipid": ids}))] == [right, right]
    with pytest.raises(ValueError, match="looks like ids"):
        entry(np.c_[1000 + np.arange(90), X])
    assert entry(frame({"id": LABELS, "index": X[:, 0]})) > 0


NOW, TICKS = 1_700_000_000_000_000_007, (X[:, 0] * 100).round().astype(int)


@each_entry
@pytest.mark.parametrize(
    "held_as",
    [
        lambda x, y: np.c_[x, y],
        lambda x, y: np.c_[x, y].astype(np.uint64) + np.uint64(2**63),
        lambda x, y: pd.DataFrame({"time": x, "level": y * 1.0}),
        lambda x, y: [[int(one), float(other)] for one, other in zip(x, y, strict=True)],
    ],
)
def test_timestamps_keep_every_digit(entry, held_as):
    points = held_as(NOW + TICKS, LABELS)
    assert entry(points) == pytest.approx(score(np.c_[TICKS, LABELS]), abs=1e-14)
    assert np.array_equal(points, held_as(NOW + TICKS, LABELS))


def test_integers_that_no_offset_keeps():
    far_apart = (TICKS + (LABELS - 1) * 2**62)[:, None]
    with pytest.raises(ValueError, match=r"astype\(float\)"):
        score(far_apart)
    assert score(far_apart.astype(float)) == pytest.approx(1)
    over_years = (NOW + TICKS * 10**14)[:, None]
    assert score(over_years) == pytest.approx(score(TICKS[:, None]), abs=1e-14)
