"""JSON: a list of labels, a mapping from id to label, lists of members, or records."""

import itertools
import json
from collections import Counter
from contextlib import suppress
from typing import Any

import pyarrow as pa

from fastcluster_metrics._errors import listed, shortened
from fastcluster_metrics._labels.names import names_ids
from fastcluster_metrics._labels.twins import twins_among

from ..options import Options
from ..parsers import as_names, as_written
from ..rows import Batch, Rows, batch_by_id, batch_of
from ..source import Source
from ..text import Block, blocks_of, not_text
from .records import Record, id_texts, record_rows, text_column

_SEVERAL = object()  # for a file that has a document on each line


def read_json(source: Source, options: Options) -> Rows:
    if source.text_parts or (document := _load(source, options)) is _SEVERAL:
        return read_json_lines(source, options)
    return _document_rows(document, options)


def read_json_lines(source: Source, options: Options) -> Rows:
    """Records are read a block at a time. Other values are read as a list of them would be."""
    batches = filter(None, map(_values_in, blocks_of(source, options)))
    if not (first := next(batches, None)):
        raise ValueError("the file is empty. Check the step that wrote it.")
    every = itertools.chain([first], batches)
    if isinstance(first[0], dict):
        return record_rows(map(_as_records, every), "JSON Lines", options)
    return _document_rows(list(itertools.chain.from_iterable(every)), options)


def _values_in(block: Block) -> list[Any]:
    lines = [(number, line) for number, line in block.lines() if line.strip()]
    with suppress(ValueError, RecursionError):  # One call is three times as fast.
        if len(values := json.loads(f"[{','.join(x for _, x in lines)}]")) == len(lines):
            return list(values)
    for number, line in lines:
        try:
            json.loads(line)
        except (ValueError, RecursionError):
            raise ValueError(
                f"line {number} is not one JSON value. Check that it is whole."
            ) from None
    raise ValueError("it is nested too deeply.")


def _as_records(values: list[Any]) -> list[Record]:
    if set(map(type, values)) != {dict}:
        raise ValueError("it has other values among its records. Remove those.")
    return values


def _document_rows(document: Any, options: Options) -> Rows:
    if isinstance(document, list) and document and isinstance(document[0], dict):
        return record_rows([_as_records(document)], "JSON records", options)
    key, _, column = options.part.partition("/")
    has_records = isinstance(document, dict) and column and isinstance(document.get(key), list)
    document = document[key] if has_records else _chosen(document, options)
    if isinstance(document, list) and document and isinstance(document[0], dict):
        below_key = options._replace(
            label_column=column if has_records else None, is_only_file=False
        )
        return record_rows([_as_records(document)], "JSON records", below_key)
    names = list(document) if isinstance(document, dict) else None
    values = document if names is None else list(document.values())
    kinds = set(map(type, values))
    keys = f" If one key has the clustering, choose it as FILE:KEY; they are {listed(names or [])}."
    keys = keys if names else ""
    if options.format == "lfr":
        return _labels_by_id(names, values)
    if kinds == {list}:
        members = list(map(id_texts, values))
        clusters = zip(names or map(str, range(len(values))), members, strict=True)
        summary = "JSON, with a list of members for each cluster"
        if any(len(set(x)) < len(x) for x in members):
            raise ValueError(f"a list repeats a value, so it holds no cluster's members.{keys}")
        return Rows([batch_of(clusters)], summary, [as_names], if_ids_repeat=keys.strip())
    if kinds & {list, dict}:
        raise ValueError(
            "it is not a list of labels, a mapping from id to label, lists of members or records."
            + keys
        )
    if str in kinds and kinds & {int, float, bool} and (twins := twins_among(set(values))):
        raise ValueError(f"it has both {twins}, which could be one label or two. Write one type.")
    ids = None if names is None else pa.array(names, pa.string())
    summary = "JSON, a list of labels; by position" if ids is None else "JSON, a label for each id"
    return Rows([Batch(ids, [text_column(values)])], summary, [as_written], has_ids=ids is not None)


def _labels_by_id(names: list[str] | None, values: list[Any]) -> Rows:
    """In a list, an item's position is its id."""
    lists = (own if isinstance(own, list) else [] if own is None else [own] for own in values)
    labels = map(id_texts, lists)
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
        if isinstance(error, json.JSONDecodeError) and (error.msg, error.colno) == (
            "Extra data",
            1,
        ):
            return _SEVERAL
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
