"""Numeric kernels: plain arrays in and out, no estimators and no input checks."""

from ._autoregressive import mixture_emissions
from ._forward_backward import forward_backward
from ._gaussian import Gaussians, likeliest_gaussians, log_emissions, soft_moments
from ._lbg import distortions, hard_moments, lbg, lbg_by_state, nearest
from ._lpc import autocorrelate, cepstra, levinson
from ._products import discount, inner_products
from ._segmentation import segment
from ._signal import block_variances, cut_frames, filter_bank_cepstra, slopes
from ._tiles import center
from ._viterbi import Network, Transitions, viterbi

__all__ = [
    "Gaussians",
    "Network",
    "Transitions",
    "autocorrelate",
    "block_variances",
    "center",
    "cepstra",
    "cut_frames",
    "discount",
    "distortions",
    "filter_bank_cepstra",
    "forward_backward",
    "hard_moments",
    "inner_products",
    "lbg",
    "lbg_by_state",
    "levinson",
    "likeliest_gaussians",
    "log_emissions",
    "mixture_emissions",
    "nearest",
    "segment",
    "slopes",
    "soft_moments",
    "viterbi",
]
