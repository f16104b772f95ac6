"""Programs and pickles written against an earlier release keep working."""

import json
import pickle
from types import SimpleNamespace

import pytest
import released

import fastcluster_metrics as fcm

each_release = pytest.mark.parametrize(
    "release",
    sorted(path.parent for path in released.FOLDER.glob("*/interface.json")),
    ids=lambda x: x.name,
)
CLASSES = [name for name in fcm.__all__ if name[0].isupper()]


def recorded(release, part):
    return json.loads((release / "interface.json").read_text())[part]


@each_release
def test_every_released_call_still_binds(release):
    current = released.signatures()
    for name, parameters in recorded(release, "signatures").items():
        assert name in current
        if parameters is None:
            assert current[name] is None, name
            continue
        # A required parameter may have got a default since.
        required = [x[0] for x in parameters if x[2] is None]
        now = [[*x[:2], None] if x[0] in required else x for x in current[name]]
        positional = [x for x in parameters if x[1].startswith("POSITIONAL")]
        assert now[: len(positional)] == positional, name
        assert all(x in now for x in parameters), name
        assert all(x in parameters or x[2] is not None for x in now), name


@each_release
def test_every_released_flag_keeps_its_values_and_default(release):
    current = released.flags()
    for flag, then in recorded(release, "flags").items():
        assert set(then.pop("choices")) <= set(current[flag].pop("choices")), flag
        assert current[flag] == then, flag


@each_release
def test_the_output_has_the_released_columns(release):
    assert released.output_columns().items() >= recorded(release, "columns").items()


@each_release
def test_released_pickles_open_whole(release):
    for name, expected in recorded(release, "contents").items():
        result = pickle.loads((release / f"{name}.pickle").read_bytes())
        assert type(result) is getattr(fcm, name)
        assert released.contents(result) == expected
        assert repr(result)


@each_release
def test_pickled_functions_and_classes_are_found(release):
    assert pickle.loads((release / "functions.pickle").read_bytes()).items() <= (
        released.public().items()
    )


@each_release
def test_a_released_accumulator_and_leaderboard_go_on_working(release):
    stream = pickle.loads((release / "Accumulator.pickle").read_bytes())
    stream.update(["cat"], [0])
    assert stream.n_items == 29
    board = pickle.loads((release / "Leaderboard.pickle").read_bytes())
    assert board.best("acc") == "fair"


@pytest.mark.parametrize("path", sorted(released.FOLDER.glob("*/scorer.pickle")), ids=str)
def test_a_released_scorer_keeps_its_metric_and_policy(path):
    model, points = SimpleNamespace(predict=lambda _: released.PRED), released.POINTS
    expected = fcm.davies_bouldin_score(points[:-1], released.PRED[:-1])
    assert pickle.loads(path.read_bytes())(model, points) == -expected


@pytest.mark.parametrize("name", CLASSES)
def test_a_new_pickle_comes_back_whole_and_names_no_private_module(name):
    result = released.results()[name]
    pickled = pickle.dumps(result)
    assert b"fastcluster_metrics._" not in pickled
    assert released.contents(pickle.loads(pickled)) == released.contents(result)
