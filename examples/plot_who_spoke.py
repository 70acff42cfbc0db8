"""
Grouping clips, and finding a talker
====================================

Sort a heap of unlabelled clips by voice, then find where one person speaks in a long
recording.
"""

# %%
# Three talkers enroll, with slower and faster copies of them as the background. The
# other three are strangers, whom the verifier never hears in training.
import matplotlib.pyplot as plt
import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from sklearn_talker import (
    TalkerVerifier,
    Utterance,
    change_speed,
    cut_utterances,
    join_utterances,
)
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
X, y = fsdd.data, fsdd.target
talkers, strangers = np.split(np.unique(y), 2)
train = (fsdd.role == "enroll") & np.isin(y, talkers)
own, names = join_utterances(X[train], y[train], 4)
copies = [*change_speed(own, 0.85), *change_speed(own, 1.15)]
aliases = [f"{pace} {name}" for pace in ("slow", "fast") for name in names]

verifier = TalkerVerifier(background_talkers=set(aliases))
verifier.fit([*own, *copies], [*names, *aliases])

rng = np.random.default_rng(0)
rows = rng.permutation(np.flatnonzero(fsdd.role == "test"))[:720]
clips, speakers = join_utterances(X[rows], y[rows], 8)

# %%
# ``transform`` gives each clip a row of unit length, which any of scikit-learn's
# clusterers takes. Group the strangers' clips:
heap = np.isin(speakers, strangers)
vectors = verifier.transform(clips[heap])
clustering = AgglomerativeClustering(3, metric="cosine", linkage="average")
groups = clustering.fit_predict(vectors)
print(f"Agreement with the truth: {adjusted_rand_score(speakers[heap], groups):.2f}")

fig, axes = plt.subplots(1, 2, figsize=(8, 3.6), layout="constrained")
orders = {"As they came": slice(None), "Sorted by group": groups.argsort()}
for ax, (title, order) in zip(axes, orders.items(), strict=True):
    image = ax.imshow(vectors[order] @ vectors[order].T, vmin=0, vmax=0.5)
    ax.set(title=title, xlabel="Clip", ylabel="Clip")
fig.colorbar(image, ax=axes, label="Cosine", extend="both")
plt.show()

# %%
# Now let all six take turns of two clips each. Cut the recording into pieces, which
# know their start times, and let each claim to be the wanted talker.
turns, takers = join_utterances(clips, speakers, 2)
turns, takers = turns[:20], takers[:20]
meeting = Utterance(np.concatenate([turn.data for turn in turns]), sample_rate=8000)

wanted = talkers[0]
pieces, _ = cut_utterances([meeting], [wanted], seconds=3)
result = verifier.explain(pieces, wanted)
starts, found = np.array([piece.start for piece in pieces]), result["accepted"]
print(f"{wanted} speaks in the pieces at", starts[found], "s")

edges = np.cumsum([0, *(len(turn.data) / 8000 for turn in turns)])
fig, ax = plt.subplots(figsize=(8, 3.6), layout="constrained")
for row in np.flatnonzero(takers == wanted):
    span = ax.axvspan(edges[row], edges[row + 1], color="0.88")
middles, scores = starts + 1.5, result["score"]
(yes,) = ax.plot(middles[found], scores[found], "o")
(no,) = ax.plot(middles[~found], scores[~found], "x")
line = ax.axhline(verifier.threshold_, color="black", linestyle="--")
ax.set(xlabel="Time (s)", ylabel="Log-likelihood ratio", xmargin=0)
legend = [f"{wanted} speaks", "Accepted", "Rejected", "Threshold"]
fig.legend([span, yes, no, line], legend, loc="outside lower center", ncols=4)
plt.show()

# %%
# A piece that straddles two turns may go either way. The false-accept rate is for each
# piece, so lower it for hours of audio.
