"""
Prompted digits, and the wrong words
====================================

Asking for fresh digits each time makes an old recording of the right person useless,
but only if the words are checked as well as the voice.
"""

# %%
# With a lexicon, :class:`~sklearn_talker.TalkerVerifier` learns the words from the
# transcripts. Three talkers enroll, and slower and faster copies of them are the
# background. The other three are strangers, whom the verifier never hears.
import matplotlib.pyplot as plt
import numpy as np

from sklearn_talker import TalkerVerifier, change_speed, join_utterances
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
X, y = fsdd.data, fsdd.target
talkers = np.unique(y)[:3]
train = (fsdd.role == "enroll") & np.isin(y, talkers)
own, names = join_utterances(X[train], y[train], 4)
copies = [*change_speed(own, 0.85), *change_speed(own, 1.15)]
aliases = [f"{pace} {name}" for pace in ("slow", "fast") for name in names]

verifier = TalkerVerifier(lexicon=fsdd.lexicon, background_talkers=set(aliases))
verifier.fit([*own, *copies], [*names, *aliases])

# %%
# Join held-out digits at random into four-digit answers. A replay is such an answer,
# given to another prompt.
rng = np.random.default_rng(0)
rows = rng.permutation(np.flatnonzero(fsdd.role == "test"))[:800]
answers, speakers = join_utterances(X[rows], y[rows], 4)
said = np.array([answer.transcript for answer in answers])
known = np.isin(speakers, talkers)
others = [" ".join(rng.choice(list(fsdd.lexicon), 4)) for _ in range(known.sum())]
victims = rng.choice(talkers, (~known).sum())

attempts = {
    "Right talker,\nright words": (answers[known], speakers[known], said[known]),
    "Right talker,\nwrong words": (answers[known], speakers[known], others),
    "Stranger,\nright words": (answers[~known], victims, said[~known]),
}

# %%
# The score weighs the voice alone, but the decision also checks the prompt.
fig, ax = plt.subplots(figsize=(8, 4.2), layout="constrained")
for place, (name, (audio, claimed, prompts)) in enumerate(attempts.items()):
    result = verifier.explain(audio, claimed, prompts=prompts)
    scores, accepted = result["score"], result["accepted"]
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
