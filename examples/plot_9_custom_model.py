"""
Your own model, or an outside embedding
=======================================

The classifier, scorers and plots do not care where scores come from. Plug in a model of
your own and an embedding, then fuse them.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import multivariate_normal
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sklearn_talker import (
    MFCC,
    CosineModel,
    DETDisplay,
    LPCCepstrum,
    ScoreFusion,
    VerificationClassifier,
)
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
X, y = fsdd.data, fsdd.target
train, test = fsdd.role == "enroll", fsdd.role == "test"


# %%
# A model needs ``fit(X)``, and a ``score_samples(X)`` that gives one finite number for
# each utterance. After a front end, an utterance's ``data`` is its frames.
class FullGaussian(BaseEstimator):
    """One Gaussian with a full covariance matrix."""

    def fit(self, X, y=None):
        frames = np.vstack([utterance.data for utterance in X])
        self.density_ = multivariate_normal(frames.mean(axis=0), np.cov(frames.T))
        return self

    def score_samples(self, X):
        return np.array([self.density_.logpdf(u.data).mean() for u in X])


custom = make_pipeline(LPCCepstrum(), VerificationClassifier(FullGaussian()))


# %%
# An embedding is one row for each utterance. This one is the mean and spread of the
# frames; :doc:`/guide/embeddings` has better ones. Once there are rows,
# scikit-learn's own transformers apply.
def embed(X):
    return np.array([np.r_[u.data.mean(axis=0), u.data.std(axis=0)] for u in X])


embedding = make_pipeline(
    MFCC(),
    FunctionTransformer(embed),
    LinearDiscriminantAnalysis(),
    VerificationClassifier(CosineModel(), background=None),
)

# %%
# :class:`~sklearn_talker.ScoreFusion` learns a weight for each system from held-out
# trials. All six talkers are enrolled here, and are each other's impostors, which
# favours a discriminant that was trained to separate these very people.
fusion = ScoreFusion([("custom", custom), ("embedding", embedding)])
systems = {"Full Gaussian": custom, "Embedding": embedding, "Fusion": fusion}

fig, ax = plt.subplots(figsize=(5.5, 5.5), layout="constrained")
for name, system in systems.items():
    system.fit(X[train], y[train])
    DETDisplay.from_estimator(system, X[test], y[test], ax=ax, name=name)
ax.set_title("Single FSDD digits")
print("Weights:", fusion.coef_.round(2))
plt.show()
