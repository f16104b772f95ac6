"""Labels in every container and dtype give the table of their values."""

import array
from functools import partial

import netCDF4
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import reference
from optional import pl, torch

import fastcluster_metrics as fcm

NUMBERS = [3, 0, 3, 100, 7, 0, 3, 7]
WORDS = ["pear", "", "pear", "äpple", "fig", "", "pear", "Fig"]
BYTES = [word.encode() for word in WORDS]
FLAGS = [True, False, True, True, False, False, True, True]
INTEGER_DTYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def read_only(values):
    labels = np.array(values)
    labels.flags.writeable = False
    return labels


def byte_swapped(values):
    labels = np.array(values)
    return labels.astype(labels.dtype.newbyteorder())


def arrow_chunks(values):
    whole = pa.array(values)
    return pa.chunked_array([whole[:3], whole[:0], whole[3:]])


def arrow_dictionary_chunks(values):
    """Each chunk numbers its values differently."""
    whole = pa.array(values)
    return pa.chunked_array([whole[:3].dictionary_encode(), whole[3:].dictionary_encode()])


NULLABLE_CONTAINERS = {
    "list": list,
    "tuple": tuple,
    "object array": partial(np.array, dtype=object),
    "pandas": pd.Series,
    "pandas object": partial(pd.Series, dtype=object),
    "pandas index": pd.Index,
    "pandas extension array": pd.array,
    "pandas categorical": pd.Categorical,
    "pandas categorical series": partial(pd.Series, dtype="category"),
    "pandas arrow": lambda values: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values))),
    "polars": pl.Series,
    "polars chunks": lambda values: pl.Series(values)[:3].append(pl.Series(values)[3:]),
    "arrow": pa.array,
    "arrow slice": lambda values: pa.array([*values, *values])[len(values) :],
    "arrow chunks": arrow_chunks,
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
    "arrow dictionary chunks": arrow_dictionary_chunks,
}
CONTAINERS = NULLABLE_CONTAINERS | {
    "array": np.array,
    "read-only": read_only,
    "strided": lambda values: np.repeat(values, 3)[::3],
    "reversed": lambda values: np.array(values[::-1])[::-1],
    "byte-swapped": byte_swapped,
    "list of NumPy scalars": lambda values: list(np.array(values)),
}
TEXT_CONTAINERS = {
    "NumPy StringDType": partial(np.array, dtype=np.dtypes.StringDType(na_object=None)),
    "pandas string[python]": partial(pd.Series, dtype="string[python]"),
    "pandas string[pyarrow]": partial(pd.Series, dtype="string[pyarrow]"),
    "polars categorical": partial(pl.Series, dtype=pl.Categorical),
    "polars enum": partial(pl.Series, dtype=pl.Enum(["unused", *sorted(set(WORDS))[::-1]])),
    "arrow large string": partial(pa.array, type=pa.large_string()),
    "arrow string view": partial(pa.array, type=pa.string_view()),
}


def with_nulls(values):
    return [None if position in (1, 6) else value for position, value in enumerate(values)]


def assert_holds(labels, values):
    """On either side, `labels` puts each item in the cluster that `values` names."""
    items = np.arange(len(values))
    as_true, as_pred = fcm.contingency(labels, items), fcm.contingency(items, labels)
    for clusters, membership in [
        (as_true.true_clusters.tolist(), as_true.to_dense().T),
        (as_pred.pred_clusters.tolist(), as_pred.to_dense()),
    ]:
        assert len(clusters) == len(set(values) - {None})
        assert [clusters[row.argmax()] if row.any() else None for row in membership] == values
    assert as_true == fcm.contingency(values, items)
    assert as_true.n_items == len(values)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    "values", [NUMBERS, WORDS, BYTES, FLAGS], ids=["numbers", "words", "bytes", "flags"]
)
def test_containers(container, values):
    assert_holds(CONTAINERS[container](values), values)


@pytest.mark.parametrize("container", NULLABLE_CONTAINERS)
@pytest.mark.parametrize("values", [NUMBERS, WORDS, FLAGS], ids=["numbers", "words", "flags"])
def test_containers_with_nulls(container, values):
    assert_holds(NULLABLE_CONTAINERS[container](with_nulls(values)), with_nulls(values))


