"""Arrays that are no clustering, or not one, get one verdict wherever they are held."""

import dask.array as da
import h5py
import numpy as np
import pytest
from scipy import ndimage

import fastcluster_metrics as fcm

TRUE, PRED = np.random.default_rng(0).integers(0, 3, (2, 120))
EYE = np.eye(3, dtype=int)
PALETTE = np.array([[128, 64, 128], [70, 70, 70], [107, 142, 35]], np.uint8)


def discs(n_images, side, n_objects, radius, seed=0):
    """Unrelated images of discs, numbered from 1 in each."""
    rng, (y, x) = np.random.default_rng(seed), np.ogrid[:side, :side]
    images = np.zeros((n_images, side, side), np.int16)
    for image in images:
        for label, (a, b) in enumerate(rng.integers(0, side, (n_objects, 2)), 1):
            image[(y - a) ** 2 + (x - b) ** 2 < radius**2] = label
    return images


def renumbered(images, seed=0):
    rng = np.random.default_rng(seed)
    return np.stack([np.r_[0, 1 + rng.permutation(images.max())][image] for image in images])


def volume():
    z, y, x = np.mgrid[:16, :32, :32]
    return (x + z) // 12 + 4 * (y // 16), (x + z + 2) // 12 + 4 * (y // 14)


def both(form):
    return form(TRUE), form(PRED)


MASKS, CELLS = discs(16, 32, 4, 6), discs(8, 256, 40, 4)
FEW = discs(16, 64, 8, 4)
SHARES = np.array([[0.8, 0.2, 0], [0.2, 0.6, 0.2], [0, 0.4, 0.6]])
REFUSED = {
    "one-hot rows": (both(EYE.__getitem__), "one-hot.*axis=1"),
    "four one-hot rows": (both(lambda x: np.eye(2, dtype=bool)[[0, 0, 1, 1]]), "one-hot"),
    "one-hot columns": (both(lambda x: EYE[x].T), "axis=0"),
    "a middle axis": (both(lambda x: EYE[x.reshape(2, 6, 10)].swapaxes(2, 3)), "axis=2"),
    "some rows of zeros": (both(lambda x: EYE[x] * (np.arange(120) % 9 > 0)[:, None]), "one-hot"),
    "no channel for the background": (
        [np.eye(5, dtype=int)[x][..., 1:] for x in (MASKS[0], renumbered(MASKS)[0])],
        "one-hot",
    ),
    "votes": ((EYE[TRUE], SHARES[PRED]), "probability"),
    "a collapsed prediction": ((EYE[TRUE], EYE[0 * PRED]), "one-hot"),
    "colours": (both(lambda x: PALETTE[x.reshape(10, 12)]), "colour.*axis 2"),
    "colours from 0 to 1": (both(lambda x: PALETTE[x.reshape(10, 12)] / 255), "colour"),
    "channels first": (both(lambda x: PALETTE[x.reshape(10, 12)].T), "colour.*axis 0"),
    "a palette of few values": (both(lambda x: 128 * EYE[x.reshape(10, 12)].T), "colour"),
    "grey in three channels": (both(lambda x: x.reshape(10, 12, 1).repeat(3, 2)), "colour"),
    "ids and labels": (both(lambda x: np.c_[np.arange(120), x]), "dict"),
    "ids and labels as text": (both(lambda x: np.c_[np.arange(120), x].astype("S")), "dict"),
    "ids above labels": (both(lambda x: np.array([np.arange(120), x])), "ids.*axis 0"),
    "instance masks": ((MASKS, renumbered(MASKS)), "evaluate_groups"),
    "flattened masks": ([x.reshape(16, -1) for x in (MASKS, renumbered(MASKS))], "evaluate_groups"),
    "masks with a channel": ((MASKS[:, None], renumbered(MASKS)[:, None]), "evaluate_groups"),
    "masks stacked last": ((MASKS.T, renumbered(MASKS).T), "axis 2 moved first"),
    "objects numbered in order, of which some are missed": (
        [np.array([ndimage.label(x)[0] for x in y]) for y in (FEW, FEW * (FEW > 1))],
        "evaluate_groups",
    ),
    "a few small cells": ((CELLS, renumbered(np.roll(CELLS, 1, 2))), "evaluate_groups"),
    "ids unique over the stack": (
        (MASKS + 9 * np.arange(16)[:, None, None] * (MASKS > 0), MASKS),
        "evaluate_groups",
    ),
}
SCORED = {
    "a volume": volume(),
    "three slices": [x[:3] * 30 for x in volume()],
    "three slices, last": [x[:3].T * 30 for x in volume()],
    "fragments of each slice": (volume()[0], volume()[1] + 99 * np.arange(16)[:, None, None]),
    "semantic masks": (MASKS, np.roll(MASKS, 1, 2)),
    "the same, with other names": (MASKS, np.array([3, 0, 4, 1, 2])[np.roll(MASKS, 1, 2)]),
    "one class for all objects": (MASKS, MASKS > 0),
    "three masks with an ignore label": [np.where(x == 4, 255, x) for x in (MASKS[:3], MASKS[3:6])],
    "three masks of cells": (CELLS[:3] * 5, CELLS[:3] * 5),
    "a full tile and an empty one": both(lambda x: np.repeat([1, 0], 64).reshape(2, 8, 8)),
    "column vectors": both(lambda x: x[:, None]),
    "a diagonal": both(lambda x: np.eye(2, dtype=int)),
    "singletons": both(lambda x: np.arange(24).reshape(12, 2)),
}


