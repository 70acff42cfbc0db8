"""
Acoustic segmentation
=====================

:class:`~sklearn_talker.SubwordHMM` can find its own units, with no transcripts and no
lexicon. See how they cut up speech, beside phone units learned from the same audio,
and beside the states of an ergodic HMM.
"""

# %%
import matplotlib.pyplot as plt
from sklearn.pipeline import make_pipeline

from sklearn_talker import (
    AlignmentDisplay,
    Deltas,
    ErgodicHMM,
    LPCCepstrum,
    SubwordHMM,
    join_utterances,
)
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
own = fsdd.target == "jackson"
train = fsdd.data[own & (fsdd.role == "enroll")]
held_out = fsdd.data[own & (fsdd.role == "test")]

# %%
# Acoustic units start from a cut of each utterance into its steadiest stretches, which
# are then clustered. Phone units start from the transcript, laid evenly over the
# utterance. Both are refined by aligning and re-estimating in turn. An ergodic HMM has
# no units: any state may follow any other.
models = {
    "Acoustic units, free path": SubwordHMM("acoustic", n_units=16),
    "Phone units, following the transcript": SubwordHMM("phone", text_dependent=True),
    "Ergodic states": ErgodicHMM(n_states=4, n_mixtures=4),
}
pipes = {
    name: make_pipeline(LPCCepstrum(), Deltas(), model).fit(train)
    for name, model in models.items()
}

# %%
# Join two held-out digits, and ask for the best path through them.
(phrase,), _ = join_utterances(held_out[[7, 9]], ["jackson"] * 2, 2)
for name, pipe in pipes.items():
    (alignment,) = pipe[-1].align(pipe[:-1].transform([phrase]))
    print(f"{name}:", *alignment.units)

# %%
# Acoustic units have numbers for names. Nothing ties them to phones, but their
# boundaries also tend to fall where the spectrum changes. Phone boundaries are rough:
# FSDD's silences are trimmed, so the pause unit, ``sil``, learns the edges of words.
fig, axes = plt.subplots(3, figsize=(9, 8), sharex=True, layout="constrained")
for ax, (name, pipe) in zip(axes, pipes.items(), strict=True):
    AlignmentDisplay.from_estimator(pipe, phrase, ax=ax)
    ax.set_title(f'{name}: "{phrase.transcript}"')
    ax.label_outer()
plt.show()

# %%
# A path is one reading of the speech. The state posteriors show how sure it is, and the
# training curve how the model got there.
front_end, hmm = pipes["Ergodic states"][:-1], pipes["Ergodic states"][-1]
(posteriors,) = hmm.state_posteriors(front_end.transform([phrase]))

fig, (left, right) = plt.subplots(
    1, 2, figsize=(9, 3), width_ratios=[2, 1], layout="constrained"
)
left.stackplot(range(len(posteriors)), posteriors.T, labels=range(hmm.n_states))
left.set(xlabel="Frame", ylabel="Probability", xmargin=0, ylim=(0, 1))
left.legend(title="State", loc="upper left", bbox_to_anchor=(1, 1))
right.plot(range(1, hmm.n_iter_ + 1), hmm.log_likelihood_curve_, ".-")
right.set(xlabel="Iteration", ylabel="Log-likelihood per frame")
right.locator_params(axis="x", integer=True)
plt.show()
