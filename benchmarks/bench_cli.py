"""Two large files and many small ones, from the command and from Python, in new processes."""

import json

import numpy as np
import polars as pl
import pytest
import workloads
from measure import in_new_process, peak_megabytes_of
from pytest import approx
from report import Row, figure, verdict

import fastcluster_metrics as fcm

PANDAS = """
import pandas as pd
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
true, pred = (pd.read_csv(path, sep="\\t", names=["id", "label"]) for path in {paths})
both = true.merge(pred, on="id")
codes = [pd.factorize(both[column])[0] for column in ("label_x", "label_y")]
print([adjusted_rand_score(*codes), normalized_mutual_info_score(*codes)])
"""
BARE = """
import duckdb, json
import fastcluster_metrics as fcm
layout = "delim = '\t', header = false, auto_detect = false, columns = {{id: 'TEXT', x: 'TEXT'}}"
true, pred = (f"read_csv('{{path}}', {{layout}})" for path in {paths})
query = f"SELECT hash(t.x) AS a, hash(p.x) AS b FROM {{true}} AS t JOIN {{pred}} AS p USING (id)"
duckdb.sql("SET enable_progress_bar = false")
print(json.dumps(dict(fcm.evaluate(*duckdb.sql(query).fetchnumpy().values()))))
"""
LOOP = """
import pandas as pd
from sklearn import metrics
names = "adjusted_rand", "adjusted_mutual_info", "normalized_mutual_info"
truth, *paths = {paths}
true, found = pd.read_csv(truth), []
for path in paths:
    both = true.merge(pd.read_csv(path), on="id")
    found += [getattr(metrics, f"{{x}}_score")(both["label_x"], both["label_y"]) for x in names]
print([float(x) for x in found])
"""


def write_files(folder, scale):
    """The paths, and the scores of their labels."""
    n_items, *shape = workloads.LABELS["sparse"]
    sides, rng = workloads.labels(scale * n_items, *shape), np.random.default_rng(0)
    paths = [str(folder / name) for name in ("truth.tsv", "pred.tsv")]
    for path, labels in zip(paths, sides, strict=True):
        order = rng.permutation(len(labels))
        rows = pl.LazyFrame({"id": order, "label": labels[order]})
        texts = rows.select(id=pl.format("item_{}", "id"), label=pl.format("cluster_{}", "label"))
        texts.sink_csv(path, separator="\t", include_header=False)
    return paths, dict(fcm.evaluate(*sides))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("sparse"), 1)


def command(paths, *options):
    words = [*paths, "--quiet", "--output", "json", *options]
    entry = "from fastcluster_metrics._cli.main import main"
    return f"import sys; sys.argv[1:] = {words}; {entry}; assert main() == 0"


def scores(paths):
    return json.loads(in_new_process(command(paths)))[0]["scores"]


def test_beside_a_bare_script(race, files):
    paths, expected = files
    rivals = {"a bare script": lambda: in_new_process(BARE.format(paths=paths))}
    ours, theirs = race("sparse as two files", lambda: scores(paths), rivals, rounds=5, within=1.5)
    assert ours == expected == json.loads(theirs)


def from_python(paths, **options):
    files = f"(fcm.read(path, **{options}) for path in {paths})"
    return f"import json, fastcluster_metrics as fcm; print(json.dumps(fcm.evaluate(*{files})))"


def test_from_python(race, files):
    paths, expected = files
    rivals = {"the command": lambda: scores(paths)}
    code = from_python(paths)
    ours, _ = race(
        "the same from Python", lambda: in_new_process(code), rivals, rounds=4, within=1.1
    )
    assert json.loads(ours) == expected


def test_beside_pandas(race, files):
    paths, expected = files
    rivals = {"pandas and scikit-learn": lambda: in_new_process(PANDAS.format(paths=paths))}
    ours, theirs = race("the same", lambda: scores(paths), rivals, rounds=2, faster=5)
    assert ours == expected
    assert json.loads(theirs) == approx([ours["ari"], ours["nmi"]], abs=1e-8)


def test_many_small_files(race, tmp_path):
    rng, paths = np.random.default_rng(0), [str(tmp_path / f"{n}.csv") for n in range(301)]
    true = rng.integers(0, 20, 4000)
    for path in paths:
        labels = np.where(rng.random(4000) < 0.2, rng.integers(0, 20, 4000), true)
        order = rng.permutation(4000)
        pl.DataFrame({"id": [f"cell_{x}" for x in order], "label": labels[order]}).write_csv(path)
    rivals = {"pandas and scikit-learn": lambda: in_new_process(LOOP.format(paths=paths))}
    ours, theirs = race(
        "300 files of 4,000 rows",
        lambda: in_new_process(command(paths)),
        rivals,
        rounds=3,
        faster=1.5,
    )
    found = [run["scores"][name] for run in json.loads(ours) for name in ("ari", "ami", "nmi")]
    assert json.loads(theirs) == approx(found, abs=1e-8)


def test_a_thousand_columns(race, tmp_path):
    rng, path = np.random.default_rng(0), tmp_path / "wide.csv"
    runs = {f"run{n}": rng.integers(0, 5, 30) for n in range(1001)}
    pl.DataFrame({"id": range(30), **runs}).write_csv(path)
    code = command([f"{path}:run0", str(path)])
    (ours,) = race("1,000 columns of 30 rows", lambda: in_new_process(code), {}, rounds=3)
    assert json.loads(ours)[7]["scores"] == dict(fcm.evaluate(runs["run0"], runs["run7"]))


@pytest.mark.parametrize("way", ["`--memory-limit 500MB`", "that limit from Python"])
def test_a_memory_limit(rows, files, way):
    paths, is_command = files[0], way.startswith("`")
    code = (
        command(paths, "--memory-limit", "500MB")
        if is_command
        else from_python(paths, memory_limit="500MB")
    )
    megabytes = peak_megabytes_of(code)
    target = verdict("under 1,200 MB", megabytes < 1200)
    rows.append(Row(f"sparse: the peak with {way}", f"{figure(megabytes)} MB", target=target))


def test_ten_times_the_rows(race, files, tmp_path):
    paths, expected = write_files(tmp_path, 10)
    rivals = {"sparse as two files": lambda: scores(files[0])}
    ours, _ = race(
        "ten times the rows", lambda: scores(paths), rivals, rounds=1, within=15, warm=False
    )
    assert ours == expected
