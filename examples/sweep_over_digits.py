"""Sweep k-means over handwritten digits, and draw the best run. Needs scikit-learn and Matplotlib.

The data, which scikit-learn ships, is the UCI "Optical Recognition of Handwritten Digits" set of
E. Alpaydin and C. Kaynak.
"""

from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

import fastcluster_metrics as fcm
from fastcluster_metrics import plot

images, digits = load_digits(return_X_y=True)
runs = {f"k={k}": KMeans(k, n_init=3, random_state=0).fit_predict(images) for k in range(6, 17, 2)}
board = fcm.evaluate_many(digits, runs)
print(board, end="\n\n")

table = fcm.contingency(digits, runs[board.best("ari")])
print(fcm.per_cluster(table))
plot.contingency(table).figure.savefig("heat_map.png", dpi=80)
