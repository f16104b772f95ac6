"""Each kind of input, and each mistake, meets the same rules at every entry point.

The drop-ins differ on purpose, as the last tests state: they ignore an index, they take any labels
that can be sorted, and they score doubtful labels as they are.
"""

import datetime
import functools
import json
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import dask
import dask.array as da
import dask.dataframe as dd
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import reference
import xarray as xr
from optional import pl, torch

import fastcluster_metrics as fcm
from fastcluster_metrics._cli.main import main

TRUE = np.array([0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2])
PRED = np.array([5, 5, 5, 3, 3, 3, 3, 9, 9, 9, 5, 7])
WORDS = [f"cluster {label}" for label in PRED]
HIDDEN = np.isin(np.arange(12), [2, 8, 9])
GAPPY = np.where(HIDDEN, None, PRED).tolist()
GAPPY_WORDS = np.where(HIDDEN, None, WORDS).tolist()
WEIGHTS = np.arange(12) % 4
IDS = list("abcdefghijkl")
SINGLETONS = {"unassigned": "singletons"}


class Case(NamedTuple):
    pred: Any
    true: Any = TRUE
    options: dict = {}  # noqa: RUF012
    means: Any = None  # the two lists of labels that it stands for, if not TRUE and PRED
    warns: str = ""
    refusal: tuple = ()  # the type of the error, and words of its message


def with_nulls(pred):
    return Case(pred, options=SINGLETONS, means=(TRUE, GAPPY))


def refused(pred, words, kind=ValueError, true=TRUE, **options):
    return Case(pred, true, options, refusal=(kind, words))


def one_hot(labels, *shape):
    return np.eye(10, dtype=int)[labels].reshape(*shape, 10)


def as_images(true, pred, warns=""):
    return Case(pred, true, means=(np.ravel(true), np.ravel(pred)), warns=warns)


def grid(labels):
    return xr.DataArray(labels[:9].reshape(3, 3), {"y": [0, 1, 2], "x": [0, 1, 2]})