@pytest.mark.parametrize("container", TEXT_CONTAINERS)
@pytest.mark.parametrize("values", [WORDS, with_nulls(WORDS)], ids=["complete", "nulls"])
def test_text_containers(container, values):
    assert_holds(TEXT_CONTAINERS[container](values), values)


@pytest.mark.parametrize("dtype", INTEGER_DTYPES)
def test_integer_dtypes_at_their_limits(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    for values in (NUMBERS, [high, low, high - 1, low + 1, high], [high, high - 1], [low + 1, low]):
        assert_holds(np.array(values, dtype=dtype), values)
        assert_holds(byte_swapped(np.array(values, dtype=dtype)), values)


@pytest.mark.parametrize("dtype", INTEGER_DTYPES)
def test_nullable_integers_do_not_pass_through_floats(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [high, None, high - 1, low, high]
    arrow = pa.array(values, type=dtype)
    assert_holds(arrow, values)
    assert_holds(pl.Series(arrow), values)
    assert_holds(pd.Series(pd.arrays.ArrowExtensionArray(arrow)), values)
    assert_holds(pd.Series(values, dtype=dtype.replace("u", "U").replace("i", "I")), values)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.longdouble])
def test_whole_floats_are_integers_and_nan_is_null(dtype):
    labels = np.array([2, -0.0, np.nan, 0, -1, np.nan], dtype=dtype)
    assert_holds(labels, [2, 0, None, 0, -1, None])
    assert fcm.contingency(labels, labels).true_clusters.dtype == np.int64


def test_floats_beyond_int64_stay_distinct():
    values = [2**63, 2**64, -(2**70), 2**200, 1]
    assert_holds(np.array(values, dtype=float), values)


def test_fractional_floats_are_labels_too():
    values = [0.5, 1.0, 0.5, 0.25, 1]
    assert_holds(np.array(values), values)


@pytest.mark.parametrize("null", [None, float("nan"), np.float32("nan"), pd.NA])
@pytest.mark.parametrize("label", [4, "a"])
def test_every_kind_of_null(null, label):
    values = [label, None, label, None]
    assert_holds([label, null, label, None], values)
    assert_holds(np.array([label, null, label, None], dtype=object), values)


@pytest.mark.parametrize("container", [pa.array, pl.Series])
def test_nan_and_null_are_both_null_in_columnar_floats(container):
    assert_holds(container([1.0, float("nan"), None, 2.0]), [1, None, None, 2])


@pytest.mark.parametrize("container", [list, pd.Series, pd.Categorical, pl.Series, pa.array])
def test_nothing_but_nulls(container):
    table = fcm.contingency(container([None, None]), [0, 1])
    assert table.n_items == 2
    assert table.to_dense().shape == (0, 2)


@pytest.mark.parametrize("values", [NUMBERS, WORDS], ids=["numbers", "words"])
def test_masked_items_are_null(values):
    mask = [value is None for value in with_nulls(values)]
    assert_holds(np.ma.array(values, mask=mask), with_nulls(values))
    assert_holds(np.ma.array(values), values)


def test_what_lies_under_a_mask_is_ignored():
    assert_holds(np.ma.array([1.0, np.inf, 0.5], mask=[False, True, True]), [1, None, None])


@pytest.mark.parametrize(
    "values",
    [
        [2**53, 2**53 + 1, 1.0],
        [-1, 2**63, 2**63 + 1],
        [2**64, 2**64 + 1, -(2**100)],
        [2**53, 2**53 + 1, None],
        [1, "1", b"1"],
        ["a", "a\0", "a ", "A"],
        [b"a", b"a\0", b""],
        ["nan", "None", "<NA>", None],
        [-1, -2],  # Python gives these two the same hash.
    ],
)
def test_distinct_values_stay_distinct(values):
    assert_holds(values, values)
    assert_holds(np.array(values, dtype=object), values)


