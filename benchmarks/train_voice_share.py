"""Train the small network that tells a voice from the sounds behind it.

It takes a quarter of an hour of one core, and needs the ``benchmark`` extra.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from protocols.away import held_out
from voice_share.mixtures import N_FILTERS, Mixer

from sklearn_talker.datasets import load_corpus, make_talkers

REACHES = 1, 2, 4, 8, 1
FRAMES_A_STEP = 2000
KEPT = [0, 2, 3]  # of the outputs


class Network(torch.nn.Module):
    """Each layer sees a frame, those a reach before and after, and the mean of all."""

    def __init__(self):
        super().__init__()
        widths = [(3 * N_FILTERS, N_FILTERS), (N_FILTERS, N_FILTERS)]
        self.near, self.far = (
            torch.nn.ModuleList(torch.nn.Linear(*width) for _ in REACHES)
            for width in widths
        )
        self.head = torch.nn.Linear(N_FILTERS, 4)

    def forward(self, h):
        """Return the log odds of each frame's shares."""
        for near, far, reach in zip(self.near, self.far, REACHES, strict=True):
            before = torch.cat([h[:, :1].expand(-1, reach, -1), h[:, :-reach]], 1)
            after = torch.cat([h[:, reach:], h[:, -1:].expand(-1, reach, -1)], 1)
            taps = torch.cat([before, h, after], 2)
            h = h + torch.relu(near(taps) + far(h.mean(1, keepdim=True)))
        return self.head(h)

    def arrays(self):
        """Return the weights as the package reads them."""
        pairs = list(zip(self.near, self.far, strict=True))
        tensors = {
            "taps": torch.stack(
                [torch.cat([a.weight.T, b.weight.T]) for a, b in pairs]
            ),
            "biases": torch.stack([a.bias + b.bias for a, b in pairs]),
            "head": self.head.weight[KEPT],
            "offsets": self.head.bias[KEPT],
        }
        # Rounded, they compress to half the size.
        arrays = {
            name: t.detach().half().float().numpy() for name, t in tensors.items()
        }
        return arrays | {"reaches": np.array(REACHES)}


def train(mixer, n_steps):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    network = Network()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    losses = []
    for done in np.linspace(0, 1, n_steps, endpoint=False):
        optimizer.param_groups[0]["lr"] = 5e-3 * min(0.02 + 30 * done, 1 - done)
        n_frames = int(np.exp(mixer.rng.uniform(np.log(20), np.log(420))))
        batch = [
            mixer.example(n_frames) for _ in range(max(FRAMES_A_STEP // n_frames, 12))
        ]
        inputs, shares = (
            torch.tensor(np.float32(part)) for part in zip(*batch, strict=True)
        )
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            network(inputs), shares
        )
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        losses.append(loss.item())
        if len(losses) % 2000 == 0:
            print(f"Step {len(losses)}: loss {np.mean(losses[-2000:]):.4f}", flush=True)
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder that holds pool")
    parser.add_argument("output", type=Path, help="the .npz file to write")
    parser.add_argument("--steps", type=int, default=50_000)
    options = parser.parse_args()
    pool = load_corpus(options.corpora / "pool")
    tested = [c.target for corpora in held_out(pool, 48) for c in corpora.values()]
    X = pool.data[~np.isin(pool.target, np.concatenate(tested))]
    # The manual's examples speak with synthetic voices.
    synthetic = make_talkers(50, 2, n_words=3, sample_rate=16_000, random_state=99).data
    mixer = Mixer([*X, *synthetic], 6000, np.random.default_rng(0))
    np.savez_compressed(options.output, **train(mixer, options.steps).arrays())
