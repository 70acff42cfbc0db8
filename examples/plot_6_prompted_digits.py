"""
Prompted digits, and the wrong words
====================================

Asking for fresh digits each time makes an old recording of the right person useless,
but only if the words are checked as well as the voice.
"""

# %%
# With a lexicon, :class:`~sklearn_talker.TalkerVerifier` learns phones from the
# transcripts. It needs six talkers to set its thresholds, which is all of FSDD, so the
# impostors below are enrolled talkers who claim to be each other, and not strangers.
import matplotlib.pyplot as plt
import numpy as np

from sklearn_talker import TalkerVerifier, Utterance, join_utterances
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
X, y = fsdd.data, fsdd.target
train = fsdd.role == "enroll"
verifier = TalkerVerifier(lexicon=fsdd.lexicon).fit(X[train], y[train])

# %%
# Join held-out digits at random into four-digit answers. A claim's transcript is the
# prompt that was shown, so a replay is old audio under a new transcript.
rng = np.random.default_rng(0)
rows = rng.permutation(np.flatnonzero(fsdd.role == "test"))[:800]
answers, speakers = join_utterances(X[rows], y[rows], 4)

digits = list(fsdd.lexicon)
replays = [
    Utterance(
        u.data, sample_rate=u.sample_rate, transcript=" ".join(rng.choice(digits, 4))
    )
    for u in answers
]
print(f"Said {answers[0].transcript!r} when asked for {replays[0].transcript!r}")

others = [rng.choice(verifier.classes_[verifier.classes_ != s]) for s in speakers]
attempts = {
    "Right talker,\nright words": (answers, speakers),
    "Right talker,\nwrong words": (replays, speakers),
    "Wrong talker,\nright words": (answers, others),
}

# %%
# ``score_samples`` weighs the voice alone. ``verify`` also checks the prompt.
fig, ax = plt.subplots(figsize=(8, 4.2), layout="constrained")
for place, (name, (audio, claimed)) in enumerate(attempts.items()):
    columns = np.searchsorted(verifier.classes_, claimed)
    scores = verifier.score_samples(audio)[np.arange(len(audio)), columns]
    accepted = verifier.verify(audio, claimed)
    print(*name.split(), f"- accepted {accepted.sum()} of {len(audio)}")

    x = place + rng.uniform(-0.3, 0.3, len(audio))
    yes = ax.scatter(x[accepted], scores[accepted], s=14, color="tab:blue")
    no = ax.scatter(x[~accepted], scores[~accepted], s=14, c="tab:orange", marker="x")
line = ax.axhline(verifier.threshold_, color="black", linestyle="--")
ax.legend([yes, no, line], ["Accepted", "Rejected", "Voice threshold"])
ax.set_xticks(range(len(attempts)), attempts)
ax.set(ylabel="Voice score (log-likelihood ratio)", title="Four FSDD digits a claim")
plt.show()

# %%
# The replays have exactly the voice scores of the honest answers, so only the prompt
# check can stop them. Its price is the honest answers that are rejected above the line.
# It is no defence against someone who splices recordings of the right digits together,
# which is just how the honest answers here were made.
