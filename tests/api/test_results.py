"""Results in pandas, in JSON and in a notebook."""

import copy
import dataclasses
import json
import operator
import tracemalloc
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import fastcluster_metrics as fcm

TRUE, PRED = [0, 0, 1, 1, 2], [0, 0, 1, 2, 9]
SCORES = fcm.evaluate(TRUE, PRED)
TEXT = "<script>$a$&\x1b"


def test_scores_are_a_dict_to_json_and_pandas():
    assert json.loads(json.dumps(SCORES)) == json.loads(json.dumps(SCORES, indent=1)) == SCORES
    assert pd.DataFrame({"a": SCORES, "b": SCORES})["b"].to_dict() == SCORES
    assert pd.DataFrame([SCORES]).iloc[0].to_dict() == pd.Series(SCORES).to_dict() == SCORES
    assert dataclasses.asdict(dataclasses.make_dataclass("Run", ["x"])(SCORES)) == {"x": SCORES}
    assert copy.deepcopy(SCORES).n_items == 5
    assert SCORES.get("vi", 7) == 7


@pytest.mark.parametrize(
    "change",
    [
        lambda x: operator.setitem(x, "ari", 1),
        lambda x: operator.delitem(x, "ari"),
        lambda x: operator.ior(x, {"ari": 1}),
        lambda x: x.update(ari=1),
        lambda x: x.setdefault("vi", 1),
        lambda x: x.pop("ari"),
        lambda x: x.popitem(),
        lambda x: x.clear(),
    ],
)
def test_scores_cannot_be_changed(change):
    with pytest.raises(TypeError, match="cannot be changed"):
        change(SCORES)


def test_details_keep_the_index_and_add_items_coverage_and_errors():
    columns = pd.MultiIndex.from_product([[0.5, 1.0], [7]], names=["resolution", "seed"])
    runs = pd.DataFrame(np.column_stack([PRED, [9] * 5]), columns=columns)
    board = fcm.evaluate_many(TRUE, runs, noise_pred=9, unassigned="drop", on_error="nan")
    frame = board.to_pandas(details=True)
    pd.testing.assert_index_equal(frame.index, columns)
    assert list(frame) == ["ari", "ami", "nmi", "acc", "n_items", "coverage", "error"]
    assert (frame.n_items.tolist(), frame.coverage.iloc[0]) == ([4, 0], 0.8)
    assert frame.error.dropna().to_dict() == board.errors
    assert board.to_pandas().index.tolist() == [(0.5, 7), (1.0, 7)]
    assert board.to_pandas().index.nlevels == 1


def test_details_of_names_that_make_no_multi_index():
    board = fcm.evaluate_many(TRUE, {(1, 2): PRED, (3,): PRED, "c": PRED})
    assert board.to_pandas(details=True).index.tolist() == [(1, 2), (3,), "c"]


def test_a_table_as_a_crosstab():
    true, pred = pd.Series(list("bacab"), name="true"), pd.Series(PRED, name="pred")
    table = fcm.contingency(true, pred)
    assert table.to_pandas().to_dict() == pd.crosstab(true, pred).to_dict()
    assert fcm.Contingency.from_counts(table.to_pandas()) == table


def test_an_accumulator_is_scored_and_reset():
    stream = fcm.Accumulator()
    stream.update(["x"], ["y"])
    before = stream.contingency()
    stream.reset()
    stream.update(TRUE, PRED)
    assert (fcm.evaluate(stream), before.n_items) == (SCORES, 1)
    assert fcm.best_match(stream) == fcm.best_match(fcm.contingency(TRUE, PRED))
    with pytest.raises(TypeError, match="alone"):
        fcm.evaluate(stream, PRED)


@pytest.mark.parametrize(
    "result",
    [
        fcm.Scores({repr(TEXT): 1.0}, 1, 1.0, {}),
        fcm.contingency([TEXT], [TEXT]),
        fcm.per_cluster(fcm.contingency([TEXT], [TEXT])),
        fcm.evaluate_many(TRUE, {TEXT: PRED, TEXT * 2: [0]}, on_error="nan"),
        fcm.evaluate_groups(TRUE, PRED, groups=pd.Series([TEXT] * 5, name=TEXT)),
        fcm.stability({TEXT: TRUE, "b": PRED}),
    ],
    ids=lambda result: type(result).__name__,
)
def test_html_shows_text_as_text(result):
    page = ElementTree.fromstring(result._repr_html_())
    assert {x.tag for x in page.iter()} <= {"div", "table", "thead", "tbody", "tr", "th", "td", "p"}
    assert repr(TEXT) in "".join(page.itertext())


def test_a_large_table_shows_a_corner():
    page = fcm.contingency(np.arange(10**5), np.arange(10**5))._repr_html_()
    assert "The first 30 x 20 of" in page
    assert len(page) < 10_000


def test_a_long_leaderboard_makes_no_object_for_a_row():
    n_items = 100_000
    board = fcm.evaluate_cuts(np.arange(n_items) // 2, np.arange(2 * n_items - 2).reshape(-1, 2))
    tracemalloc.start()
    try:
        assert board.best("ari") == n_items // 2
        assert repr(board).splitlines()[1].startswith("50000 ")
        assert "and 99,970 more" in board._repr_html_()
        assert tracemalloc.get_traced_memory()[1] < 30 * n_items
    finally:
        tracemalloc.stop()