def test_equal_numbers_of_any_type_are_one_label():
    labels = [True, 1.0, 1, np.uint8(1), np.float32(1), np.True_]
    clusters = fcm.contingency(labels, [0] * 6).true_clusters
    assert clusters.tolist() == [1]
    assert clusters.dtype == np.int64


def test_clusters_are_ordered_numbers_then_str_then_bytes():
    labels = [b"b", "b", 10, b"a", "10", 2**70, -3, "9"]
    ordered = [-3, 10, 2**70, "10", "9", "b", b"a", b"b"]
    assert fcm.contingency(labels, labels).true_clusters.tolist() == ordered


def test_a_categorical_gives_its_used_values_in_their_own_order():
    labels = pd.Categorical(["low", "high", "low"], ["low", "medium", "high"], ordered=True)
    assert fcm.contingency(labels, [0, 1, 2]).true_clusters.tolist() == ["high", "low"]


def test_an_arrow_dictionary_may_repeat_a_value_or_hold_a_null():
    labels = pa.DictionaryArray.from_arrays([0, 1, 2, 3, None], ["a", None, "a", "b"])
    assert_holds(labels, ["a", None, "a", "b", None])


def test_other_sequences_and_buffers(tmp_path):
    np.save(tmp_path / "labels.npy", NUMBERS)
    assert_holds(np.load(tmp_path / "labels.npy", mmap_mode="r"), NUMBERS)
    assert_holds(range(5, -5, -2), [5, 3, 1, -1, -3])
    assert_holds(array.array("h", NUMBERS), NUMBERS)
    assert_holds(np.broadcast_to(7, 4), [7] * 4)


def test_a_field_of_a_packed_record_array():
    records = np.array([(0, number) for number in NUMBERS], dtype=[("flag", "u1"), ("label", "i8")])
    assert_holds(records["label"], NUMBERS)


def test_cpu_tensors():
    for dtype in (torch.uint8, torch.int32, torch.int64, torch.float32, torch.bfloat16):
        assert_holds(torch.tensor(NUMBERS, dtype=dtype), NUMBERS)
    assert_holds(torch.tensor(FLAGS), FLAGS)
    assert_holds(torch.tensor(NUMBERS).repeat_interleave(2)[::2], NUMBERS)
    assert_holds(torch.tensor(NUMBERS, dtype=torch.float32, requires_grad=True), NUMBERS)


def test_series_with_equal_indexes_pair_by_position():
    true, pred = (
        pd.Series(NUMBERS, index=list("hgfedcba")),
        pd.Series(WORDS, index=list("hgfedcba")),
    )
    assert fcm.contingency(true, pred) == fcm.contingency(NUMBERS, WORDS)
    assert fcm.contingency(true, WORDS) == fcm.contingency(NUMBERS, WORDS)


LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "rolled axes": lambda volume: volume.transpose(1, 2, 0).copy().transpose(2, 0, 1),
    "strided": lambda volume: np.repeat(volume, 2, axis=1)[:, ::2],
    "flipped": lambda volume: np.flip(np.flip(volume).copy()),
}


@pytest.mark.parametrize("true_layout", LAYOUTS)
@pytest.mark.parametrize("pred_layout", LAYOUTS)
def test_volumes_pair_by_index_whatever_their_memory_order(true_layout, pred_layout):
    true, pred = np.random.default_rng(0).integers(4, size=(2, 3, 4, 5))
    table = fcm.contingency(LAYOUTS[true_layout](true), LAYOUTS[pred_layout](pred))
    assert table == fcm.contingency(true.ravel(), pred.ravel())


def test_a_mask_follows_its_image_in_any_memory_order():
    image = np.asfortranarray([[5, 6, 7], [8, 9, 5]])
    masked = np.ma.array(image, mask=[[False, True, False], [False, False, False]])
    assert fcm.contingency(masked, image) == fcm.contingency([5, None, 7, 8, 9, 5], image.ravel())


