"""`scorer` in scikit-learn's searches, `silhouettes` and the inertia."""

import pickle

import numpy as np
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import DBSCAN, HDBSCAN, AgglomerativeClustering, KMeans, SpectralClustering
from sklearn.metrics import silhouette_samples
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import RadiusNeighborsTransformer, kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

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
    score = fcm.scorer(metric, noise=-1, unassigned="singletons", min_coverage=0)
    model, grid = make_pipeline(StandardScaler(), DBSCAN()), {"dbscan__eps": [1e-6, 0.7, 99]}
    with pytest.warns(UserWarning, match="non-finite"):
        search = GridSearchCV(model, grid, scoring=score, cv=EVERYTHING, error_score="raise").fit(X)
    assert np.isnan(search.cv_results_["mean_test_score"]).tolist() == [True, False, True]
    assert search.best_params_ == {"dbscan__eps": 0.7}


def test_a_label_metric_is_nan_for_a_collapse_that_the_truth_lacks():
    model, score = DBSCAN(1e-6), fcm.scorer("ari", noise_pred=-1, unassigned="drop", min_coverage=0)
    assert np.isnan(pickle.loads(pickle.dumps(score))(model, X, TRUE))
    assert not hasattr(model, "labels_")
    assert np.isnan(score(DBSCAN(99), X, TRUE))
    assert score(DBSCAN(99), X, TRUE * 0) == 1
    score = fcm.scorer("homogeneity", noise=-1, unassigned="singletons")
    assert np.isnan(score(model, X, TRUE))
    assert score(model, X, range(60)) == 1
    with pytest.raises(ValueError, match="as y"):
        score(model, X)


NOISY = DBSCAN(0.55, min_samples=4)  # It calls a third of the points noise.


@pytest.mark.parametrize("options", [{}, {"unassigned": "singletons"}])
def test_an_unexplained_minus_one_is_scored_as_singletons(options):
    labels, policy = NOISY.fit_predict(X), {"unassigned": "singletons"}
    assert 0.2 < np.mean(labels == -1) < 0.8
    score = pickle.loads(pickle.dumps(fcm.scorer("ari", **options)))
    assert score(NOISY, X, TRUE) == fcm.evaluate(TRUE, labels, noise_pred=-1, **policy)["ari"]
    right = fcm.evaluate_internal(X, labels, noise=-1, **policy)["silhouette"]
    assert fcm.scorer("silhouette", **options)(NOISY, X) == right


@pytest.mark.parametrize(
    "options", [{"noise": None}, {"noise_pred": None}, {"unassigned": "cluster"}]
)
def test_minus_one_is_a_cluster_on_request(options):
    score = pickle.loads(pickle.dumps(fcm.scorer("ari", **options)))
    assert score(NOISY, X, TRUE) == fcm.adjusted_rand_score(TRUE, NOISY.fit_predict(X))


@pytest.mark.parametrize(("metric", "rule"), [("ari", "drop"), ("davies_bouldin", "singletons")])
def test_no_parameter_wins_by_calling_points_noise(metric, rule):
    with pytest.raises(ValueError, match=r"unassigned=.*'singletons'.*min_coverage=0\.9"):
        fcm.scorer(metric, noise=-1, unassigned=rule)
    score = fcm.scorer(metric, noise=-1, unassigned=rule, min_coverage=0.9)
    assert np.isnan(score(NOISY, X, TRUE))
    assert score(DBSCAN(2), X, TRUE) == fcm.scorer(metric)(DBSCAN(2), X, TRUE)


def test_an_index_that_rewards_noise_has_no_default_score_for_much_of_it():
    with pytest.warns(UserWarning, match="NaN.*rewards noise.*min_coverage"):
        assert np.isnan(fcm.scorer("inertia")(NOISY, X))
    right = fcm.evaluate_internal(
        X, NOISY.fit_predict(X), metrics="inertia", noise=-1, unassigned="singletons"
    )
    assert fcm.scorer("inertia", min_coverage=0.1)(NOISY, X) == -right["inertia"]


def test_an_unexplained_minus_one_is_dropped_only_with_a_least_coverage():
    named = fcm.scorer("ari", noise=-1, unassigned="drop", min_coverage=0.1)
    assert fcm.scorer("ari", unassigned="drop", min_coverage=0.1)(NOISY, X, TRUE) == named(
        NOISY, X, TRUE
    )
    assert fcm.scorer("ari", unassigned="drop")(NOISY, X, TRUE) == fcm.scorer("ari")(NOISY, X, TRUE)
    with pytest.raises(ValueError, match="min_coverage"):
        fcm.scorer("silhouette", unassigned="drop")


