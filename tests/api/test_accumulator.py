"""Any split, order or merge of the items gives the batch table, and a failure loses nothing."""

import copy
import itertools
import pickle
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from optional import torch

import fastcluster_metrics as fcm
from fastcluster_metrics._counting import total
from fastcluster_metrics._counting.coding import Vocabulary

FORMS = [
    lambda labels: labels,
    lambda labels: labels.astype(np.int16),
    lambda labels: labels.astype(np.uint64) + np.uint64(2**63),
    lambda labels: (labels - 5) * 2**50,
    lambda labels: np.where(labels == 3, np.nan, labels),
    lambda labels: np.ma.masked_equal(labels, 1),
    lambda labels: np.ma.masked_less(labels - 2, 1),
    lambda labels: labels.astype(str),
    lambda labels: labels.astype(bytes),
    lambda labels: labels > 2,
    lambda labels: pd.Categorical(labels.astype(str)),
    lambda labels: [None if label % 4 == 0 else label for label in labels.tolist()],
]


@pytest.fixture
def small_buffers(monkeypatch):
    monkeypatch.setattr(total, "LEAST_CAPACITY", 100)
    monkeypatch.setattr(total, "MOST_CAPACITY", 300)


def filled(*chunks):
    stream = fcm.Accumulator()
    for chunk in chunks:
        stream.update(*chunk)
    return stream


@pytest.mark.parametrize("seed", range(25))
def test_any_chunks_of_any_kind_give_the_batch_table(small_buffers, seed):
    rng = np.random.default_rng(seed)
    forms = FORMS[: rng.choice([1, 2, 7, len(FORMS)])]
    stream, true, pred = fcm.Accumulator(), [], []
    for _ in range(30):
        labels = rng.integers(0, rng.choice([3, 5, 200]), (2, rng.choice([0, 1, 40, 900])))
        chunk = [forms[rng.integers(len(forms))](side) for side in labels]
        weights = rng.integers(0, 3, labels.shape[1]) if rng.random() < 0.3 else None
        stream.update(*chunk, sample_weight=weights)
        for whole, side in zip((true, pred), chunk, strict=True):
            listed = np.array(side if isinstance(side, list) else side.tolist(), object)
            whole.extend(listed.repeat(1 if weights is None else weights))
        if rng.random() < 0.1:
            assert stream.contingency() == fcm.contingency(true, pred)
    assert stream.n_items == len(true)
    assert stream.contingency() == fcm.contingency(true, pred)
    options = {"metrics": "all", "unassigned": "singletons"}
    if len(forms) < len(FORMS):  # Otherwise numbers stand beside their own text.
        assert fcm.evaluate(stream, **options) == fcm.evaluate(true, pred, **options)


@pytest.mark.parametrize("seed", range(5))
def test_any_merge_tree_gives_the_batch_table(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 60, (2, 3000))
    streams = [filled(chunk) for chunk in np.split(labels, np.sort(rng.integers(0, 3000, 12)), 1)]
    while len(streams) > 1:
        other = streams.pop(rng.integers(len(streams)))
        streams[rng.integers(len(streams))].merge(other if seed % 2 else other.contingency())
    assert streams[0].contingency() == fcm.contingency(*labels)


def test_long_chunks_whose_range_moves():
    rng = np.random.default_rng(0)
    chunks = [rng.integers(low, low + 9, (2, 200_000)) for low in (0, 0, 50, 50, 0, -9)]
    chunks[3][0, -1] = 2**60
    assert filled(*chunks).contingency() == fcm.contingency(*np.concatenate(chunks, axis=1))


def test_merging_itself_doubles_it():
    stream = filled(([0, 1], [0, 0]))
    stream.merge(stream)
    assert stream.contingency().to_dense().tolist() == [[2], [2]]


def test_a_buffer_may_be_refilled_and_a_table_stays_as_it_was():
    labels, weights, stream = np.zeros(3, int), np.ones(3, int), fcm.Accumulator()
    stream.update(labels, labels, sample_weight=weights)
    labels[:], weights[:] = 1, 9
    earlier = stream.contingency()
    stream.update(labels, labels)
    assert earlier.to_dense().tolist() == [[3]]
    assert stream.contingency().to_dense().tolist() == [[3, 0], [0, 3]]