INPUTS = {
    "list": Case(PRED.tolist()),
    "int8": Case(PRED.astype(np.int8)),
    "big-endian": Case(PRED.astype(">i4")),
    "uint64": Case(PRED.astype(np.uint64) + np.uint64(2**63)),
    "scattered": Case(PRED << 58),
    "whole floats": Case(PRED.astype(np.float32)),
    "str": Case(np.array(WORDS)),
    "bytes": Case(np.array(WORDS, bytes)),
    "objects": Case(np.array(WORDS, object)),
    "pandas": Case(pd.Series(PRED)),
    "pandas text": Case(pd.Series(WORDS, dtype="string[pyarrow]")),
    "pandas categories": Case(pd.Series(WORDS, dtype="category")),
    "Series with one index": Case(pd.Series(PRED, IDS), pd.Series(TRUE, IDS)),
    "Polars text": Case(pl.Series(WORDS)),
    "Polars categories": Case(pl.Series(WORDS, dtype=pl.Categorical)),
    "Arrow text": Case(pa.array(WORDS)),
    "Arrow dictionary": Case(pa.array(WORDS).dictionary_encode()),
    "tensor": Case(torch.tensor(PRED)),
    "xarray": Case(xr.DataArray(PRED)),
    "Dask array": Case(da.from_array(PRED, 5)),
    "None": with_nulls(GAPPY),
    "NaN": with_nulls(np.array(GAPPY, float)),
    "masked": with_nulls(np.ma.array(PRED, mask=HIDDEN)),
    "masked Dask array": with_nulls(da.from_array(np.ma.array(PRED, mask=HIDDEN), 5)),
    "pandas NA": with_nulls(pd.Series(GAPPY, dtype="Int64")),
    "Polars null": with_nulls(pl.Series(GAPPY_WORDS)),
    "Arrow null": with_nulls(pa.array(GAPPY_WORDS)),
    "a noise label": Case(PRED, options={"noise_pred": 9, "unassigned": "drop"}),
    "a noise category": Case(
        pl.Series(WORDS, dtype=pl.Categorical),
        options={"noise_pred": "cluster 9", **SINGLETONS},
        means=(TRUE, WORDS),
    ),
    "weights": Case(
        PRED, options={"sample_weight": WEIGHTS}, means=(TRUE.repeat(WEIGHTS), PRED.repeat(WEIGHTS))
    ),
    "doses": Case(PRED + 0.5, options={"noise_pred": None}),
    "-1 as a label": Case(PRED - 4, options={"noise_pred": None}, means=(TRUE, PRED - 4)),
    "-1 among negative labels": Case(PRED - 6),
    "images": as_images(TRUE.reshape(6, 2), np.asfortranarray(PRED.reshape(6, 2))),
    "indexes to ignore": Case(
        pd.Series(PRED, IDS[::-1]), pd.Series(TRUE, IDS), {"align": "position"}
    ),
}
MISTAKES = {
    "one-hot rows": refused(one_hot(PRED, 12), "one-hot", true=one_hot(TRUE, 12)),
    "one-hot masks": refused(one_hot(PRED, 6, 2), "one-hot", true=one_hot(TRUE, 6, 2)),
    "too few": refused(PRED[:-1], "differ in length"),
    "infinity": refused(np.where(HIDDEN, np.inf, PRED), "infinite label"),
    "None": refused(GAPPY, "3 in \\S*pred \\(a null label"),
    "a mask": refused(np.ma.array(PRED, mask=HIDDEN), "3 in \\S*pred \\(a null label"),
    "a Dask mask": refused(da.from_array(np.ma.array(PRED, mask=HIDDEN), 5), "a null label"),
    "a noise label of another kind": refused(WORDS, "noise_pred", noise_pred=9, **SINGLETONS),
    "a negative weight": refused(PRED, "negative", sample_weight=WEIGHTS - 1),
    "a fractional weight": refused(PRED, "whole numbers", sample_weight=WEIGHTS / 2),
    "member lists": refused([[0, 1]] * 11 + [[2]], "from_clusters|differ in", TypeError),
    "a DataFrame": refused(pd.DataFrame({"label": PRED}), "one of its columns", TypeError),
}
# The drop-ins score these, as scikit-learn does.
DOUBTS = {
    "an unexplained -1": refused(PRED - 4, "noise_pred=-1.*noise_pred=None"),
    "an unexplained -1 as text": refused((PRED - 4).astype(str), "noise_pred='-1'"),
    "measurements": refused(PRED + np.arange(12) / 20 + 0.01, "measurements"),
    "weighted measurements": refused(np.arange(12) + 0.5, "measure", sample_weight=WEIGHTS + 9),
    "a number beside its text": refused([*PRED[:6], *PRED[6:].astype(str)], "both 3 and '3'"),
}
# Here too the drop-ins differ.
ORDER_AND_TYPE = {
    "another index": refused(
        pd.Series(PRED, IDS[::-1]), "different indexes", true=pd.Series(TRUE, IDS)
    ),
    "dates": refused([datetime.date(2020, 1, day) for day in PRED], "numbers, str or", TypeError),
    "NumPy dates": refused(PRED.astype("datetime64[D]"), "numbers, str or", TypeError),
    "tuples": refused(pd.Series([(0, label) for label in PRED]), "nested", TypeError),
    "intervals": refused(pd.Series(pd.cut(PRED, range(10))), "numbers, str or", TypeError),
}
BY_ID = {
    "mappings": Case(dict(zip(IDS[::-1], PRED[::-1], strict=True)), pd.Series(TRUE, IDS)),
    "Series": Case(pd.Series(PRED, IDS)[::-1], pd.Series(TRUE, IDS), {"align": "id"}),
    "absent ids": Case(
        pd.Series(PRED, IDS)[~HIDDEN].to_dict(), pd.Series(TRUE, IDS), SINGLETONS, (TRUE, GAPPY)
    ),
    "a repeated id": Case(
        pd.Series([*PRED, 5], [*IDS, "a"]), pd.Series(TRUE, IDS), {"align": "id"}, warns="repeats"
    ),
    "no shared id": refused(dict(enumerate(PRED)), "share no id", true=pd.Series(TRUE, IDS)),
    "a mapping beside a list": refused(dict(enumerate(PRED)), "no ids in", TypeError),
    "a transposed xarray": refused(grid(PRED).T, "different orders", true=grid(TRUE)),
    "a flipped xarray": refused(grid(PRED)[::-1], "different orders", true=grid(TRUE)),
    "a shifted xarray": refused(
        grid(PRED).assign_coords(x=[1, 2, 3]), "different coordinates", true=grid(TRUE)
    ),
    "an xarray in other units": as_images(
        grid(TRUE), grid(PRED).assign_coords(x=[0, 0.25, 0.5]), "other units"
    ),
    "ids that both sides repeat": refused(
        pd.Series([*PRED, 5], [*IDS, "a"]),
        "both repeat.*align='position'",
        true=pd.Series([*TRUE, 0], [*IDS, "a"]),
        align="id",
    ),
    "an id beside its text": refused(
        pd.Series(PRED, [*range(11), "11"]), "11 and '11'", true=pd.Series(TRUE), align="id"
    ),
    "equal indexes of two dtypes": Case(
        pd.Series(PRED, pd.Index(range(12), "Int64")), pd.Series(TRUE)
    ),
}


