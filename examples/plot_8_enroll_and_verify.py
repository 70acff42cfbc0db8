"""
Enroll, verify, save and load
=============================

The life of a :class:`~sklearn_talker.TalkerVerifier` in an application: it is trained
once and saved, and people enroll later.
"""

# %%
# A threshold takes six training talkers, and FSDD has no more than that. So the people
# who enroll below, and their impostors, are voices that the verifier was trained on,
# though in other recordings. That makes this a tour of the methods and not a measure of
# accuracy. An application would train on other people: see :doc:`/guide/verifier`.
import tempfile
from collections import Counter
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from sklearn_talker import TalkerVerifier, Utterance, join_utterances
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
X, y = fsdd.data, fsdd.target
talkers, train = np.unique(y).tolist(), fsdd.role == "enroll"

verifier = TalkerVerifier(background_talkers=talkers, unknown_label="unknown")
verifier.fit(X[train], y[train])

# %%
# The file holds plain arrays and JSON, with no pickle and no audio.
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "voices.talker")
    verifier.save(path)
    verifier = TalkerVerifier.load(path)
print("Enrolled:", verifier.classes_)

# %%
# Two people enroll with 40 new digits each. Later digits, three at a time, are claims.
later = np.array([np.flatnonzero((y == t) & ~train) for t in talkers])
for talker, rows in zip(talkers[:2], later, strict=False):
    verifier.enroll(X[rows[:40]], talker)
print("Enrolled:", verifier.classes_)

rows = later[:, 40:130].ravel()
claims, speakers = join_utterances(X[rows], y[rows], 3)

# %%
# Everyone claims to be the first of them. ``identify`` needs no claim, and is
# stricter, since a stranger has a chance at every enrolled name.
claimed = talkers[0]
accepted, names = verifier.verify(claims, claimed), verifier.identify(claims)
for talker in talkers:
    own = speakers == talker
    print(
        f"{talker:9} accepted as {claimed}: {accepted[own].sum():2} of {own.sum()};"
        f" identified as {dict(Counter(names[own]))}"
    )

# %%
# What is not speech is refused, whatever its score.
hum = Utterance(np.sin(2 * np.pi * 120 / 8000 * np.arange(16000)), sample_rate=8000)
print("Hum accepted:", verifier.verify([hum], claimed))

# %%
# The threshold was set during ``fit``, before any of these claims was heard.
scores = verifier.score_samples(claims)[:, 0]
x = np.searchsorted(talkers, speakers)
x = x + np.random.default_rng(0).uniform(-0.2, 0.2, len(x))

fig, ax = plt.subplots(figsize=(8, 4.2), layout="constrained")
ax.plot(x[accepted], scores[accepted], "o", markersize=4, label="Accepted")
ax.plot(x[~accepted], scores[~accepted], "x", markersize=4, label="Rejected")
ax.axhline(verifier.threshold_, color="black", linestyle="--", label="Threshold")
ax.set_xticks(range(len(talkers)), talkers)
ax.set(xlabel="Who spoke", ylabel="Log-likelihood ratio")
ax.set_title(f"Claims to be {claimed}, of three FSDD digits each")
ax.legend()
plt.show()
