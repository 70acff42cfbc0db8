"""Numeric kernels: plain arrays in and out, no estimators and no input checks."""

from ._autoregressive import mixture_emissions
from ._dilated import CHANNELS, dilated_layers
from ._forward_backward import forward_backward
from ._framing import Framing
from ._gaussian import Gaussians, likeliest_gaussians, log_emissions, soft_moments
from ._harmonics import band_changes, compare_partials, harmonics
from ._lbg import distortions, hard_moments, lbg, lbg_by_state, nearest
from ._lpc import all_pole_models, predictive_frames
from ._minkowski import sixth_powers
from ._polyphase import PHASES, Polyphase, polyphase
from ._posteriors import SYSTEMS, solve_posteriors
from ._products import add_multiples, inner_products
from ._segmentation import segment
from ._signal import (
    apply_gains,
    average,
    block_variances,
    magnitude,
    slopes,
    steady_ends,
    windowed_blocks,
)
from ._spectra import Fourier, filter_bank_cepstra
from ._statistics import damped_shifts, offset_sums
from ._tiles import center
from ._viterbi import Network, Transitions, viterbi

__all__ = [
    "CHANNELS",
    "PHASES",
    "SYSTEMS",
    "Fourier",
    "Framing",
    "Gaussians",
    "Network",
    "Polyphase",
    "Transitions",
    "add_multiples",
    "all_pole_models",
    "apply_gains",
    "average",
    "band_changes",
    "block_variances",
    "center",
    "compare_partials",
    "damped_shifts",
    "dilated_layers",
    "distortions",
    "filter_bank_cepstra",
    "forward_backward",
    "hard_moments",
    "harmonics",
    "inner_products",
    "lbg",
    "lbg_by_state",
    "likeliest_gaussians",
    "log_emissions",
    "magnitude",
    "mixture_emissions",
    "nearest",
    "offset_sums",
    "polyphase",
    "predictive_frames",
    "segment",
    "sixth_powers",
    "slopes",
    "soft_moments",
    "solve_posteriors",
    "steady_ends",
    "viterbi",
    "windowed_blocks",
]