@pytest.mark.parametrize("has_one_index", [False, True])
@pytest.mark.parametrize(
    ("names", "dtype"), [("ab", object), ("abcd", object), ([1, 2], int), ([1, 2, 3, 4], int)]
)
def test_the_array_behind_categories_may_be_refilled(names, dtype, has_one_index):
    names, stream = np.array(list(names), dtype), fcm.Accumulator()
    kinds = [pd.CategoricalDtype(pd.Index(names, dtype=dtype, copy=False)) for _ in range(2)]
    for kind in kinds[:1] * 2 if has_one_index else kinds:
        stream.update(pd.Categorical.from_codes([0, 1], dtype=kind), [0, 1])
        names[:2] = names[[1, 0]]
    assert stream.contingency().to_dense().tolist() == [[1, 1], [1, 1]]


def test_tensors():
    stream = filled((torch.tensor([0, 1]), torch.tensor([5, 5])), (torch.ones(1), torch.ones(1)))
    assert stream.contingency() == fcm.contingency([0, 1, 1], [5, 5, 1])


@pytest.mark.parametrize("clone", [copy.copy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_goes_on_by_itself(clone):
    stream = filled(([0, None], ["a", "b"]), (np.array([1]), np.array(["c"])))
    other = clone(stream)
    other.update([0], ["a"])
    assert stream.n_items == 3
    assert other.contingency() == fcm.contingency([0, None, 1, 0], ["a", "b", "c", "a"])


def test_pickles_name_no_private_module():
    stream = filled(([0], [1]))
    assert b"fastcluster_metrics._" not in pickle.dumps([stream, fcm.evaluate([0], [1])])


def test_updates_from_eight_threads(small_buffers, monkeypatch):
    kinds, plus = set(), total.Total.plus

    def noting(self, part, *others):
        kinds.add(type(part.counts).__name__)
        return plus(self, part, *others)

    monkeypatch.setattr(total.Total, "plus", noting)
    rng = np.random.default_rng(0)
    chunks = [rng.integers(0, 5, (2, rng.choice([10, 350, 2000]))) for _ in range(400)]
    stream = fcm.Accumulator()
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda chunk: (stream.update(*chunk), stream.contingency()), chunks))
    assert stream.contingency() == fcm.contingency(*np.concatenate(chunks, axis=1))
    assert kinds == {"Codes", "Matrix", "Table"}  # buffered, dense and general chunks


def test_numbers_and_then_their_text_are_kept_but_not_scored():
    stream = filled(([0, 1], [0, 0]), (["0", "1"], [0, 0]))
    with pytest.raises(ValueError, match="true has both 0 and '0'"):
        fcm.evaluate(stream)
    assert stream.contingency().true_clusters.tolist() == [0, 1, "0", "1"]


@pytest.mark.parametrize(
    ("first", "weights", "later"),
    [
        (np.full(2, np.nan), None, "a"),
        (np.ma.masked_all(2, int), None, "a"),
        (pd.Categorical([None, None], ["a"]), None, 1),
        (pd.Categorical([None, None]), None, "a"),
        ([1, 2], [0, 0], "a"),
        ([None, "a"], [1, 0], 1),
    ],
)
def test_a_chunk_that_counts_no_label_has_no_kind(first, weights, later):
    stream = fcm.Accumulator()
    stream.update(first, [0, 0], sample_weight=weights)
    stream.update([later], [0])
    assert [x for x in stream.contingency().true_clusters.tolist() if x is not None] == [later]


def test_a_merge_between_updates_leaves_the_large_table_alone():
    large = fcm.contingency(*np.random.default_rng(0).integers(0, 1000, (2, 200_000)))
    small, stream = fcm.contingency([1, 2], [3, 4]), fcm.Accumulator()
    stream.merge(large)
    for _ in range(20):
        stream.update([1, 2], [3, 4])
        stream.merge(small)
    assert stream._total.labelled[0] is large._table
    assert stream.contingency() == sum([small] * 40, large)


def test_memory_does_not_follow_the_items():
    labels = np.arange(5000) % 10
    stream = filled(*[(labels, labels)] * 200)
    tracemalloc.start()
    for _ in range(2000):
        stream.update(labels, labels)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 3e6  # The labels would take 160 MB.


def test_a_cell_past_2_to_the_32_stays_exact():
    stream = fcm.Accumulator()
    stream.merge(fcm.Contingency.from_counts([[2**32 - 1]]))
    stream.update(np.zeros(200_000, np.int32), np.zeros(200_000, np.int32))
    stream.update([0], [0], sample_weight=[2**53 + 1])
    assert stream.contingency().to_dense().tolist() == [[2**32 + 200_000 + 2**53]]


