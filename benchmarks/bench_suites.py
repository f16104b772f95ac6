"""A suite of small files, and the ranking of many methods."""

import glob
import gzip
import tracemalloc

import numpy as np
import pandas as pd
import workloads
from genieclust import compare_partitions as genieclust
from pytest import approx
from report import Row, figure, verdict
from scipy.stats import wilcoxon

import fastcluster_metrics as fcm

COLUMNS = {f"single_{n}": [f"single_{n}"] for n in range(6)} | {"five": list("abcde")}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()))


def write_suite(folder, n_datasets):
    for dataset in range(n_datasets):
        true, runs = workloads.runs(11, 900, 4)
        for number in range(1 + dataset % 2):
            lines = "".join(f"{x}\n" for x in true % (4 - number))
            write(folder / f"truths/set{dataset}.labels{number}.gz", lines)
        for place, (method, names) in enumerate(COLUMNS.items()):
            text = pd.DataFrame(runs[place : place + len(names)].T, columns=names).to_csv(
                index=False
            )
            for n_clusters in range(2, 17):
                write(folder / f"results/{method}/set{dataset}.result{n_clusters}.gz", text)
    patterns = "truths/{dataset}.labels{truth}.gz", "results/*/{dataset}.result{n_clusters}.gz"
    return lambda: fcm.evaluate_suite(*(f"{folder}/{x}" for x in patterns), metrics="ari")


def by_hand(folder):
    scores = []
    for path in folder.glob("truths/*"):
        true, dataset = pd.read_csv(path, header=None)[0].to_numpy(), path.name.partition(".")[0]
        for run in glob.glob(f"{folder}/results/*/{dataset}.result{true.max() + 1}.gz"):
            columns = pd.read_csv(run).to_numpy().T
            scores += [genieclust.adjusted_rand_score(true, column) for column in columns]
    return scores


def test_a_suite(race, tmp_path):
    rivals = {"pandas and genieclust": lambda: by_hand(tmp_path)}
    workload = "20 datasets, 30 truths and 11 methods, ari"
    board, theirs = race(workload, write_suite(tmp_path, 20), rivals, rounds=15, faster=1)
    assert sorted(board["ari"]) == approx(sorted(theirs), abs=1e-9)


def test_ten_times_the_files(race, rows, tmp_path):
    few, many = write_suite(tmp_path / "few", 20), write_suite(tmp_path / "many", 200)
    large, small = race("200 datasets", many, {"20 datasets": few}, within=12)
    assert len(large) == 10 * len(small)
    peaks = []
    for score in few, many:
        tracemalloc.start()
        score()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    each = (peaks[1] - peaks[0]) / (180 * 15 * len(COLUMNS))
    target = verdict("under 900, less than any file's labels", each < 900)
    rows.append(
        Row(
            "its further memory, for the rows and paths",
            f"{figure(each)} bytes a file",
            target=target,
        )
    )


def test_ranking_many_methods(race):
    scores = np.random.default_rng(0).random((200, 100))
    index = pd.MultiIndex.from_product(map(range, scores.shape), names=["method", "dataset"])
    frame, best = pd.DataFrame({"ari": scores.ravel()}, index), scores[scores.mean(axis=1).argmax()]
    others = [row for row in scores if (row != best).any()]
    rivals = {"SciPy's tests alone": lambda: [wilcoxon(x, best).pvalue for x in others]}
    ranking, theirs = race(
        "rank 200 methods on 100 datasets", lambda: fcm.rank(frame, "ari"), rivals
    )
    assert sorted(ranking["p_value"][1:]) == approx(sorted(theirs), abs=1e-9)


def test_all_pairs_of_methods(race):
    index = pd.MultiIndex.from_product([range(200), range(100)], names=["method", "dataset"])
    frame = pd.DataFrame({"ari": np.random.default_rng(0).random(len(index))}, index)
    (pairs,) = race("the same with all pairs", lambda: fcm.rank(frame, "ari").pairs, {}, rounds=2)
    assert len(pairs) == 19_900
