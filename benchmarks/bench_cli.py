"""The command on two shuffled TSV files with string ids and labels, each run a new process."""

import json

import numpy as np
import polars as pl
import pytest
import workloads
from measure import in_new_process, peak_megabytes_of
from pytest import approx
from report import Row, figure, verdict

import fastcluster_metrics as fcm

PANDAS = """
import pandas as pd
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
true, pred = (pd.read_csv(path, sep="\\t", names=["id", "label"]) for path in {paths})
both = true.merge(pred, on="id")
codes = [pd.factorize(both[column])[0] for column in ("label_x", "label_y")]
print([adjusted_rand_score(*codes), normalized_mutual_info_score(*codes)])
"""


def write_files(folder, scale):
    """The paths, and the scores of their labels."""
    n_items, *shape = workloads.LABELS["sparse"]
    sides, rng = workloads.labels(scale * n_items, *shape), np.random.default_rng(0)
    paths = [str(folder / name) for name in ("truth.tsv", "pred.tsv")]
    for path, labels in zip(paths, sides, strict=True):
        order = rng.permutation(len(labels))
        rows = pl.LazyFrame({"id": order, "label": labels[order]})
        texts = rows.select(id=pl.format("item_{}", "id"), label=pl.format("cluster_{}", "label"))
        texts.sink_csv(path, separator="\t", include_header=False)
    return paths, dict(fcm.evaluate(*sides))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("sparse"), 1)


def command(paths, *options):
    words = [*paths, "--quiet", "--output", "json", *options]
    return f"from fastcluster_metrics._cli.main import main; assert main({words}) == 0"


def scores(paths):
    return json.loads(in_new_process(command(paths)))[0]["scores"]


def test_beside_pandas(race, files):
    paths, expected = files
    rivals = {"pandas and scikit-learn": lambda: in_new_process(PANDAS.format(paths=paths))}
    ours, theirs = race("sparse as two files", lambda: scores(paths), rivals, rounds=2, faster=5)
    assert ours == expected
    assert json.loads(theirs) == approx([ours["ari"], ours["nmi"]], abs=1e-8)


def test_a_memory_limit(rows, files):
    megabytes = peak_megabytes_of(command(files[0], "--memory-limit", "500MB"))
    target = verdict("under 1,200 MB", megabytes < 1200)
    rows.append(
        Row("its peak with `--memory-limit 500MB`", f"{figure(megabytes)} MB", target=target)
    )


def test_ten_times_the_rows(race, files, tmp_path):
    paths, expected = write_files(tmp_path, 10)
    rivals = {"sparse as two files": lambda: scores(files[0])}
    ours, _ = race(
        "ten times the rows", lambda: scores(paths), rivals, rounds=1, within=15, warm=False
    )
    assert ours == expected
