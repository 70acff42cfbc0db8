"""
Tuning the verifier's recipe
============================

:func:`~sklearn_talker.make_recipe` returns the scorer that
:class:`~sklearn_talker.TalkerVerifier` trains. It is a pipeline of public estimators,
so ``GridSearchCV`` can tune any part of it.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from sklearn_talker import TalkerSplit, TalkerVerifier, make_eer_scorer, make_recipe
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
X, y = fsdd.data[fsdd.role == "enroll"], fsdd.target[fsdd.role == "enroll"]

recipe = make_recipe()
print(recipe.get_params()["scorer__estimator__estimator__mel"])

# %%
# Names follow the nesting: the augmentation is ``scorer``, whose ``estimator`` is the
# bandwidth switch, whose ``estimator`` fuses three views such as the one above. The
# search tries them alone and together, with and without speed-changed copies.
views = {
    "Mel": [1, 0, 0],
    "LPC": [0, 1, 0],
    "Harmonics": [0, 0, 1],
    "All three": [1, 1, 1],
}
speeds = {"No speed changes": (), "Speeds 0.9 and 1.1": (0.9, 1.1)}
grid = {
    "scorer__estimator__estimator__weights": list(views.values()),
    "scorer__speeds": list(speeds.values()),
}

# %%
# The splitter keeps some talkers out of each fold's training, as strangers. A verifier
# has one threshold for everyone, so the measure is the pooled equal error rate.
search = GridSearchCV(
    recipe, grid, scoring=make_eer_scorer(pooled=True), cv=TalkerSplit(2), refit=False
).fit(X, y)
print(search.best_params_)

eers = -100 * search.cv_results_["mean_test_score"].reshape(len(views), len(speeds))
fig, ax = plt.subplots(figsize=(7, 4), layout="constrained")
rows = np.arange(len(views))
for column, label in enumerate(speeds):
    bars = ax.barh(rows + 0.4 * column, eers[:, column], 0.38, label=label)
    ax.bar_label(bars, fmt="%.1f", padding=3)
ax.set_yticks(rows + 0.2, views)
ax.invert_yaxis()
ax.margins(x=0.1)
ax.set(xlabel="Cross-validated equal error rate (%)", title="Single FSDD digits")
fig.legend(loc="outside lower center", ncols=2)
plt.show()

# %%
# The winner goes into a verifier, whose ``fit`` measures its threshold. Six talkers are
# far too few to overrule the defaults: tune on dozens, recorded on several days, and
# then count the false accepts on other people.
verifier = TalkerVerifier(estimator=clone(recipe).set_params(**search.best_params_))
