"""
Enroll, verify, save and load
=============================

A :class:`~sklearn_talker.TalkerVerifier` is trained once and saved. People enroll with
``fit`` or later, and strangers stay out.
"""

# %%
# Three talkers enroll with ``fit``. Speed-changed copies of them are the background.
import tempfile
from collections import Counter
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from sklearn_talker import TalkerVerifier, Utterance, change_speed, join_utterances
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
X, y = fsdd.data, fsdd.target
talkers, train = np.unique(y).tolist(), fsdd.role == "enroll"
phrases, names = join_utterances(X[train], y[train], 4)

first = np.isin(names, talkers[:3])
speeds = [0.85, 1.15]
copies = [u for speed in speeds for u in change_speed(phrases[first], speed)]
aliases = [f"{name} at {speed}" for speed in speeds for name in names[first]]

verifier = TalkerVerifier(background_talkers=set(aliases), unknown_label="unknown")
verifier.fit([*phrases[first], *copies], [*names[first], *aliases])

# %%
# The file holds plain arrays and JSON, with no pickle and no audio.
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "voices.talker")
    verifier.save(path)
    verifier = TalkerVerifier.load(path)
print("Enrolled:", verifier.classes_)

# %%
# A fourth person enrolls later, with no need for the training audio. The last two
# talkers remain strangers, whom the verifier has never heard. A lone newcomer with
# narrow-band speech gets the strictest threshold, so the claims last five seconds.
claimed = talkers[3]
verifier.enroll(phrases[names == claimed], claimed)
print("Enrolled:", verifier.classes_)

rows = np.random.default_rng(0).permutation(np.flatnonzero(~train))[:1500]
claims, speakers = join_utterances(X[rows], y[rows], 12)

# %%
# Everyone claims to be the newcomer. ``identify`` needs no claim, and is stricter,
# since a stranger has a chance at every enrolled name.
accepted, found = verifier.verify(claims, claimed), verifier.identify(claims)
for talker in talkers:
    own = speakers == talker
    print(
        f"{talker:9} accepted as {claimed}: {accepted[own].sum():2} of {own.sum()};"
        f" identified as {dict(Counter(found[own]))}"
    )

# %%
# What is not speech is refused, whatever its score.
hum = Utterance(np.sin(2 * np.pi * 120 / 8000 * np.arange(16000)), sample_rate=8000)
print("Hum accepted:", verifier.verify([hum], claimed))

# %%
# The threshold was set before any of these claims was heard.
scores = verifier.score_samples(claims)[:, verifier.classes_.searchsorted(claimed)]
x = np.searchsorted(talkers, speakers)
x = x + np.random.default_rng(0).uniform(-0.2, 0.2, len(x))

fig, ax = plt.subplots(figsize=(8, 4.2), layout="constrained")
ax.plot(x[accepted], scores[accepted], "o", markersize=4, label="Accepted")
ax.plot(x[~accepted], scores[~accepted], "x", markersize=4, label="Rejected")
ax.axhline(verifier.threshold_, color="black", linestyle="--", label="Threshold")
ax.set_xticks(range(len(talkers)), talkers)
ax.set(xlabel="Who spoke", ylabel="Log-likelihood ratio")
ax.set_title(f"Claims to be {claimed}, of twelve FSDD digits each")
ax.legend()
plt.show()
