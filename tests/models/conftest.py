import numpy as np
import pytest
from sklearn.base import clone

import sklearn_talker as st

MODELS = {
    "gmm": st.GMM(4),
    "vq": st.VQCodebook(4),
    "cosine": st.CosineModel(),
    "ergodic": st.ErgodicHMM(2, 2),
    "ergodic-uniform": st.ErgodicHMM(2, 2, init="uniform"),
    "discrete": st.DiscreteHMM(2),
    "autoregressive": st.AutoregressiveHMM(2, 2),
    "acoustic": st.SubwordHMM(n_units=2, n_states=2, bigram=True),
    "acoustic-prompted": st.SubwordHMM(n_units=2, n_states=2, text_dependent=True),
    "phone-prompted": st.SubwordHMM("phone", n_states=2, text_dependent=True),
}


@pytest.fixture(params=MODELS)
def model(request):
    """Each kind of model, small and unfitted."""
    return clone(MODELS[request.param])


@pytest.fixture
def frames(rng):
    """Shape (6, 40, 3); positive autocorrelations, so that every model takes them."""
    poles = rng.uniform(0.1, 0.7, (6, 40, 2, 1))
    return (rng.uniform(1, 2, poles.shape) * poles ** np.arange(3)).mean(axis=2)
