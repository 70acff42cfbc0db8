"""
VQ against GMM against the HMMs
===============================

Every model has ``fit`` and ``score_samples``, so any of them fits into the same
experiment. None is told the words here.
"""

# %%
# Five of the models get 64 vectors a talker. The discrete HMM needs a codebook
# that all talkers share, and the autoregressive HMM needs autocorrelations.
import matplotlib.pyplot as plt
from sklearn.pipeline import make_pipeline

from sklearn_talker import (
    GMM,
    Autocorrelation,
    AutoregressiveHMM,
    Deltas,
    DiscreteHMM,
    ErgodicHMM,
    FuzzyQuantizer,
    LPCCepstrum,
    SubwordHMM,
    TrialLengthDisplay,
    VerificationClassifier,
    VQCodebook,
)
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
X, y = fsdd.data, fsdd.target
train, test = fsdd.role == "enroll", fsdd.role == "test"

cepstra = [LPCCepstrum(), Deltas()]
systems = {
    "VQ": (cepstra, VQCodebook(64)),
    "GMM": (cepstra, GMM(64)),
    "Ergodic HMM": (cepstra, ErgodicHMM(4, 16)),
    "Sub-word HMM": (cepstra, SubwordHMM(n_units=16, n_states=2, n_mixtures=2)),
    "Autoregressive HMM": ([Autocorrelation()], AutoregressiveHMM(8, 8)),
    "Discrete HMM": ([*cepstra, FuzzyQuantizer(256)], DiscreteHMM(4)),
}

# %%
# Score each one raw, as the papers do, and then against a background model. A longer
# trial takes the mean score of several digits.
backgrounds = {"Raw scores": None, "Against a background": "pooled"}
fig, axes = plt.subplots(1, 2, figsize=(9, 4.2), sharey=True, layout="constrained")
for ax, (title, background) in zip(axes, backgrounds.items(), strict=True):
    print(f"{title}: EER on one digit")
    for name, (steps, model) in systems.items():
        classifier = VerificationClassifier(model, background=background)
        pipe = make_pipeline(*steps, classifier).fit(X[train], y[train])
        display = TrialLengthDisplay.from_estimator(
            pipe, X[test], y[test], utterances_per_trial=range(1, 6), ax=ax, name=name
        )
        print(f"    {name:20}{display.eers[0]:7.2%}")
    ax.set(title=title, xlabel="FSDD digits a trial")
    ax.label_outer()
axes[0].get_legend().remove()
plt.show()

# %%
# The background and the length of a trial matter more than the choice among the VQ and
# Gaussian models. Every impostor here helped to train the background, so strangers
# would be harder to refuse. :doc:`/papers` has the full comparison.
