"""
Front ends
==========

A front end decides what a model can know about a voice. Compare a few on the same
model, with and without a change of microphone.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.signal import lfilter
from sklearn.pipeline import make_pipeline

from sklearn_talker import (
    MFCC,
    CepstralNormalizer,
    Deltas,
    FrameUnion,
    LPCCepstrum,
    VerificationClassifier,
    eer_scorer,
)
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
X, y = fsdd.data, fsdd.target
train, test = fsdd.role == "enroll", fsdd.role == "test"

front_ends = {
    "LPC cepstra": [LPCCepstrum()],
    "LPC cepstra, deltas": [LPCCepstrum(), Deltas()],
    "Mel cepstra, deltas": [MFCC(), Deltas()],
    "Both, deltas": [FrameUnion([("lpc", LPCCepstrum()), ("mel", MFCC())]), Deltas()],
    "Mel less its mean, deltas": [MFCC(), CepstralNormalizer(), Deltas()],
}

# %%
# FSDD's talkers do not change microphones, so simulate it: a filter gives the test
# speech a strong resonance that the enrollment lacks.
filtered = [u.with_data(lfilter([1], [1, -1.2, 0.7], u.data)) for u in X[test]]

eers = []
for name, steps in front_ends.items():
    pipe = make_pipeline(*steps, VerificationClassifier()).fit(X[train], y[train])
    same, other = (-eer_scorer(pipe, audio, y[test]) for audio in (X[test], filtered))
    eers.append([same, other])
    print(f"{name:26} as recorded {same:6.2%}   filtered {other:6.2%}")

# %%
# A fixed filter adds a constant to the cepstra, which subtracting each utterance's
# mean removes. The mean of one short word also holds much of the voice, so that
# protection has a price when the microphone stays the same.
fig, ax = plt.subplots(figsize=(8, 4), layout="constrained")
rows, percents = np.arange(len(front_ends)), 100 * np.array(eers)
for column, label in enumerate(["As recorded", "Simulated other microphone"]):
    bars = ax.barh(rows + 0.4 * column, percents[:, column], 0.38, label=label)
    ax.bar_label(bars, fmt="%.1f", padding=3)
ax.set_yticks(rows + 0.2, front_ends)
ax.invert_yaxis()
ax.margins(x=0.1)
ax.set(xlabel="Equal error rate (%)", title="Single FSDD digits")
fig.legend(loc="outside lower center", ncols=2)
plt.show()
