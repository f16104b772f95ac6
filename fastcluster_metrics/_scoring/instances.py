"""Scoring instance masks: one pair, a batch, or the tables of a suite."""

import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fastcluster_metrics._arrays import Array
from fastcluster_metrics._context import Context
from fastcluster_metrics._counting.cells import PRED, TRUE
from fastcluster_metrics._counting.table import Table
from fastcluster_metrics._display import title_of
from fastcluster_metrics._errors import AmbiguityError, ArgumentError, LayoutError, StackError
from fastcluster_metrics._io.labels import is_file
from fastcluster_metrics._labels.axis import Axis
from fastcluster_metrics._labels.ids import Align
from fastcluster_metrics._labels.ragged import is_listed
from fastcluster_metrics._messages import Message, setting
from fastcluster_metrics._metrics.objects import Found, find_objects
from fastcluster_metrics._registry import OBJECT_METRICS
from fastcluster_metrics._results.contingency import Contingency, unwrapped
from fastcluster_metrics._results.leaderboard import BoardRows, Leaderboard
from fastcluster_metrics._results.scores import Scores
from fastcluster_metrics._table.doubts import likely_noise
from fastcluster_metrics._table.policy import LOOKS_LIKE_NOISE, Policy, clusters_among

from .pairs import count_labels
from .runs import names_a_file

IOU, IMAGE = "iou", "image"
_FEWEST_ROWS = 8  # of a nested list that looks like an image
_WHITES = 255, 65_535  # in pictures of 8 and 16 bits
_NUMBER_THEM = "so all its objects would count as one. Number them, as with scipy.ndimage.label."


class Image(NamedTuple):
    """One pair of masks, or the total of several."""

    found: list[Found]  # at each threshold
    n_items: int

    @classmethod
    def pooled(cls, images: Sequence["Image"]) -> "Image":
        each = zip(*(image.found for image in images), strict=True)
        return cls(list(map(Found.pooled, each)), sum(image.n_items for image in images))


class ObjectRequest(NamedTuple):
    thresholds: tuple[float, ...]
    background: tuple[Policy, Policy]
    ignore: Policy

    @classmethod
    def of(cls, iou: Any, background: Any, ignore: Any) -> "ObjectRequest":
        given = list(iou) if np.iterable(iou) and not isinstance(iou, str) else [iou]
        given = list(map(_as_meant, given)) if isinstance(iou, np.ndarray) else given
        if not given or not all(isinstance(x, Real) and 0 < float(x) <= 1 for x in given):
            raise ArgumentError(
                Message(f"{setting(iou=[])} must be above 0 and at most 1, not {iou!r}.")
            )
        true, pred = (Policy.of(x, "background", background, "cluster") for x in ("true", "pred"))
        thresholds = tuple(dict.fromkeys(map(float, given)))
        return cls(thresholds, (true, pred), Policy.of("true", "ignore", ignore, "drop"))

    def image(self, table: Table, context: Context) -> Image:
        cells, *axes = table.parts
        is_object = clusters_among(axes, self.background, cells.n_items, table.findings)
        is_ignored = np.zeros(len(axes[TRUE]), bool)
        is_ignored[self.ignore.positions(axes[TRUE])[axes[TRUE].has_nulls :]] = True
        self._check_noise_named(axes[PRED], is_object[PRED], "pred")
        if is_object[TRUE].all():  # Beside a background, a true -1 may be an object.
            self._check_noise_named(axes[TRUE], ~is_ignored, "true")
        _check_numbered(axes[TRUE], is_object[TRUE] & ~is_ignored, "true")
        _check_numbered(axes[PRED], is_object[PRED], "pred")
        found = find_objects(cells, is_object, is_ignored, self.thresholds, context)
        return Image(found, int(cells.row_sizes[~is_ignored].sum()))

    def _check_noise_named(self, axis: Axis, is_object: Array, name: str) -> None:
        noise, labels = likely_noise(axis), self.background[TRUE].noise_labels
        if labels and noise is not None and is_object[axis.position(noise)]:
            raise AmbiguityError(
                f"{name} has the label {noise!r} {LOOKS_LIKE_NOISE}",
                {
                    "If it is the background": {"background": noise},
                    f"If {labels[0]!r} is too": {"background": (*labels, noise)},
                },
            )

    def board(
        self,
        images: Mapping[tuple[Hashable, ...], Image | str],
        key_names: tuple[Any, ...],
        image_keys: tuple[str, ...] = (),
        truth_keys: tuple[str, ...] = (),
    ) -> Leaderboard:
        """A row for each of these at each threshold. Text is the reason why one has failed."""
        outcomes: dict[Hashable, Scores | str] = {
            (*name, threshold) if key_names else threshold: _scores(image, place)
            for name, image in images.items()
            for place, threshold in enumerate(self.thresholds)
        }
        rows = BoardRows.of(outcomes, OBJECT_METRICS)
        directions = {name: metric.best for name, metric in OBJECT_METRICS.items()}
        options = {"background": self.background[TRUE].noise, "ignore": self.ignore.noise}
        board = Leaderboard.__new__(Leaderboard)
        board._fill(rows, directions, options, (*key_names, IOU), not key_names)
        board._of_suite = (image_keys, (*truth_keys, IOU), ()) if key_names else None
        return board