@pytest.mark.parametrize(
    "bad",
    [
        lambda stream: stream.update([0, 1], [0]),
        lambda stream: stream.update([0, np.inf], [0, 1]),
        lambda stream: stream.update([0], [0], sample_weight=[-1]),
        lambda stream: stream.update([0], [0], sample_weight=[2**62]),
        lambda stream: stream.update(["a"], [0], sample_weight=[2**62]),
        lambda stream: stream.update(iter([[0], [1]]), iter([[0]])),
        lambda stream: stream.update([0], None),
        lambda stream: stream.merge(fcm.contingency(["0"], [0])),
        lambda stream: stream.merge([[1]]),
    ],
)
def test_a_refused_change_leaves_it_as_it_was(bad):
    stream = filled(([0, 1], [0, 0]))
    with pytest.raises((ValueError, TypeError)):
        bad(stream)
    assert stream.contingency() == fcm.contingency([0, 1], [0, 0])


@pytest.mark.parametrize("form", [FORMS[0], FORMS[6]])
@pytest.mark.parametrize("moment", ["call", "return"])
def test_after_an_interrupt_n_items_tells_whether_the_chunk_counts(small_buffers, form, moment):
    halves = np.split(np.random.default_rng(0).integers(0, 9, (2, 100)), 2, axis=1)
    first, second = ([form(side) for side in half] for half in halves)
    before, after = fcm.contingency(*first), filled(first, second).contingency()
    for n_calls in itertools.count():
        stream, calls = filled(first), itertools.count(-n_calls)

        def interrupt(frame, event, argument, calls=calls):
            if event == moment and "fastcluster" in frame.f_code.co_filename:
                is_generator = frame.f_code.co_flags & 0x20  # Closing one swallows exceptions.
                if not is_generator and next(calls) == 0:
                    raise KeyboardInterrupt

        sys.setprofile(interrupt)
        try:
            stream.update(*second)
            break
        except KeyboardInterrupt:
            assert stream.contingency() == {50: before, 100: after}[stream.n_items]
        finally:
            sys.setprofile(None)
    assert n_calls > 20
    assert stream.contingency() == after


@pytest.mark.parametrize(
    "form",
    [
        lambda labels: pd.Categorical(labels.astype(str)),
        lambda labels: labels.astype(str).astype(object),
        lambda labels: labels.astype(np.uint64) + np.uint64(2**63 - 9),
        lambda labels: np.where(labels == 3, np.nan, labels),
        lambda labels: pd.Categorical(labels * 10**9),
        lambda labels: pd.Categorical(pd.array(labels.astype(str), "string[python]")),
    ],
)
def test_short_chunks_of_one_kind_stay_in_codes(small_buffers, form):
    true, pred = map(form, np.random.default_rng(0).integers(0, 500, (2, 3000)))
    stream = filled(*[(true[at : at + 30], pred[at : at + 30]) for at in range(0, 3000, 30)])
    assert len(stream._total.labelled) <= 2  # Only a change of coding makes a table of labels.
    assert stream.contingency() == fcm.contingency(true, pred)


@pytest.mark.parametrize("order", [np.asarray, np.sort, lambda labels: np.sort(labels)[::-1]])
@pytest.mark.parametrize(
    ("dtype", "lowest"),
    [("i8", 0), ("i8", 10**15), ("i1", -128), ("u1", 0), ("u8", 2**64 - 250), ("f4", -100)],
)
def test_integers_with_nulls_need_no_vocabulary(small_buffers, dtype, lowest, order):
    rng = np.random.default_rng(0)
    labels = np.array([lowest + x for x in order(rng.integers(0, 250, 2000)).tolist()], dtype)
    true, pred = np.ma.array(labels, mask=rng.random(2000) < 0.05), rng.integers(0, 3, 2000)
    stream = filled(*[(true[at : at + 10], pred[at : at + 10]) for at in range(0, 2000, 10)])
    assert not isinstance(stream._total.codings[0].decode, Vocabulary)
    assert stream.contingency() == fcm.contingency(true.tolist(), pred)


def test_a_null_and_then_the_lowest_integer():
    stream = filled((np.ma.masked_equal([0, 5], 0), [0, 0]), ([-(2**63), 4], [0, 0]))
    assert stream.contingency() == fcm.contingency([None, 5, -(2**63), 4], [0] * 4)
