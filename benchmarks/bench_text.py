"""Text labels, and the join by id."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import workloads
from measure import with_text_ids
from pytest import approx
from sklearn.metrics import adjusted_rand_score as their_ari

import fastcluster_metrics as fcm
from fastcluster_metrics import adjusted_rand_score as ari


def as_arrow_text(labels):
    return pa.array([f"cluster {x}" for x in range(labels.max() + 1)]).take(labels)


def test_python_strings(race):
    sides = workloads.labels(*workloads.LABELS["skewed"])
    true, pred = (np.array([f"cluster {x}" for x in side], object) for side in sides)
    rivals = {"scikit-learn": lambda: their_ari(true, pred)}
    workload = "skewed as object arrays, each string its own object, ari"
    ours, theirs = race(workload, lambda: ari(true, pred), rivals, faster=200)
    assert ours == approx(theirs, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "form", "faster"), [("Arrow", pa.array, 2.5), ("Polars", pl.Series, None)]
)
def test_columns_of_text(race, name, form, faster):
    sides = workloads.labels(*workloads.LABELS["sparse"])
    texts = [as_arrow_text(side) for side in sides]
    true, pred = map(form, texts)
    rivals = {"Arrow's `dictionary_encode`": lambda: [x.dictionary_encode() for x in texts]}
    ours, _ = race(
        f"sparse as {name} text, ari", lambda: ari(true, pred), rivals, rounds=5, faster=faster
    )
    assert ours == ari(*sides)


def test_a_join_by_id(race):
    sides = workloads.labels(*workloads.LABELS["sparse"])
    true, pred = with_text_ids(*sides)
    database = duckdb.connect()
    for name, side in ("truth", true), ("pred", pred):
        database.register(name, pa.table({"id": pa.array(side.index), name: side.to_numpy()}))

    def by_duckdb():
        both = database.sql("SELECT truth.truth, pred.pred FROM truth FULL JOIN pred USING (id)")
        return fcm.evaluate(*both.fetchnumpy().values())

    workload = "sparse as two shuffled Series with Arrow text ids, evaluate"
    rivals = {"DuckDB's full join and our evaluate": by_duckdb}
    ours, theirs = race(
        workload, lambda: fcm.evaluate(true, pred, align="id"), rivals, rounds=5, within=1
    )
    assert ours == theirs == fcm.evaluate(*sides)


@pytest.mark.parametrize(("dtype", "within"), [("category", 10), ("object", None)])
def test_many_labels_in_short_chunks(race, dtype, within):
    names = [f"cluster {x}" for x in range(100_000)]
    sides = workloads.labels(200_000, 100_000, "uniform")
    true, pred = (pd.Series(pd.Categorical.from_codes(x, names)).astype(dtype) for x in sides)
    ours, whole = race(
        f"200,000 items with 100,000 text labels as {dtype}, in chunks of 4,096",
        lambda: fcm.evaluate(true, pred, chunk_size=4096),
        {"unchunked": lambda: fcm.evaluate(true, pred)},
        within=within,
    )
    assert ours == whole
