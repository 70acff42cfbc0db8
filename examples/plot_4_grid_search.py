"""
A grid search over states and mixtures
======================================

How much detail should a sub-word unit have? Let ``GridSearchCV`` choose on the
enrollment speech, then test the winner once on speech that the search never saw.
"""

# %%
# These front ends learn nothing from the talkers, so the features can be computed once
# rather than for every candidate and fold.
import matplotlib.pyplot as plt
import numpy as np
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sklearn_talker import (
    Deltas,
    LPCCepstrum,
    SubwordHMM,
    TalkerSplit,
    VerificationClassifier,
    eer_scorer,
)
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
frames, y = make_pipeline(LPCCepstrum(), Deltas()).fit_transform(fsdd.data), fsdd.target
train, test = fsdd.role == "enroll", fsdd.role == "test"

# %%
# :class:`~sklearn_talker.TalkerSplit` keeps some talkers out of each fold's training,
# to act as impostors. ``background=None`` gives raw likelihoods, as in Rosenberg et al.
states, mixtures = [1, 2, 3], [1, 2, 3, 4]
search = GridSearchCV(
    VerificationClassifier(SubwordHMM(n_units=16), background=None),
    {"estimator__n_states": states, "estimator__n_mixtures": mixtures},
    scoring=eer_scorer,
    cv=TalkerSplit(3),
).fit(frames[train], y[train])

print(search.best_params_)
print(f"Cross-validated EER: {-search.best_score_:.2%}")
print(f"Test EER: {-search.score(frames[test], y[test]):.2%}")

# %%
# Each cell rests on a few hundred true claims, so read the trend rather than the
# differences between neighbours.
eers = np.empty((len(states), len(mixtures)))
results = search.cv_results_
for params, score in zip(results["params"], results["mean_test_score"], strict=True):
    row = states.index(params["estimator__n_states"])
    eers[row, mixtures.index(params["estimator__n_mixtures"])] = -100 * score

fig, ax = plt.subplots(figsize=(6.5, 4.2), layout="constrained")
image = ax.imshow(eers, cmap="Blues", origin="lower")
for (row, column), eer in np.ndenumerate(eers):
    color = "white" if image.norm(eer) > 0.6 else "black"
    ax.text(column, row, f"{eer:.1f}", ha="center", va="center", color=color)
ax.set_xticks(range(len(mixtures)), mixtures)
ax.set_yticks(range(len(states)), states)
ax.set(xlabel="Gaussians a state", ylabel="States a unit", title="Single FSDD digits")
fig.colorbar(image, label="Cross-validated equal error rate (%)")
plt.show()