@pytest.mark.parametrize("dtype", ["int8", "int64", ">i4", "float64", "U4", object])
def test_inputs_are_left_as_they_were(dtype):
    true, pred = np.array(NUMBERS, dtype=dtype), np.array(NUMBERS[::-1], dtype=dtype)
    before = true.tolist(), pred.tolist()
    reference.assert_close(fcm.evaluate(true, pred, metrics="all"), reference.scores(*before))
    assert (true.tolist(), pred.tolist()) == before
    assert true.flags.writeable
    assert pred.flags.writeable


def test_nulls_in_inputs_are_left_as_they_were():
    true, pred = np.array([1.0, np.nan, 2.0]), np.ma.array([4, 5, 6], mask=[False, False, True])
    fcm.evaluate(true, pred, unassigned="singletons")
    np.testing.assert_array_equal(true, [1.0, np.nan, 2.0])
    assert pred.data.tolist() == [4, 5, 6]
    assert pred.mask.tolist() == [False, False, True]


def test_arrow_chunks_whose_dictionaries_outgrow_their_index_type():
    codes = pa.array(range(100), pa.int8())
    names = [[f"c{start + code:03}" for code in range(100)] for start in (0, 90)]
    column = pa.chunked_array([pa.DictionaryArray.from_arrays(codes, part) for part in names])
    assert fcm.contingency(column, range(200)) == fcm.contingency(names[0] + names[1], range(200))


def test_arrow_chunks_with_nulls_in_their_dictionaries():
    parts = ["a", None], ["b", None, "a"]
    column = pa.chunked_array(
        [pa.array(x).dictionary_encode(null_encoding="encode") for x in parts]
    )
    assert fcm.contingency(column, range(5)) == fcm.contingency(parts[0] + parts[1], range(5))


def test_categories_that_are_numpy_strings():
    column = pd.Categorical(["a", "b"], pd.Index([np.str_("a"), np.str_("b")], dtype=object))
    assert [type(label) for label in fcm.contingency(column, [0, 1]).true_clusters] == [str, str]


def test_unused_categories_are_not_judged():
    column = pd.Categorical([1.0, 2.0], [1.0, 1.5, 2.0, np.inf])
    assert fcm.contingency(column, [0, 1]).true_clusters.tolist() == [1, 2]


@pytest.mark.slow
def test_more_strings_than_one_sorted_run():
    names = [str(number) for number in np.random.default_rng(0).permutation(200_000)]
    table = fcm.contingency(names, [int(name) for name in names])
    assert table.true_clusters.tolist() == sorted(names)
    assert table.to_sparse().indices.tolist() == [int(name) for name in sorted(names)]


def test_a_str_noise_label_among_bytes_is_refused():
    with pytest.raises(ValueError, match="bytes"):
        fcm.evaluate([0, 1], [b"a", b"x"], noise_pred="x", unassigned="drop")


@pytest.mark.parametrize("dtype", ["int64", "Int64", "Float64"])
def test_a_crosstab_brings_its_labels(dtype):
    true, pred = ["b", "b", "a"], [7, 9, 9]
    crosstab = pd.crosstab(np.array(true), np.array(pred)).astype(dtype)
    assert fcm.Contingency.from_counts(crosstab) == fcm.contingency(true, pred)


def test_a_tensor_on_another_device_is_copied_to_the_host():
    class OnDevice(torch.Tensor):
        """Refuses to become an array unless it is forced to, as a CUDA tensor does."""

        def numpy(self, *, force=False):
            if not force:
                raise TypeError("can't convert cuda:0 device type tensor to numpy")
            return self.as_subclass(torch.Tensor).numpy()

    labels = torch.tensor([0, 0, 1]).as_subclass(OnDevice)
    assert fcm.contingency(labels, [5, 6, 6]) == fcm.contingency([0, 0, 1], [5, 6, 6])


def test_the_fill_values_of_a_netcdf_variable_are_null():
    labels = np.ma.masked_equal([0, 0, -9, 1, -9, 1], -9)
    with netCDF4.Dataset("labels", "w", diskless=True) as file:
        file.createDimension("item", 6)
        variable = file.createVariable("label", "i4", "item", fill_value=-9)
        variable[:] = labels
        for mode in "batch", "stream":
            assert fcm.contingency(variable, range(6), mode=mode) == fcm.contingency(
                labels, range(6)
            )