def in_memory(true, pred):
    return fcm.evaluate(true, pred)["ari"]


def stored(true, pred):
    with h5py.File("labels", "w", driver="core", backing_store=False) as file:
        chunks = tuple(-(-side // 3) for side in true.shape)
        true = file.create_dataset("true", data=true, chunks=chunks)
        return fcm.evaluate(true, pred, chunk_size=1)["ari"]


def with_dask(true, pred):
    return in_memory(da.from_array(true, [-(-side // 2) for side in true.shape]), pred)


def accumulated(true, pred):
    (stream := fcm.Accumulator()).update(true, pred)
    return in_memory(stream, None)


ENTRY_POINTS = [
    in_memory,
    stored,
    with_dask,
    accumulated,
    lambda *x: in_memory(iter([x]), None),
    lambda true, pred: fcm.evaluate_many(true, [pred])["ari"][0],
    lambda *x: fcm.pairwise_scores(x)[0, 1],
    lambda *x: fcm.stability(x).per_run[1],
]
each_entry = pytest.mark.parametrize("entry", ENTRY_POINTS)


@each_entry
@pytest.mark.parametrize("case", REFUSED)
def test_what_is_refused(entry, case):
    (true, pred), words = REFUSED[case]
    with pytest.raises(ValueError, match=f"{words}.*ravel"):
        entry(true, pred)


@each_entry
@pytest.mark.parametrize("case", SCORED)
def test_what_is_scored(entry, case):
    true, pred = SCORED[case]
    assert entry(true, pred) == fcm.adjusted_rand_score(true.ravel(), pred.ravel())


def test_the_ways_through():
    right = in_memory(TRUE, PRED)
    assert in_memory(*(x.argmax(axis=1) for x in REFUSED["votes"][0])) == right
    images = REFUSED["channels first"][0]
    assert in_memory(*(np.moveaxis(x, 0, -1)[..., :3] @ [65536, 256, 1] for x in images)) == right
    assert in_memory(*map(dict, REFUSED["ids and labels"][0])) == right
    true, pred = REFUSED["instance masks"][0]
    assert set(fcm.evaluate_groups(true, pred)["ari"]) == {1}
    pooled = fcm.adjusted_rand_score(true.ravel(), pred.ravel())
    assert in_memory(true.ravel(), pred.ravel()) == pooled
    assert in_memory(map(np.ravel, true), map(np.ravel, pred)) == pooled


def test_images_that_come_one_by_one():
    with pytest.raises(ValueError, match="evaluate_groups"):
        in_memory(*map(iter, REFUSED["instance masks"][0]))
    stream = fcm.Accumulator()
    with pytest.raises(ValueError, match="evaluate_groups"):
        for images in zip(*REFUSED["instance masks"][0], strict=True):
            stream.update(*images)
    for case in "a volume", "fragments of each slice", "the same, with other names":
        assert in_memory(zip(*SCORED[case], strict=True), None) == in_memory(*SCORED[case])


def test_groups_and_lists():
    true, pred = REFUSED["instance masks"][0]
    ragged = [[image[place:] for place, image in enumerate(x[:8])] for x in (true, pred)]
    for masks in (true, pred), (list(true), list(pred)), ragged:
        with pytest.raises(ValueError, match="evaluate_groups"):
            fcm.intervals(*masks, unit="groups")
    one_hot = np.eye(5, dtype=int)[true].swapaxes(1, 3)
    for masks in one_hot, list(one_hot):
        with pytest.raises(ValueError, match="one-hot"):
            fcm.evaluate_groups(masks, masks)
    with pytest.raises(ValueError, match="one-hot"):
        fcm.relabel(one_hot, one_hot)


def test_random_small_images_are_scored():
    rng = np.random.default_rng(0)
    for _ in range(400):
        shape = rng.choice([2, 3, 4, 9, 20], rng.integers(2, 4))
        true, other = rng.integers(0, rng.choice([3, 5, 30, 200]), (2, *shape))
        pred = np.where(rng.random(shape) < rng.choice([0.2, 1]), other, (true + 1) % 200)
        assert in_memory(true, pred) == in_memory(true.ravel(), pred.ravel())
