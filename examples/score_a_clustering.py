"""Score a noisy clustering of a million items against its truth."""

import numpy as np

import fastcluster_metrics as fcm

rng = np.random.default_rng(0)
true = rng.integers(0, 1000, 1_000_000)
pred = np.where(rng.random(len(true)) < 0.2, rng.integers(0, 1000, len(true)), true)
print(fcm.evaluate(true, pred))

print("\nWith a tenth of the items marked as noise, each scored as a cluster of its own:")
pred[rng.random(len(true)) < 0.1] = -1
print(fcm.evaluate(true, pred, noise_pred=-1, unassigned="singletons"))
