"""`scorer` in scikit-learn's searches, `silhouettes` and the inertia."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, HDBSCAN, KMeans
from sklearn.metrics import silhouette_samples
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fastcluster_metrics as fcm

TRUE = np.arange(60) % 3
X = 10 * np.eye(3)[TRUE] + np.random.default_rng(0).normal(0, 0.5, (60, 3))
EVERYTHING = [(np.arange(60), np.arange(60))]


@pytest.mark.parametrize("metric", ["ari", "vi", "silhouette", "davies_bouldin"])
def test_a_search_finds_the_clusters(metric):
    search = GridSearchCV(
        KMeans(random_state=0), {"n_clusters": [2, 3, 6]}, scoring=fcm.scorer(metric)
    )
    assert search.fit(X, TRUE).best_params_ == {"n_clusters": 3}
    score = pickle.loads(pickle.dumps(search)).score(X, TRUE)
    scores = fcm.evaluate(TRUE, TRUE, metrics="all") | fcm.evaluate_internal(X, TRUE)
    assert score == pytest.approx(-scores[metric] if metric == "davies_bouldin" else scores[metric])


@pytest.mark.parametrize("metric", ["silhouette", "inertia"])
def test_a_collapsed_clustering_gets_nan_and_ranks_last(metric):
    score = fcm.scorer(metric, noise=-1, unassigned="singletons")
    model, grid = make_pipeline(StandardScaler(), DBSCAN()), {"dbscan__eps": [1e-6, 0.7, 99]}
    with pytest.warns(UserWarning, match="non-finite"):
        search = GridSearchCV(model, grid, scoring=score, cv=EVERYTHING, error_score="raise").fit(X)
    assert np.isnan(search.cv_results_["mean_test_score"]).tolist() == [True, False, True]
    assert search.best_params_ == {"dbscan__eps": 0.7}


def test_a_label_metric_is_nan_for_a_collapse_that_the_truth_lacks():
    model, score = DBSCAN(1e-6), fcm.scorer("ari", noise_pred=-1, unassigned="drop")
    assert np.isnan(pickle.loads(pickle.dumps(score))(model, X, TRUE))
    assert not hasattr(model, "labels_")
    assert np.isnan(score(DBSCAN(99), X, TRUE))
    assert score(DBSCAN(99), X, TRUE * 0) == 1
    score = fcm.scorer("homogeneity", noise=-1, unassigned="singletons")
    assert np.isnan(score(model, X, TRUE))
    assert score(model, X, range(60)) == 1
    with pytest.raises(ValueError, match="as y"):
        score(model, X)
    with pytest.warns(UserWarning, match="pass noise=-1"):
        fcm.scorer("ari", unassigned="singletons")(model, X, TRUE)


def test_an_estimator_cannot_change_the_distances_that_are_scored():
    model = HDBSCAN(metric="precomputed", copy=False)
    score = fcm.scorer("silhouette", distance="precomputed")(model, cdist(X, X))
    assert score == pytest.approx(fcm.silhouette_score(X, TRUE))


def test_several_scorers_in_a_weighted_search():
    scoring = {name: fcm.scorer(name) for name in ("ari", "silhouette")}
    search = GridSearchCV(
        KMeans(random_state=0), {"n_clusters": [2, 3]}, scoring=scoring, refit="ari"
    )
    with pytest.warns(UserWarning, match="sample_weight"):
        assert search.fit(X, TRUE, sample_weight=np.ones(60)).best_score_ == 1


@pytest.mark.parametrize(
    ("metric", "options", "words"),
    [
        ("silhouete", {}, "Did you mean 'silhouette'"),
        (["ari"], {}, "one metric"),
        ("n_pred_clusters", {}, "does not judge"),
        ("ari", {"unassigned": "skip"}, "unassigned"),
        ("ari", {"noise": -1}, "unassigned"),
        ("silhouette", {"base": 0}, "base"),
        ("ari", {"distance": "cosine"}, "Only the silhouette"),
        ("ari", {"noise": -1, "noise_pred": -1}, "Give one"),
        ("silhouette", {"noise_true": 0}, "no truth"),
        ("silhouette", {"n_threads": 0}, "n_threads"),
    ],
)
def test_bad_options_are_refused_before_the_search(metric, options, words):
    with pytest.raises(ValueError, match=words):
        fcm.scorer(metric, **options)


def test_silhouettes_under_each_policy():
    labels = np.where(np.arange(60) < 7, -1 - np.arange(60) % 2, TRUE)
    found = {
        rule: fcm.silhouettes(X, labels, noise=[-1, -2], unassigned=rule, distance="cosine")
        for rule in ("drop", "singletons", "cluster")
    }
    for values, points, clusters in [
        (found["drop"][7:], X[7:], TRUE[7:]),
        (found["singletons"], X, np.append(np.arange(7) + 3, TRUE[7:])),
        (found["cluster"], X, labels.clip(-1)),
    ]:
        assert values == pytest.approx(silhouette_samples(points, clusters, metric="cosine"))
    assert np.isnan(found["drop"][:7]).all()


@pytest.mark.parametrize("scale", [1, 2.0**400, 2.0**-400])
@pytest.mark.parametrize("held_as", [np.asarray, scipy.sparse.csr_array])
def test_the_inertia_of_any_number_of_clusters(scale, held_as):
    runs = [np.zeros(60), TRUE, np.arange(60), np.where(TRUE == 0, np.nan, TRUE)]
    board = fcm.evaluate_internal_many(
        held_as(X * scale), runs, metrics="inertia", unassigned="drop"
    )
    expected = [
        sum(X[run == x].var(axis=0).sum() * sum(run == x) for x in set(run[run >= 0]))
        for run in runs
    ]
    assert board["inertia"] / scale**2 == pytest.approx(expected, rel=1e-13)
    assert list(fcm.evaluate_internal(X, TRUE, metrics="all"))[3:] == ["inertia"]
    assert "inertia" not in fcm.evaluate_internal(X, TRUE)