def _check_numbered(axis: Axis, is_object: Array, name: str) -> None:
    if np.count_nonzero(is_object) != 1:
        return
    for white in _WHITES:
        if axis.position(white) == is_object.argmax():
            raise ArgumentError(
                f"The only object of {name} is {white}, as in a black and white picture, "
                f"{_NUMBER_THEM} If it is one object, give it the label 1."
            )


def _as_meant(threshold: float) -> float:
    """np.arange gives 0.8000000000000003, which an IoU of exactly 0.8 would not reach."""
    short = round(float(threshold), 6)
    return short if abs(short - threshold) < 1e-14 * short else threshold


def _scores(image: Image | str, place: int) -> Scores | str:
    if isinstance(image, str):
        return image
    values = {name: metric.function(image.found[place]) for name, metric in OBJECT_METRICS.items()}
    return Scores(values, image.n_items, 1.0)


def is_batch(true: Any) -> bool:
    """A list of images or files, and not one flat labelling."""
    first = true[0] if isinstance(true, list | tuple) and true else 0
    if isinstance(first, str):
        return names_a_file(first)
    return is_file(first) or isinstance(first, Contingency) or is_listed(true)


def images_of(
    true: Any, pred: Any, request: ObjectRequest, align: Align, context: Context
) -> Iterator[Image]:
    if not is_batch(true):
        yield request.image(_table(true, pred, request, align, context), context)
        return
    is_image = isinstance(true[0], list) and np.ndim(true[0]) == 1 and len(true) >= _FEWEST_ROWS
    if is_image and len(set(map(len, true))) == 1:
        raise ArgumentError(
            "true is a list of lists of one length. If that is one image, pass np.array of it. If "
            "it is a batch, pass a list of arrays."
        )
    preds = [None] * len(true) if pred is None else pred
    if not hasattr(preds, "__len__") or is_file(preds) or len(preds) != len(true):
        raise ArgumentError(
            f"true is a batch of {len(true):,} images. Give pred as many, in a list."
        )
    each = context.with_threads(context.n_threads)
    with context.bar(len(true), "images") as advance:
        for place, pair in enumerate(zip(true, preds, strict=True)):
            try:
                yield request.image(_table(*pair, request, align, each), each)
            except ValueError as error:
                raise ValueError(Message(f"In image {place}: ", error)) from error
            advance(1)


def _table(true: Any, pred: Any, request: ObjectRequest, align: Align, context: Context) -> Table:
    if pred is None and isinstance(true, Contingency):
        table: Table = unwrapped(true)
        return table
    if pred is None and not isinstance(true, Iterator):
        raise ArgumentError("Pass the true and the predicted masks, or their Contingency.")
    if is_batch(pred) or (isinstance(true, dict) and is_batch(list(true.values()))):
        raise ArgumentError(
            "For a batch, pass two lists of masks. For several methods or named images, use "
            "evaluate_instances_many({image: true}, {image: {method: pred}})."
        )
    if any(str(getattr(x, "dtype", "")).endswith("bool") for x in (true, pred)):
        raise ArgumentError(
            f"A mask is boolean, {_NUMBER_THEM} If it is one object, pass .astype(int)."
        )
    try:
        table = count_labels(true, pred, None, align, context, policies=request.background)
    except StackError as error:
        raise LayoutError(error.cause, "For a batch, pass a list of the images.") from None
    table.findings.warn()
    return table


def from_suite(
    tables: Leaderboard, request: ObjectRequest, per_image: bool, raises: bool, context: Context
) -> Leaderboard:
    """`tables` has kept the table of each image. A method's pool fails if it lacks an image."""
    images: dict[Any, Image | str] = {}
    for name in tables.names:
        try:
            images[name] = tables.errors.get(name) or request.image(
                unwrapped(tables.tables[name]), context
            )
        except ValueError as error:
            if raises:
                raise ValueError(Message(f"In {title_of(name)}: ", error)) from error
            images[name] = str(error)
    image_keys, truth_keys = tables.dataset_keys or (), tables.truth_keys
    n_keys = len(image_keys) + len(truth_keys)
    truths, methods = (
        dict.fromkeys(x[span] for x in images) for span in (slice(n_keys), slice(n_keys, None))
    )
    for truth, method in itertools.product(truths, methods):
        if (name := (*truth, *method)) not in images:
            images[name] = f"{title_of(method)!r} has no mask for {title_of(truth)!r}. Add it."
            if raises:
                raise ValueError(images[name])
    if per_image:
        return request.board(images, tables.key_names, image_keys, truth_keys)
    pools, failures = defaultdict[Any, list[Image]](list), dict[Any, str]()
    for name, image in images.items():
        own = pools[name[len(image_keys) :]]
        if isinstance(image, str):
            failures.setdefault(name[len(image_keys) :], image)
        else:
            own.append(image)
    pooled = {name: failures.get(name) or Image.pooled(own) for name, own in pools.items()}
    return request.board(pooled, tables.key_names[len(image_keys) :], (), truth_keys)
