"""The library's refusals name flags, and those flags give the right scores."""

import json

import numpy as np
import pytest
from samples import column, write

import fastcluster_metrics as fcm

TRUE = np.repeat([0, 1, 2], 4)
RUNS = {"lazy": [0, 0, -1, -1, 1, 1] + [-1] * 6, "good": [0] * 4 + [1] * 4 + [2, 2, 2, 1]}


@pytest.fixture(autouse=True)
def files(folder):
    write({name: column(labels) for name, labels in {"truth": TRUE, **RUNS}.items()})


@pytest.fixture
def records(run):
    def call(words):
        status, out, err = run(f"{words} --output json --quiet")
        assert status == 0, err
        return json.loads(out)

    return call


def test_an_unexplained_minus_one(run, records):
    status, _, err = run("truth lazy")
    assert status == 2
    for flags, options in {
        "--noise-pred -1 and --unassigned singletons": {
            "noise_pred": -1,
            "unassigned": "singletons",
        },
        "--no-noise-pred": {"noise_pred": None},
    }.items():
        assert flags in err
        (record,) = records(f"truth lazy {flags.replace(' and', '')}")
        assert record["scores"] == fcm.evaluate(TRUE, RUNS["lazy"], **options)


def test_every_entry_of_a_one_hot_array_as_an_item(run, records):
    true, pred = np.eye(3, dtype=int)[[TRUE, RUNS["good"]]]
    np.save("t.npy", true)
    np.save("p.npy", pred)
    status, _, err = run("t.npy p.npy")
    assert (status, "one-hot" in err, "--flatten" in err) == (2, True, True)
    assert records("t.npy p.npy --flatten")[0]["scores"] == fcm.evaluate(true.ravel(), pred.ravel())


@pytest.mark.parametrize("ranking", ["--sort", "--sort --intervals items"])
def test_no_run_is_ranked_first_for_leaving_items_out(run, records, ranking):
    words = f"truth good lazy --noise-pred -1 {ranking} --unassigned"
    status, out, err = run(f"{words} drop --output json")
    assert (status, [record["run"] for record in json.loads(out)]) == (2, ["good", "lazy"])
    for flags, best in ("drop,singletons", "good"), ("drop --min-coverage 0.33", "lazy"):
        assert flags.split()[-1] in err
        assert records(f"{words} {flags}")[0]["run"] == best
    assert records(f"{words} drop --min-coverage 0.9")[0]["run"] == "good"