def halves(labels, cut=5):
    return [getattr(labels, "iloc", labels)[span] for span in (slice(cut), slice(cut, None))]


def in_dask(labels, size):
    if isinstance(labels, pd.Series | pd.DataFrame):
        with dask.config.set({"dataframe.convert-string": False}):
            return dd.from_pandas(labels, chunksize=size, sort=False)
    return da.from_array(labels, size) if isinstance(labels, np.ndarray) else labels


def drop_in(true, pred):
    return fcm.adjusted_rand_score(true, pred)


def batch(true, pred, **options):
    return fcm.evaluate(true, pred, **options)["ari"]


def streamed(true, pred, **options):
    return batch(true, pred, chunk_size=5, **options)


def stored(true, pred, **options):
    with h5py.File("labels", "w", driver="core", backing_store=False) as file:
        if isinstance(true, np.ndarray):
            true = file.create_dataset("true", data=true, chunks=(5, *true.shape[1:]))
        return streamed(true, pred, **options)


def iterators(true, pred, **options):
    return batch(iter(halves(true, 2)), iter(halves(pred)), **options)


def iterator_of_pairs(true, pred, **options):
    return batch(zip(halves(true), halves(pred), strict=True), None, **options)


def with_dask(true, pred, **options):
    return batch(in_dask(true, 4), in_dask(pred, 5), **options)


def accumulator(true, pred, sample_weight=None, align=None, cut=halves, **options):
    stream, weights = fcm.Accumulator(), [None] * 2 if sample_weight is None else cut(sample_weight)
    for *chunk, weight in zip(cut(true), cut(pred), weights, strict=False):
        stream.update(*chunk, sample_weight=weight, align=align)
    return batch(stream, None, **options)


def one_update(true, pred, **options):
    return accumulator(true, pred, cut=lambda labels: [labels], **options)


def many_runs(true, pred, **options):
    return fcm.evaluate_many(true, [pred], **options)["ari"][0]


def generator_of_runs(true, pred, **options):
    return fcm.evaluate_many(true, iter([pred]), **options)["ari"][0]


def dask_runs(true, pred, **options):
    return many_runs(in_dask(true, 4), in_dask(pred, 5), **options)


def all_pairs(true, pred, **options):
    return fcm.pairwise_scores([true], [pred], **options)[0, 0]


def groups_like(true, n_groups=1):
    true = TRUE if isinstance(true, Path) else true
    groups = 7 + np.arange(np.size(true)).reshape(np.shape(true)) % n_groups
    return pd.Series(groups, true.index).groupby(level=0).first() if is_series(true) else groups


def is_series(labels):
    return isinstance(labels, pd.Series)


def one_group(true, pred, **options):
    return fcm.evaluate_groups(true, pred, groups=groups_like(true), **options)["ari"][0]


def several_runs(true, pred, **options):
    return fcm.evaluate_many(true, {"a": pred, "b": pred}, **options)["ari"][1]


def runs_by_group(true, pred, **options):
    board = fcm.evaluate_many(true, [pred, pred], groups=groups_like(true), **options)
    assert board.names == ((0, 7), (1, 7))
    return board["ari"][1]


def with_error_bars(function, unit):
    def entry(true, pred, **options):
        warnings.filterwarnings("ignore", ".*[Ii]ntervals")  # There are only 12 items.
        groups = groups_like(true, 4) if unit == "groups" else None
        return function(true, pred, unit=unit, groups=groups, metrics="ari", **options)

    entry.__name__ = f"{function.__name__}_over_{unit}"
    return entry


def intervals(true, pred, **options):
    return fcm.intervals(true, pred, **options)["ari"].value


