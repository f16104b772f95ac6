"""Write a small suite from scikit-learn's bundled datasets into suite/, and rank its methods."""

from pathlib import Path

import numpy as np
from sklearn import cluster, datasets, mixture
from sklearn.preprocessing import scale

import fastcluster_metrics as fcm

digits, numbers = datasets.load_digits(return_X_y=True)
problems = {
    "iris": datasets.load_iris(return_X_y=True),
    "wine": datasets.load_wine(return_X_y=True),
    "cancer": datasets.load_breast_cancer(return_X_y=True),
    "moons": datasets.make_moons(300, noise=0.05, random_state=0),
    "circles": datasets.make_circles(300, noise=0.05, factor=0.4, random_state=0),
    "blobs": datasets.make_blobs(300, cluster_std=[1, 2.5, 0.5], random_state=170),
}
for chosen in "017", "358", "469":
    is_chosen = np.isin(numbers, list(map(int, chosen)))
    problems[f"digits_{chosen}"] = digits[is_chosen], numbers[is_chosen]
methods = {
    "k-means": lambda k: cluster.KMeans(k, n_init=3, random_state=0),
    "mixture": lambda k: mixture.GaussianMixture(k, random_state=0),
    "ward": lambda k: cluster.AgglomerativeClustering(k),
    "single": lambda k: cluster.AgglomerativeClustering(k, linkage="single"),
}


def save(path, labels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, labels, "%d")


for dataset, (points, truth) in problems.items():
    save(f"suite/truths/{dataset}.txt", truth)
    for method, make in methods.items():
        labels = make(len(set(truth))).fit_predict(scale(points))
        save(f"suite/results/{method}/{dataset}.txt", labels)

board = fcm.evaluate_suite("suite/truths/{dataset}.txt", "suite/results/{method}/{dataset}.txt")
print(fcm.rank(board, "ari"))
