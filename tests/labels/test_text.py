"""Text as labels and as ids, in every container, against a dict."""

from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from optional import pl

import fastcluster_metrics as fcm
from fastcluster_metrics._context import Context
from fastcluster_metrics._labels import arrays, id_numbers, numbering, text

# Each length that a key treats in its own way, with a change in every place.
TEXTS = sorted(
    {"a" * n for n in range(50)}
    | {"a" * at + x + "a" * (n - at) for n in range(35) for at in range(n + 1) for x in "b\0"}
    | {"é", "e\u0301", "😀" * 9, "ab" * 8 + "cd" * 8, "cd" * 8 + "ab" * 8}
)
CONTAINERS = {
    "list": list,
    "objects": lambda x: np.array(x, object),
    "strided objects": lambda x: np.array(x, object).repeat(2)[::2],
    "StringDType": lambda x: np.array(x, np.dtypes.StringDType(na_object=None)),
    "pandas objects": lambda x: pd.Series(x, dtype="string[python]"),
    "pandas": lambda x: pd.Series(x, dtype="string[pyarrow]"),
    "Polars": lambda x: pl.concat([pl.Series(x[:7]), pl.Series(x[7:])]),
    "Arrow": pa.array,
    "Arrow slice": lambda x: pa.array(["x", None, *x], pa.large_string())[2:],
    "Arrow views": lambda x: pa.array(x, pa.string_view()),
    "Arrow chunks": lambda x: pa.chunked_array([x[:7], [], x[7:900], x[900:]], pa.string()),
    "a long Arrow dictionary": lambda x: pa.array(
        [*map(str, range(3 * len(x))), *x]
    ).dictionary_encode()[-len(x) :],
}


@pytest.fixture(autouse=True, params=["one block", "many blocks"])
def blocks(request, monkeypatch):
    monkeypatch.setattr(arrays, "WORTH_KEYS", 1)
    monkeypatch.setattr(id_numbers, "WORTH_KEYS", 1)
    if request.param == "many blocks":
        monkeypatch.setattr(numbering, "BLOCK", 300)
        monkeypatch.setattr(numbering, "PART", 100)


def sizes(labels):
    table = fcm.contingency(labels, np.zeros(len(labels), int), n_threads=3)
    return dict(zip(table.true_clusters.tolist(), table.to_dense()[:, 0].tolist(), strict=True))


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=list(CONTAINERS))
@pytest.mark.parametrize("nulls", [[], [None] * 3])
def test_distinct_text_stays_distinct(container, nulls):
    labels = [*TEXTS[::3], *nulls, *TEXTS]
    assert sizes(container(labels)) == Counter([*TEXTS[::3], *TEXTS])


@pytest.mark.parametrize("stranger", [1, b"a", "\ud800", np.str_("b")])
def test_one_object_that_is_no_plain_str_is_still_a_label(stranger):
    labels = [*TEXTS, stranger, *TEXTS]
    assert sizes([*labels, np.nan]) == Counter(labels)


def test_each_half_of_a_long_text_s_key_tells_it_apart():
    labels = pa.array([f"sample_{x}_clust_{y}" for x in range(40) for y in range(10, 50)])
    keys = text.arrow_keys(labels).at(slice(None))
    assert [len(np.unique(half)) for half in keys.T] == [len(labels)] * 2


@pytest.mark.parametrize("has_zero", [False, True])
def test_integer_keys_get_one_code_each(has_zero):
    keys = np.random.default_rng(0).integers(1 - has_zero, 700, 3000) << 40
    sources = [numbering.Keys.of_integers(x) for x in (keys[:50], keys[:0], keys[50:])]
    codes, distinct = numbering.number(sources, Context(3))
    assert np.array_equal(distinct[codes], keys)
    assert distinct[0] == 0 and sorted(distinct) == sorted({0, *keys.tolist()})


ID_FORMS = {
    "Arrow": lambda x: pd.Index(list(x), "string[pyarrow]"),
    "objects": lambda x: pd.Index(x, object),
}


@pytest.mark.parametrize("pred_form", ID_FORMS.values(), ids=list(ID_FORMS))
@pytest.mark.parametrize("true_form", ID_FORMS.values(), ids=list(ID_FORMS))
def test_text_ids_join_as_in_a_dict(true_form, pred_form):
    rng = np.random.default_rng(0)
    true, pred = (
        {TEXTS[at]: int(at % n) for at in rng.permutation(len(TEXTS))[:900]} for n in (7, 21)
    )
    expected = fcm.contingency(*([x.get(id_) for id_ in true | pred] for x in (true, pred)))
    series = pd.Series(true.values(), true_form(true)), pd.Series(pred.values(), pred_form(pred))
    assert fcm.contingency(*series, align="id") == fcm.contingency(true, pred) == expected
    with pytest.raises(ValueError, match="null id"):
        fcm.contingency(series[0], pd.Series([0, 1], pred_form(["a", None])), align="id")


@pytest.mark.parametrize("dtype", [np.float16, np.float32, ">f8"])
@pytest.mark.parametrize("odd", [np.nan, -0.0, -128, 128, -(2**15), 40_000, -(2**31), 2**31])
def test_whole_floats_of_any_range(monkeypatch, dtype, odd):
    monkeypatch.setattr(arrays, "_FLOAT_BLOCK", 1000)
    with np.errstate(over="ignore"):
        labels = np.append(
            np.arange(5001) % 9, np.clip(odd, *[x * float(np.finfo(dtype).max) for x in (-1, 1)])
        ).astype(dtype)
    assert sizes(labels) == Counter(int(x) for x in labels.tolist() if x == x)
