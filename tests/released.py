"""What a release offers to programs. Run as a script, it records that in data/released/."""

import argparse
import contextlib
import inspect
import io
import json
import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np

import fastcluster_metrics as fcm
from fastcluster_metrics import plot
from fastcluster_metrics._cli import arguments
from fastcluster_metrics._cli.main import main

FOLDER = Path(__file__).parent / "data" / "released"
EXAMPLES = Path(__file__).parents[1] / "examples"
TRUE = ["cat", "cat", "cat", "dog", "dog", b"fox", None, 2**70]
PRED = [0, 0, 1, 1, 1, 2, 2, -1]
POINTS = np.arange(16).reshape(8, 2) ** 2
POLICY = {"noise_pred": -1, "unassigned": ("drop", "singletons")}


def results():
    """One object of each public class."""
    table, stream = fcm.contingency(TRUE, PRED), fcm.Accumulator(n_threads=3)
    stream.update(TRUE, PRED, sample_weight=range(8))
    runs = {"fair": PRED, ("k", 2): [0] * 4 + [1] * 4, "short": [0]}
    weighted = {"unit": "items", "sample_weight": range(10, 18), **POLICY}
    bars = fcm.intervals(TRUE, PRED, **weighted)
    return {
        "Contenders": fcm.contenders(TRUE, {"fair": PRED, ("k", 2): runs["k", 2]}, **weighted),
        "Difference": fcm.compare(TRUE, PRED, runs["k", 2], **weighted)["ami"],
        "Interval": bars["ari"],
        "Intervals": bars,
        "Accumulator": stream,
        "ClusterReport": fcm.per_cluster(table, **POLICY),
        "Contingency": table,
        "Leaderboard": fcm.evaluate_many(TRUE, runs, on_error="nan", **POLICY),
        "Scores": fcm.evaluate(table, metrics="all", base=2, **POLICY),
        "SilhouetteEstimate": fcm.estimate_silhouette(POINTS, PRED, distance="manhattan"),
        "Stability": fcm.stability({"a": TRUE, "b": PRED}, unassigned="drop"),
    }


def contents(result):
    """All that a program can read from a result, as JSON holds it."""
    if isinstance(result, fcm.Accumulator):
        return contents(result.contingency())
    if isinstance(result, fcm.Contingency):
        clusters = result.true_clusters.tolist(), result.pred_clusters.tolist()
        return [repr(clusters), result.to_dense().tolist(), result.n_items]
    if isinstance(result, fcm.SilhouetteEstimate):
        return result._asdict()
    if isinstance(result, fcm.Interval):
        return vars(result)
    if isinstance(result, fcm.Intervals):
        return {repr(name): vars(bar) for name, bar in result.items()}
    if isinstance(result, fcm.Contenders):
        return [
            repr(list(result)),
            result.metric,
            *map(contents, (result.intervals, result.differences)),
        ]
    if isinstance(result, fcm.Stability):
        return repr({name: np.asarray(x).tolist() for name, x in vars(result).items()})
    found = {name: np.asarray(result[name]).tolist() for name in result}
    for name in "n_items", "coverage":
        found[name] = np.asarray(getattr(result, name, None)).tolist()
    found["options"] = dict(getattr(result, "options", {}))
    found["names"] = getattr(result, "names", None)
    found["failed"] = list(getattr(result, "errors", ()))
    return json.loads(json.dumps(found, default=repr).replace("NaN", "null"))


def _parameters(function):
    if inspect.ismethoddescriptor(function) or inspect.isbuiltin(function):
        return [["self", "POSITIONAL_OR_KEYWORD", None]]  # Python's own, such as dict.items.
    return [
        [x.name, x.kind.name, None if x.default is x.empty else repr(x.default)]
        for x in inspect.signature(function).parameters.values()
    ]


def public():
    named = {name: getattr(fcm, name) for name in fcm.__all__}
    return named | {f"plot.{name}": getattr(plot, name) for name in plot.__all__}


def signatures():
    """The parameters of each function and method; None for an attribute."""
    found = {}
    for name, thing in public().items():
        found[name] = _parameters(thing)
        for member in dir(thing) if inspect.isclass(thing) else ():
            if not member.startswith("_") and not hasattr(tuple, member):
                value = getattr(thing, member)
                found[f"{name}.{member}"] = _parameters(value) if callable(value) else None
    return found


def flags():
    return {
        flag: {
            "values": action.nargs,
            "choices": list(action.choices or ()),
            "default": None if action.default == argparse.SUPPRESS else action.default,
        }
        for action in arguments._parser()._actions
        for flag in action.option_strings
    }


def output_columns():
    def command(*options):
        words = [str(EXAMPLES / "truth.tsv"), str(EXAMPLES / "runs.csv"), "--quiet", *options]
        with contextlib.redirect_stdout(io.StringIO()) as output:
            assert main(words) == 0
        return output.getvalue()

    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "clusters.csv"
        table = command("--per-cluster", str(report))
        per_cluster = report.read_text().splitlines()[0].split(",")
    run, made = json.loads(command("--output", "json"))[0], results()
    return {
        "table": table.splitlines()[0].split(),
        "csv": command("--output", "csv").splitlines()[0].split(","),
        "tsv": command("--output", "tsv").splitlines()[0].split("\t"),
        "json": list(run),
        "--intervals": command("--output", "csv", "--intervals", "items")
        .splitlines()[0]
        .split(","),
        "json options": list(run["options"]),
        "--per-cluster": per_cluster,
        "per_cluster": list(made["ClusterReport"].to_pandas()),
        "per_cluster of pred": list(fcm.per_cluster(made["Contingency"], side="pred", **POLICY)),
        "Leaderboard": list(made["Leaderboard"].to_pandas()),
        "evaluate_internal": list(fcm.evaluate_internal(POINTS, PRED)),
        "internal options": list(fcm.evaluate_internal(POINTS, PRED).options),
    }


if __name__ == "__main__":
    (release,) = sys.argv[1:]
    record = {
        "signatures": signatures(),
        "flags": flags(),
        "columns": output_columns(),
        "contents": {name: contents(result) for name, result in results().items()},
    }
    (FOLDER / release).mkdir()
    (FOLDER / release / "interface.json").write_text(json.dumps(record, indent=1) + "\n")
    # A fitted search pickles its scoring function, and a defaultdict its class, by module path.
    scorer = fcm.scorer("davies_bouldin", noise=[-1, -2], unassigned="drop")
    for name, thing in {**results(), "functions": public(), "scorer": scorer}.items():
        (FOLDER / release / f"{name}.pickle").write_bytes(pickle.dumps(thing, protocol=4))
