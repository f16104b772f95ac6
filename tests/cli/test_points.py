"""The internal indices of runs, from a file of points."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import CLEAN, IDS, PRED, TRUE, column, lines, saved, write
from scipy import sparse

import fastcluster_metrics as fcm

X = np.random.default_rng(0).normal(size=(8, 3)) + np.c_[PRED]
FRAME = pd.DataFrame(X, IDS, ["PC1", "PC2", "PC3"])
NAMED = FRAME.rename_axis("cell")


@pytest.fixture
def score(run):
    def call(points, pred, words="points pred"):
        write({"points": points, "pred": pred})
        status, out, err = run(f"--quiet --output json --points {words}")
        return [x["scores"] for x in json.loads(out)] if status == 0 else err

    return call


def expected(*runs, **options):
    return [dict(fcm.evaluate_internal(X, labels, **options)) for labels in runs]


@pytest.mark.parametrize(
    "points",
    [FRAME.to_csv(), NAMED.to_csv(sep="\t"), FRAME.to_csv(header=False), NAMED.to_parquet()],
    ids=range(4),
)
def test_points_with_ids_pair_by_id_or_in_their_order(score, points):
    assert score(points, CLEAN) == score(points, column(PRED)) == expected(PRED)


@pytest.mark.parametrize(
    "points",
    [
        saved(np.save, X),
        saved(np.savetxt, X),
        FRAME.to_csv(index=False),
        saved(sparse.save_npz, sparse.csr_array(X)),
    ],
    ids=range(4),
)
def test_points_without_ids_pair_by_position(score, points):
    assert score(points, saved(np.save, PRED)) == [pytest.approx(x, 1e-12) for x in expected(PRED)]
    assert "--align position" in score(points, CLEAN)


def test_columns_distance_and_ranking(score):
    table = NAMED.assign(cluster=TRUE, k3=PRED).to_csv()
    assert "'cluster' looks like labels" in score(table, CLEAN)
    assert "Choose its coordinates" in score(table, "", "points points:k3")
    words = "points:PC* points:cluster,k3 --distance cosine --sort davies_bouldin"
    runs = expected(TRUE, PRED, distance="cosine")
    assert score(table, "", words) == sorted(runs, key=lambda x: x["davies_bouldin"]) != runs


def test_noise_absent_ids_and_pairs(score):
    points, words = FRAME.to_csv(), "points pred --unassigned drop"
    dropped = expected(PRED, noise=7, unassigned="drop")
    assert score(points, CLEAN, f"{words} --noise-pred 7") == dropped
    assert score(points, CLEAN.split("\n", 2)[2], words) == dropped
    pairs = "s1,s2\ns3,s4\ns4,s5\ns5,s6\n"
    assert score(points, pairs, "points pairs:pred") == expected([*PRED[:6], 8, 9])


@pytest.mark.parametrize(
    ("points", "pred", "flags", "cause"),
    [
        (FRAME.to_csv(), CLEAN + "s9,1\n", "", "Every id needs a point"),
        (FRAME.to_csv(), CLEAN.split("\n", 2)[2], "", "--unassigned"),
        (FRAME.to_csv(), lines("{},1"), "", "at least 2 clusters"),
        (FRAME.to_csv(), column(PRED[1:]), "", "has shape (7,)"),
        (FRAME.to_csv(), CLEAN, "--per-cluster x", "needs a truth"),
        (pd.DataFrame(X).to_csv(index=False), column([0, *PRED]), "", "--truth-header"),
        (FRAME.to_csv(), CLEAN, "--truth-weight-column PC1", "needs a truth"),
        (FRAME.to_csv(), CLEAN, "--metrics ari", "'ari' is not among"),
        (FRAME.iloc[[0, *range(8)]].to_csv(), CLEAN, "", "an id of its own"),
        (FRAME.assign(PC2=np.nan).to_csv(), CLEAN, "", "row 1 has '' in column 'PC2'"),
        (FRAME.to_csv(sep=";", decimal=","), CLEAN, "", "a point for decimals"),
        (json.dumps([[1, 2], [3, 4]]), CLEAN, "", "a table or an array"),
    ],
    ids=range(12),
)
def test_a_refusal(score, points, pred, flags, cause):
    assert cause in score(points, pred, f"points pred {flags}")


def test_a_bad_run_leaves_the_others_and_a_picture(run):
    write({"points": FRAME.to_csv(), "good": CLEAN, "one": lines("{},1")})
    status, out, _ = run("--points points one good --keep-failed --output json --plot runs.png")
    assert (status, [x["scores"] for x in json.loads(out)]) == (1, [None, *expected(PRED)])
    assert Path("runs.png").stat().st_size


def test_an_estimate_of_the_silhouette(run):
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=3000)
    points = rng.normal(size=(3000, 2)) + 3 * labels[:, None]
    np.save("many.npy", points)
    np.save("labels.npy", labels)
    (found,) = json.loads(run("--points many.npy labels.npy --estimate 0.01 --output json")[1])
    right = fcm.estimate_silhouette(points, labels, tolerance=0.01, random_state=0)
    assert (found["scores"]["silhouette"], found["options"]["estimate"]) == (right.value, 0.01)
    assert right.n_scored < 3000
    assert "is an estimate" in run("--points many.npy labels.npy --estimate 0.01")[1]
    assert "--estimate must be" in run("--points many.npy labels.npy --estimate 0")[2]
