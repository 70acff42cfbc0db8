"""
Quick start
===========

Train a model for each of four talkers, then check claims made by them and by two
strangers whom no model has heard.
"""

# %%
# One sample is one utterance, here a spoken digit, and its label is who spoke.
import matplotlib.pyplot as plt
import numpy as np
from sklearn.pipeline import make_pipeline

from sklearn_talker import (
    GMM,
    MFCC,
    Deltas,
    DETDisplay,
    ScoreDistributionDisplay,
    VerificationClassifier,
    make_eer_scorer,
)
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
X, y = fsdd.data, fsdd.target
strangers = np.unique(y)[-2:]
train = (fsdd.role == "enroll") & ~np.isin(y, strangers)
test = fsdd.role == "test"
print(X[0], y[0])

# %%
# The front end turns audio into frames. The classifier fits one background mixture to
# everyone, and adapts a copy of it to each talker.
pipe = make_pipeline(MFCC(), Deltas(), VerificationClassifier(GMM(64)))
pipe.fit(X[train], y[train])

print(pipe.classes_)
print(pipe.score_samples(X[test][:3]).round(1), "spoken by", y[test][:3])

# %%
# Each test utterance now claims to be each enrolled talker. The equal error rate (EER)
# is the point at which false accepts and false rejects are equally common. Scorers
# return its negative, so that higher is better.
for n in (1, 3):
    scorer = make_eer_scorer(pooled=True, utterances_per_trial=n)
    print(f"EER with {n} digit(s) a trial: {-scorer(pipe, X[test], y[test]):.2%}")

# %%
# The errors lie where the two kinds of score overlap. The DET curve shows how moving
# the threshold trades one kind of error for the other.
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 4.2), layout="constrained")
ScoreDistributionDisplay.from_estimator(pipe, X[test], y[test], ax=left)
left.legend(loc="upper left")
DETDisplay.from_estimator(pipe, X[test], y[test], ax=right, name="GMM")
fig.suptitle("Single FSDD digits: four enrolled talkers and two strangers")
plt.show()
