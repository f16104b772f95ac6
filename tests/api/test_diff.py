"""The events between two clusterings, against sets of items."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import fastcluster_metrics as fcm
from fastcluster_metrics import plot


def plain(old, new):
    """The events as (kind, old labels, new labels, changed), and the items that changed."""
    shared = Counter((old[x], new[x]) for x in old.keys() & new.keys())
    part = {
        node: {node}
        for side, own in enumerate((old, new))
        for node in ((side, x) for x in own.values())
    }
    for (one, other), count in shared.items():
        is_most = (
            count == max(n for x, n in shared.items() if x[side] == own)
            for side, own in enumerate((one, other))
        )
        if any(is_most):
            joined = part[0, one] | part[1, other]
            part |= dict.fromkeys(joined, joined)
    events = set()
    for nodes in part.values():
        ours, theirs = (frozenset(x for own, x in nodes if own == side) for side in (0, 1))
        kinds = {
            (1, 1): "kept",
            (1, 2): "split",
            (2, 1): "merged",
            (2, 2): "regrouped",
            (0, 1): "new",
        }
        kind = kinds.get((min(2, len(ours)), min(2, len(theirs))), "gone")
        items = {x for x in old if old[x] in ours} | {x for x in new if new[x] in theirs}
        events.add(
            (
                kind,
                ours,
                theirs,
                len(items) - max((shared[x, y] for x in ours for y in theirs), default=0),
            )
        )
    moved = {x for x in old.keys() & new.keys() if part[0, old[x]] is not part[1, new[x]]}
    return events, moved, new.keys() - old.keys(), old.keys() - new.keys()


def as_sets(found):
    frame = found.to_pandas()
    assert frame["changed"].is_monotonic_decreasing
    sides = (map(frozenset, frame[side]) for side in ("old", "new"))
    events = set(zip(frame["kind"], *sides, frame["changed"], strict=True))
    return events, *(set(x.tolist()) for x in (found.moved, found.added, found.removed))


@pytest.mark.parametrize("seed", range(40))
def test_against_the_definition(seed):
    rng = np.random.default_rng(seed)
    old, other = rng.integers(0, rng.integers(3, 25, (2, 1)), (2, 50))
    new = np.where(rng.random(50) < rng.random(), other, old)
    if seed % 2:
        old, new = (np.where(x, x * 7919 % 101 * 2**40, 0) for x in (old, new))
    by_id = [{item: x for item, x in enumerate(side.tolist()) if x} for side in (old, new)]
    found = fcm.diff(old, new, noise_true=0, noise_pred=0)
    assert as_sets(found) == plain(*by_id)
    assert sum(found.to_pandas()["old_size"]) == len(by_id[0])
    assert found.items()["old"].tolist() == [by_id[0].get(x) for x in found.items()["id"]]
    renamed = [{f"item {x}": f"c{own[x]}" for x in rng.permutation(list(own))} for own in by_id]
    assert as_sets(fcm.diff(*renamed)) == plain(*renamed)


OLD, NEW = np.array([0, 0, 0, 1, 1, 1]), np.array([5, 5, 6, 6, 6, 6])


def test_what_names_an_item(tmp_path):
    assert fcm.diff(OLD, NEW).moved.tolist() == [2]
    old, new = (pd.Series(x, list("abcdef")) for x in (OLD, NEW))
    assert (
        fcm.diff(old, new).moved.tolist()
        == fcm.diff(old, new[::-1], align="id").moved.tolist()
        == ["c"]
    )
    new[1:].rename_axis("id").rename("label").to_csv(tmp_path / "new.csv")
    assert fcm.diff(old, tmp_path / "new.csv").removed.tolist() == ["a"]
    old, new = (np.asfortranarray(x.repeat(20).reshape(10, 12)) for x in (OLD, NEW))
    assert fcm.diff(old, new).moved.tolist() == list(range(40, 60))


def test_weights_noise_and_nothing():
    assert fcm.diff(OLD, NEW, sample_weight=[1, 1, 9, 1, 1, 1]).n_events["regrouped"] == 1
    assert not len(fcm.diff(OLD, NEW, sample_weight=[1, 1, 0, 1, 1, 1]).moved)
    with pytest.raises(ValueError, match="noise_true=-1"):
        fcm.diff(OLD - 1, NEW)
    assert len(fcm.diff([], [])) == 0
    assert "2 kept" in fcm.diff(OLD, OLD)._repr_html_()
    assert plot.diff(fcm.diff(OLD, OLD)).get_title() == "Nothing has changed."


def test_long_arrays_with_large_changes():
    sizes = [40_000, 90_000, 600_000, 7]
    old = np.arange(4).repeat(sizes)
    found = fcm.diff(old, 2 * old + np.arange(len(old)) % 2)
    assert found.events()["changed"] == [300_000, 45_000, 20_000, 3]


def test_the_picture_has_every_item_of_its_events():
    old, new = ["$a_"] * 14 + ["b"] * 3 + [None], [*range(6), *range(6), None, 9, 9, 9, 9, 0]
    ax = plot.diff(fcm.diff(old, new), max_events=1)
    ax.figure.draw_without_rendering()
    texts = {
        "$a_ (14)",
        "added (1)",
        "0 (3)",
        "3 more clusters (6)",
        "moved out (1)",
        "removed (1)",
    }
    assert texts <= {text.get_text() for text in ax.texts}


def test_names_do_not_order_events_that_differ():
    one, other = (fcm.diff([x, x, 1, 2], [0, 1, 2, 2]).events()["kind"] for x in (0, 9))
    assert one == other == ["split", "merged"]