def contenders(true, pred, **options):
    found = fcm.contenders(true, {"a": pred, "b": pred}, **options)
    assert (found, found.differences["b"].standard_error) == (["a", "b"], 0)
    return found.intervals["b"].value


ERROR_BARS = [
    with_error_bars(function, unit)
    for function in (intervals, contenders)
    for unit in ("items", "clusters", "groups")
]
WHOLE = [one_group, batch, streamed, stored, one_update, many_runs, generator_of_runs, all_pairs]
WHOLE += [several_runs, runs_by_group, *ERROR_BARS]
ENTRY_POINTS = [*WHOLE, iterators, iterator_of_pairs, with_dask, accumulator, dask_runs]


def each(entry_points, cases):
    def decorate(test):
        test = pytest.mark.parametrize("case", cases.values(), ids=list(cases))(test)
        return pytest.mark.parametrize("entry", entry_points)(test)

    return decorate


def check(entry, case):
    if case.refusal:
        with pytest.raises(case.refusal[0], match=case.refusal[1]):
            entry(case.true, case.pred, **case.options)
        return
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        value = entry(case.true, case.pred, **case.options)
    policy = {name: x for name, x in case.options.items() if name in ("noise_pred", "unassigned")}
    labels = reference.apply_policy(*(case.means or (TRUE, PRED)), **policy)
    assert value == reference.scores(*labels, "ari")["ari"]
    found = [
        (case.warns in str(x.message), x.filename)
        for x in caught
        if "run 'b'" not in str(x.message)
    ]
    assert found == [(True, __file__)] * bool(case.warns), [str(x.message) for x in caught]


@each(ENTRY_POINTS, INPUTS)
def test_an_input(entry, case):
    check(entry, case)


@each(ENTRY_POINTS, MISTAKES | DOUBTS | ORDER_AND_TYPE)
def test_a_mistake(entry, case):
    check(entry, case)


@each(WHOLE, BY_ID)
def test_ids(entry, case):
    check(entry, case)


def without_grids(cases):
    return {name: case for name, case in cases.items() if "xarray" not in name}


@each([with_dask], without_grids(BY_ID))
def test_ids_on_dask(entry, case):
    check(entry, case)


def stability(true, pred, **options):
    return fcm.stability({"true": true, "pred": pred}, **options).per_run[1]


@each([stability], {x: y for x, y in (INPUTS | BY_ID).items() if "noise_pred" not in y.options})
def test_runs_without_a_truth(entry, case):
    check(entry, case)


POINTS = np.arange(12)[:, None] ** 2
CHAIN = np.c_[[0, *range(12, 22)], range(1, 12)]  # a tree that adds one leaf at a time
OF_ONE_LABELLING = {
    "indices": lambda x, **policy: dict(fcm.evaluate_internal(POINTS, x, **policy)),
    "sweep": lambda x, **policy: fcm.evaluate_internal_many(POINTS, [x], **policy)["silhouette"][0],
    "cuts": lambda x, **policy: fcm.evaluate_cuts(x, CHAIN, **policy)["ari"].tolist(),
    "thresholds": lambda x, **policy: fcm.evaluate_thresholds(
        x, [(0, 1), (1, 2), (8, 9)], [3, 2, 1], **policy
    )["ari"].tolist(),
}
UNINDEXED = {
    name: case
    for name, case in INPUTS.items()
    if case.true is TRUE and case.options in ({}, SINGLETONS) and not name.startswith("-1")
}


@pytest.mark.parametrize("entry", OF_ONE_LABELLING.values(), ids=list(OF_ONE_LABELLING))
@pytest.mark.parametrize("case", UNINDEXED.values(), ids=list(UNINDEXED))
def test_a_labelling_by_itself(entry, case):
    meant = (case.means or (TRUE, PRED))[1]
    assert entry(case.pred, **case.options) == entry(list(meant), **case.options)


def without_options(cases):
    return {name: x for name, x in cases.items() if not x.options and np.ndim(x.true) == 1}


@each([drop_in], without_options(INPUTS) | without_options(MISTAKES))
def test_a_drop_in(entry, case):
    check(entry, case)


@each([drop_in], ORDER_AND_TYPE)
def test_a_drop_in_ignores_the_index_and_takes_what_can_be_sorted(entry, case):
    check(entry, case._replace(refusal=()))


