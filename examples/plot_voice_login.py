"""
Voice login, from prompt to deletion
====================================

A service keeps one trained verifier in a file, and each user's voiceprint in a database
row. A login must be the right voice, saying words that were drawn a moment ago.
"""

# %%
# Train once, on people who will never log in: here three talkers, each at three speeds.
# A fourth is the user, and a fifth is a stranger whom the verifier never hears.
import io
import sqlite3

import matplotlib.pyplot as plt
import numpy as np

from sklearn_talker import TalkerVerifier, Utterance, change_speed, join_utterances
from sklearn_talker.datasets import fetch_fsdd

fsdd = fetch_fsdd()
X, y, train = fsdd.data, fsdd.target, fsdd.role == "enroll"
user, *others, stranger = np.unique(y)[:5].tolist()
phrases, names = join_utterances(X[train], y[train], 4)

known, speeds = np.isin(names, others), [0.85, 1, 1.15]
voices = [u for speed in speeds for u in change_speed(phrases[known], speed)]
labels = [f"{name} at {speed}" for speed in speeds for name in names[known]]
trained = TalkerVerifier(lexicon=fsdd.lexicon, background_talkers=set(labels))
trained.fit(voices, labels).save(file := io.BytesIO())

# %%
# Signing up stores a voiceprint, and no audio.
database = sqlite3.connect(":memory:")
database.execute("CREATE TABLE users (name TEXT PRIMARY KEY, voiceprint BLOB)")

trained.enroll(phrases[names == user], user)
database.execute("INSERT INTO users VALUES (?, ?)", [user, trained.export_talker(user)])
print({column: values[0].item() for column, values in trained.report().items()})

# %%
# A server starts from the file and the database.
file.seek(0)
verifier = TalkerVerifier.load(file)
for (voiceprint,) in database.execute("SELECT voiceprint FROM users"):
    verifier.import_talker(voiceprint)

# %%
# Each login draws a prompt, so this page differs from run to run. In place of a
# microphone, an answer is spliced from digits that were held out.
rng = np.random.default_rng(0)


def say(talker, prompt):
    own = (y == talker) & ~train
    digits = [rng.choice(X[own & (fsdd.transcripts == w)]) for w in prompt.split()]
    return join_utterances(digits, [talker] * len(digits), len(digits))[0][0]


overheard = say(user, verifier.make_prompt(6))
attempts = {
    "The user": lambda prompt: say(user, prompt),
    "A replay": lambda prompt: overheard,
    "A stranger": lambda prompt: say(stranger, prompt),
    "Noise": lambda prompt: Utterance(rng.normal(0, 0.1, 24000), sample_rate=8000),
}
reasons = []
for answer in attempts.values():
    prompts = [verifier.make_prompt(6) for _ in range(20)]
    result = verifier.explain([answer(p) for p in prompts], user, prompts=prompts)
    reasons.append(result["reason"])

# %%
# Log the reason, but tell the caller only yes or no, and limit their tries.
fig, ax = plt.subplots(figsize=(7, 3), layout="constrained")
left = 0
for reason in ["accepted", "wrong words", "other voice", "no speech"]:
    counts = np.sum(np.array(reasons) == reason, axis=1)
    ax.barh(list(attempts), counts, left=left, label=reason)
    left = left + counts
ax.invert_yaxis()
ax.set(xlabel="Logins", xticks=range(0, 21, 5), title="Six FSDD digits a login")
fig.legend(loc="outside lower center", ncols=4)
plt.show()

# %%
# Deleting the account takes the row, and ``forget`` in every running verifier. The file
# was saved before the user came, so it never held them.
database.execute("DELETE FROM users WHERE name = ?", [user])
database.close()
print("Enrolled:", verifier.forget(user).classes_, trained.forget(user).classes_)
