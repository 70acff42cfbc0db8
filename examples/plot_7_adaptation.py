"""
Adaptation
==========

Nobody wants a long enrollment. Two kinds of adaptation make a short one go further:
starting from a model of other people, and updating it as the talker keeps speaking.
"""

# %%
# Three talkers train a background model. The other three are enrolled, and are each
# other's impostors.
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from sklearn_talker import GMM, MFCC, Deltas, VerificationClassifier, eer_scorer
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
frames, y = make_pipeline(MFCC(), Deltas()).fit_transform(fsdd.data), fsdd.target
others, talkers = np.split(np.unique(y), 2)
background = FrozenEstimator(GMM(32).fit(frames[np.isin(y, others)]))

test = np.isin(y, talkers) & (fsdd.role == "test")
# One row for each talker, listing their enrollment digits in the order spoken.
spoken = np.array([np.flatnonzero((y == t) & (fsdd.role == "enroll")) for t in talkers])

# %%
# With a ``relevance``, a talker's model is the background moved towards their speech
# (MAP adaptation), and ``partial_fit`` takes in new digits without the old audio. With
# None it is trained from scratch: compare updating such a model with fitting it anew.
adapted = VerificationClassifier(GMM(32), background=background, relevance=4)
updated = clone(adapted).set_params(relevance=None)
refitted = clone(updated)
systems = {
    "From scratch, then partial_fit": updated,
    "From scratch on all the audio so far": refitted,
    "MAP-adapted, then partial_fit": adapted,
}

counts, eers = [3, 5, 10, 20, 40, 80], []
for start, stop in pairwise([0, *counts]):
    new, so_far = spoken[:, start:stop].ravel(), spoken[:, :stop].ravel()
    adapted.partial_fit(frames[new], y[new])
    updated.partial_fit(frames[new], y[new])
    refitted.fit(frames[so_far], y[so_far])
    eers.append([-eer_scorer(s, frames[test], y[test]) for s in systems.values()])

fig, ax = plt.subplots(figsize=(7, 4.2), layout="constrained")
ax.plot(counts, 100 * np.array(eers), "o-", label=list(systems))
ax.set_xscale("log")
ax.set_xticks(counts, counts)
ax.minorticks_off()
ax.set(xlabel="Digits heard from each talker", ylabel="Equal error rate (%)")
ax.set(ylim=(0, None), title="Single FSDD digits, three talkers")
ax.grid(alpha=0.3)
ax.legend()
plt.show()

# %%
# The first few digits leave most sounds unheard. An adapted model falls back on the
# background for those, where a model trained from scratch has nothing. Nor does
# ``partial_fit`` repair such a poor start, since it cannot revisit the old frames.
#
# These updates are supervised: the labels are true. An application that updates on
# every accepted claim also learns from each impostor whom it lets in.