@pytest.mark.filterwarnings("ignore:.*fractional values")
@pytest.mark.parametrize(
    "case", without_options(DOUBTS).values(), ids=list(without_options(DOUBTS))
)
def test_a_drop_in_scores_doubtful_labels(case):
    names = list(map(repr, np.array(case.pred, object)))
    assert drop_in(case.true, case.pred) == drop_in(case.true, names)


def as_parquet(path, labels, ids):
    labels = pa.array(labels) if np.ma.isMaskedArray(labels) else labels
    labels = labels.to_arrow() if isinstance(labels, pl.Series) else labels
    pq.write_table(pa.table({**({"id": ids} if ids else {}), "label": labels}), path)


def listed(labels):
    values = (
        labels.to_pylist() if hasattr(labels, "to_pylist") else np.asarray(labels, object).tolist()
    )
    hidden = np.ma.getmaskarray(labels) if np.ma.isMaskedArray(labels) else pd.isna(values)
    return [None if is_null else x for x, is_null in zip(values, hidden, strict=True)]


def as_csv(path, labels, ids):
    frame = pd.DataFrame(
        {"label": listed(labels)}, pd.Index(ids or range(len(labels)), name="id"), dtype=object
    )
    frame.to_csv(path, index=bool(ids))


def as_json(path, labels, ids):
    path.write_text(
        json.dumps(dict(zip(ids, listed(labels), strict=True)) if ids else listed(labels))
    )


IN_FILES = [
    *("list", "int8", "uint64", "scattered", "whole floats", "str", "objects", "pandas text"),
    *("pandas categories", "Polars text", "Polars categories", "Arrow dictionary", "None", "NaN"),
    *("masked", "pandas NA", "Arrow null", "a noise label", "a noise category"),
]
FILE_CASES = {name: INPUTS[name] for name in IN_FILES} | {
    "an unexplained -1": refused(PRED - 4, "noise.pred.-1.*(--no-noise-pred|noise_pred=None)"),
    "infinity": MISTAKES["infinity"],
    "a null without a policy": MISTAKES["None"],
    "a negative NaN": with_nulls(np.where(HIDDEN, -np.nan, PRED)),
    "two zeros": Case(np.where(PRED == 5, [0.0, -0.0] * 6, PRED)),
    "inf among words": Case([word.replace("cluster 5", "inf") for word in WORDS]),
}


def command(words, capsys, **options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    status = main([*map(str, words), *flags, "--quiet", "--output", "json"])
    out, err = capsys.readouterr()
    if status:
        raise ValueError(err)
    for line in err.splitlines():
        warnings.warn(line, stacklevel=1)
    return json.loads(out)


def by_the_command(true, pred, capsys, **options):
    return command([true, pred], capsys, **options)[0]["scores"]["ari"]


def two_runs_by_the_command(true, pred, capsys, **options):
    warnings.filterwarnings("ignore", ".*[Ii]ntervals")
    _, second = command([true, pred, pred], capsys, intervals="items", **options)
    assert second["to_best"]["difference"] == 0
    return second["intervals"]["ari"]["value"]


FROM_PYTHON = [batch, one_update, several_runs, generator_of_runs, all_pairs, *ERROR_BARS[::3]]


@pytest.mark.parametrize("ids", [None, IDS], ids=["by position", "by id"])
@pytest.mark.parametrize("save", [as_parquet, as_csv, as_json])
@each([by_the_command, two_runs_by_the_command, *FROM_PYTHON], FILE_CASES)
def test_a_label_means_the_same_in_a_file(entry, case, save, ids, tmp_path, capsys):
    paths = tmp_path / "true", tmp_path / "pred"
    for path, labels in zip(paths, (case.true, case.pred), strict=True):
        save(path, labels, ids)
    entry = entry if entry in FROM_PYTHON else functools.partial(entry, capsys=capsys)
    check(entry, case._replace(true=paths[0], pred=paths[1]))


WITH_A_FILE = [batch, one_group, several_runs, runs_by_group, all_pairs, *ERROR_BARS]
FLAT = {name: x for name, x in (INPUTS | MISTAKES | DOUBTS).items() if x.true is TRUE}
del FLAT["too few"], FLAT["member lists"]  # A file's messages give its name and its length.


@each(WITH_A_FILE, FLAT)
def test_the_truth_in_a_file_and_the_run_in_memory(entry, case, tmp_path):
    as_csv(tmp_path / "true", TRUE, None)
    check(entry, case._replace(true=tmp_path / "true"))