def test_a_step_that_learns_nothing():
    class Doubling(TransformerMixin, BaseEstimator):
        def fit(self, X, y=None):
            return self

        def transform(self, X):
            return 2 * X

    model = make_pipeline(Doubling(), "passthrough", KMeans(3, n_init=3, random_state=0)).fit(X)
    assert fcm.scorer("inertia")(model, X) == pytest.approx(-model[-1].inertia_)


def test_a_pipeline_s_neighbour_graph_is_scored_by_its_points():
    model = make_pipeline(RadiusNeighborsTransformer(radius=3), DBSCAN(2, metric="precomputed"))
    assert fcm.scorer("silhouette")(model, X) == pytest.approx(fcm.silhouette_score(X, TRUE))


def test_the_truth_s_background_may_be_dropped():
    assert fcm.scorer("ari", noise_true=0, unassigned="drop")(DBSCAN(2), X, TRUE) == 1


@pytest.mark.parametrize("last", [KMeans(3, n_init=3, random_state=0), DBSCAN(0.5)])
def test_an_index_is_of_what_the_last_step_saw(last):
    stretched = X * [1, 1, 1000]
    given, seen = stretched.copy(), StandardScaler().fit_transform(stretched)
    flat = make_pipeline(StandardScaler(copy=False), last)
    for model in flat, make_pipeline(FunctionTransformer(), flat):
        score = fcm.scorer("silhouette")(model.fit(stretched.copy()), given)
        assert score == pytest.approx(fcm.silhouette_score(seen, TRUE))
        assert np.array_equal(given, stretched)


def test_a_pipeline_that_encodes_text():
    model = make_pipeline(OneHotEncoder(), KMeans(3, n_init=3, random_state=0))
    words = np.array(list("abc"))[TRUE, None]
    assert fcm.scorer("silhouette")(model.fit(words), words) == 1


@pytest.mark.parametrize("options", [{}, {"distance": "precomputed"}])
@pytest.mark.parametrize(
    "model",
    [
        HDBSCAN(metric="precomputed", copy=False),
        DBSCAN(2, metric="precomputed"),
        AgglomerativeClustering(3, metric="precomputed", linkage="average"),
    ],
)
def test_precomputed_distances_are_read_as_such_and_stay_unchanged(model, options):
    distances = cdist(X, X)
    score = fcm.scorer("silhouette", **options)(model, distances)
    assert score == pytest.approx(fcm.silhouette_score(X, TRUE))
    assert fcm.scorer("ari")(model, distances, TRUE) == 1
    assert np.array_equal(distances, cdist(X, X))


@pytest.mark.parametrize("metric", ["ari", "silhouette"])
@pytest.mark.parametrize("n_folds", [2, 3])
def test_a_fold_without_distances_of_its_own_gets_nan(metric, n_folds):
    model = DBSCAN(2, metric="precomputed")
    with pytest.warns(UserWarning, match="NaN.*test points with its training points"):
        found = cross_val_score(model, cdist(X, X), TRUE, scoring=fcm.scorer(metric), cv=n_folds)
    assert np.isnan(found).all()


@pytest.mark.filterwarnings("ignore:Precomputed sparse input was not sorted")
def test_what_an_estimator_s_matrix_cannot_give():
    graph = kneighbors_graph(X, 12, mode="distance")
    by_distance = DBSCAN(2, metric="precomputed")
    assert fcm.scorer("ari")(by_distance, graph, TRUE) == 1
    by_likeness = SpectralClustering(3, affinity="precomputed", random_state=0)
    for metric, model, matrix, words in [
        ("silhouette", by_distance, graph, "neighbour graph"),
        ("inertia", by_distance, cdist(X, X), "takes distances"),
        ("silhouette", by_likeness, np.exp(-cdist(X, X) / 9) - np.eye(60), "takes similarities"),
    ]:
        with pytest.warns(UserWarning, match=words):
            assert np.isnan(fcm.scorer(metric)(model, matrix))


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
    assert list(fcm.evaluate_internal(X, TRUE, metrics="all"))[3:] == ["inertia", "dbcv"]
    assert "inertia" not in fcm.evaluate_internal(X, TRUE)
