"""
Generations of methods
======================

From the codebooks of the 1980s to a pretrained network, every method takes the same
``fit`` and ``score_samples``, so one loop compares them.
"""

# %%
# Four talkers enroll, and the other two are strangers whom nothing has heard. I-vectors
# and PLDA need more voices than that, so every method also gets speed-changed copies of
# the four as background talkers.
import os

import matplotlib.pyplot as plt
import numpy as np
from sklearn.pipeline import make_pipeline

from sklearn_talker import (
    GMM,
    MFCC,
    CosineClassifier,
    Deltas,
    DETDisplay,
    IVector,
    NeuralEmbedding,
    PLDAClassifier,
    SubwordHMM,
    SupervectorClassifier,
    VerificationClassifier,
    VQCodebook,
    change_speed,
)
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
train = (fsdd.role == "enroll") & np.isin(fsdd.target, np.unique(fsdd.target)[:4])
own, talkers = fsdd.data[train], fsdd.target[train]
speeds = [0.85, 0.92, 1.08, 1.15]
X = np.concatenate([own, *(change_speed(own, speed) for speed in speeds)])
y = np.concatenate([talkers, *(np.char.add(talkers, f" at {s}") for s in speeds)])
copies = {"background_talkers": np.setdiff1d(y, talkers)}

test = np.flatnonzero(fsdd.role == "test")[::3]

# %%
# The first two give raw scores, as in their day. The rest of the trained methods start
# from a universal background model (UBM).
scorers = {
    "VQ": [VerificationClassifier(VQCodebook(64), background=None, **copies)],
    "Sub-word HMM": [VerificationClassifier(SubwordHMM(), background=None, **copies)],
    "GMM-UBM": [VerificationClassifier(GMM(64), **copies)],
    "Supervectors, NAP": [SupervectorClassifier(**copies)],
    "I-vectors, PLDA": [IVector(50, n_mixtures=32), PLDAClassifier(**copies)],
}
systems = {
    name: make_pipeline(MFCC(), Deltas(), *steps).fit(X, y)
    for name, steps in scorers.items()
}

# %%
# To add a network, set ``SKLEARN_TALKER_MODEL`` to the path of its ONNX file. It needs
# the ``neural`` extra, and no background talkers.
if model := os.environ.get("SKLEARN_TALKER_MODEL"):
    network = make_pipeline(NeuralEmbedding(model), CosineClassifier())
    systems["Network, cosine"] = network.fit(own, talkers)

fig, ax = plt.subplots(figsize=(6.5, 6.5), layout="constrained")
for name, system in systems.items():
    DETDisplay.from_estimator(
        system, fsdd.data[test], fsdd.target[test], ax=ax, name=name
    )
ax.set_title("Single FSDD digits: four enrolled talkers and two strangers")
plt.show()

# %%
# The newest does not win here. Each talker keeps one microphone and repeats ten words,
# which suits GMM-UBM. The later methods were made for free speech, changing
# channels and far more training, and a network wants more than half a second of 8 kHz
# audio. :doc:`/accuracy` compares them on such speech too.
