"""JSON: a list of labels, a mapping from id to label, or lists of members."""

import json
from collections import Counter
from typing import Any

import pyarrow as pa

from fastcluster_metrics._context import Context
from fastcluster_metrics._errors import listed, shortened
from fastcluster_metrics._labels.encoding import encode

from ..header import names_ids
from ..options import Options
from ..parsers import as_codes_of, as_names
from ..rows import Batch, Rows, batch_by_id, batch_of
from ..source import Source
from ..text import not_text


def read_json(source: Source, options: Options) -> Rows:
    document = _chosen(_load(source, options), options)
    names = list(document) if isinstance(document, dict) else None
    values = document if names is None else list(document.values())
    kinds = set(map(type, values))
    keys = f" If one key has the clustering, choose it as FILE:KEY; they are {listed(names or [])}."
    keys = keys if names else ""
    if options.format == "lfr":
        return _labels_by_id(names, values)
    if kinds == {list}:
        members = list(map(_ids, values))
        clusters = zip(names or map(str, range(len(values))), members, strict=True)
        summary = "JSON, with a list of members for each cluster"
        if any(len(set(x)) < len(x) for x in members):
            raise ValueError(f"a list repeats a value, so it holds no cluster's members.{keys}")
        return Rows([batch_of(clusters)], summary, [as_names], if_ids_repeat=keys.strip())
    if kinds & {list, dict}:
        raise ValueError(
            "it is not a list of labels, a mapping from id to label, or lists of members." + keys
        )
    labelling = encode(values, "it", Context(1))
    ids = None if names is None else pa.array(names, pa.string())
    summary = "JSON, a list of labels; by position" if ids is None else "JSON, a label for each id"
    batch = Batch(ids, [pa.array(labelling.codes)])
    return Rows([batch], summary, [as_codes_of(labelling)], has_ids=ids is not None)


def _labels_by_id(names: list[str] | None, values: list[Any]) -> Rows:
    """In a list, an item's position is its id."""
    lists = (own if isinstance(own, list) else [] if own is None else [own] for own in values)
    labels = map(_ids, lists)
    batch = batch_by_id(zip(names or map(str, range(len(values))), labels, strict=True))
    return Rows([batch], "JSON, with a list of labels for each id", [as_names])


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"it has the key or id {shortened(key)} twice. Keep one.")
    return mapping


def _load(source: Source, options: Options) -> Any:
    with source.open() as file:
        data = file.read()
    try:
        text = data.decode(options.encoding).removeprefix("\ufeff")
        return json.loads(text.split("\n", options.skip)[-1], object_pairs_hook=_mapping)
    except UnicodeError:
        raise not_text("the file", options) from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(
            f"it is not one JSON document ({error}). Check that it is whole; for one label per "
            f"line, pass {options.advice(format='labels')}."
        ) from None


def _chosen(document: Any, options: Options) -> Any:
    """The value of the key that was asked for, or of cdlib's."""
    keys = list(document) if isinstance(document, dict) else []
    if options.part and options.part not in keys:
        raise ValueError(f"it has no key {options.part!r}, only {listed(keys) or 'a list'}.")
    if options.part:
        labels, named = document[options.part], [document[x] for x in keys if names_ids(x)]
        # pandas writes a table as a mapping for each column, by the number of the row.
        ids = next((x for x in named if isinstance(x, dict) and x is not labels), None)
        if ids and isinstance(labels, dict) and ids.keys() == labels.keys():
            labels = _mapping([(str(id_), labels[row]) for row, id_ in ids.items()])
        document = labels
    elif "communities" in keys and isinstance(document["communities"], list):
        is_nested = all(isinstance(x, list) for x in document["communities"])
        document = document["communities"] if is_nested else document
    if not isinstance(document, list | dict):
        raise ValueError("it holds a single value, not a list or a mapping.")
    return document


def _ids(members: list[Any]) -> list[str]:
    if odd := [x for x in members if type(x) not in (str, int)]:
        raise ValueError(f"a list holds {shortened(odd[0])}, but an id is text or a whole number.")
    return list(map(str, members))
