import numpy as np
import pytest
from numpy.testing import assert_allclose

from sklearn_talker import FilterBank

kaldi = pytest.importorskip("kaldi_native_fbank")


def kaldi_features(samples, rate, window="povey", n_filters=80, band=(20, 0)):
    options = kaldi.FbankOptions()
    frames, filters = options.frame_opts, options.mel_opts
    frames.dither, frames.samp_freq, frames.window_type = 0, rate, window
    filters.num_bins, (filters.low_freq, filters.high_freq) = n_filters, band
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(rate, samples.tolist())
    bank.input_finished()
    return np.array([bank.get_frame(t) for t in range(bank.num_frames_ready)])


@pytest.mark.parametrize("window", ["povey", "hamming"])
@pytest.mark.parametrize(
    ("rate", "n_filters", "band"),
    [(16000, 80, (20, 8000)), (8000, 23, (100, 3600)), (11025, 40, (0, 5000))],
)
def test_it_agrees_with_kaldi(rate, n_filters, band, window, rng):
    # The sound fades through Kaldi's floor into silence.
    fading = rng.normal(size=3 * rate) * np.geomspace(1, 1e-6, 3 * rate)
    samples = np.r_[fading, np.zeros(rate // 10)].astype(np.float32)
    bank = FilterBank(n_filters, window=window, sample_rate=rate)
    bank.set_params(low_frequency=band[0], high_frequency=band[1])
    expected = kaldi_features(samples, rate, window, n_filters, band)
    assert_allclose(bank.fit_transform([samples])[0].data, expected, atol=2e-3)


def test_its_defaults_are_those_of_the_networks(speech):
    samples = speech.data[0].data
    frames = FilterBank(sample_rate=16000).fit_transform([samples])[0].data
    assert_allclose(frames, kaldi_features(samples, 16000), atol=2e-3)


def test_an_unknown_window_is_refused():
    with pytest.raises(ValueError, match="window must be 'povey' or 'hamming'"):
        FilterBank(window="hann", sample_rate=8000).fit([np.zeros(800)])
