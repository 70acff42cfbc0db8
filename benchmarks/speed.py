"""Time sklearn_talker beside its peers, through the public estimators.

    python benchmarks/speed.py ../shared/corpora [section ...]

Each figure is the best of several runs on one thread, unless its row says otherwise.
Peers get their input in the form that suits them best, prepared outside the timing.
Name sections to run those alone: each imports its own peers.
"""

import argparse
import logging
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits
from timing.common import compare, per_iteration, report, seconds
from timing.verifier import pretrained, scale, verifier

import sklearn_talker as st
from sklearn_talker.datasets import load_corpus


def load(folder):
    """Return a corpus with 24 features a frame, and about 500 s of it as a sample."""
    corpus = load_corpus(folder)
    corpus.name, corpus.folder = folder.name, folder
    front_end = make_pipeline(st.LPCCepstrum(), st.Deltas())
    corpus.frames = front_end.fit_transform(corpus.data)
    stride = sum(len(u.data) for u in corpus.frames) // 50_000
    corpus.audio, corpus.sample = corpus.data[::stride], corpus.frames[::stride]
    corpus.table = np.vstack([u.data for u in corpus.sample])
    return corpus


def lpc(corpus):
    import librosa

    rate = corpus.audio[0].sample_rate
    waves, step = [u.data for u in corpus.audio], rate // 100
    window = np.hamming(3 * step).astype(np.float32)

    def burg():
        for wave in waves:
            frames = librosa.util.frame(wave, frame_length=3 * step, hop_length=step)
            librosa.lpc(frames.T * window, order=12)

    front_end = st.LPCCepstrum().fit(corpus.audio)
    ours = seconds(lambda: front_end.transform(corpus.audio))
    compare(f"LPCCepstrum, {corpus.name}", ours, "librosa.lpc", seconds(burg))


def mfcc(corpus):
    import librosa
    import python_speech_features

    rate = corpus.audio[0].sample_rate
    waves, step = [u.data for u in corpus.audio], rate // 100
    n_fft = 256 if rate == 8000 else 512
    sizes = {"n_fft": n_fft, "win_length": rate // 40, "hop_length": step, "n_mels": 40}
    peers = {
        "librosa": lambda w: librosa.feature.mfcc(y=w, sr=rate, n_mfcc=20, **sizes),
        "python_speech_features": lambda w: python_speech_features.mfcc(
            w, rate, numcep=20, nfilt=40, nfft=n_fft
        ),
    }
    theirs = {n: seconds(lambda f=f: list(map(f, waves))) for n, f in peers.items()}
    front_end, fastest = st.MFCC().fit(corpus.audio), min(theirs, key=theirs.get)
    ours = seconds(lambda: front_end.transform(corpus.audio))
    compare(f"MFCC, {corpus.name}", ours, fastest, theirs[fastest])


def filter_bank(corpus):
    import kaldi_native_fbank

    rate, options = corpus.audio[0].sample_rate, kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither, options.frame_opts.samp_freq = 0, rate
    options.mel_opts.num_bins = 80
    waves = [u.data.tolist() for u in corpus.audio]

    def kaldi():
        for wave in waves:
            bank = kaldi_native_fbank.OnlineFbank(options)
            bank.accept_waveform(rate, wave)
            bank.input_finished()
            np.array([bank.get_frame(t) for t in range(bank.num_frames_ready)])

    front_end = st.FilterBank().fit(corpus.audio)
    ours = seconds(lambda: front_end.transform(corpus.audio))
    compare(f"FilterBank, {corpus.name}", ours, "kaldi-native-fbank", seconds(kaldi))


def network(data):
    import sherpa_onnx

    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(str(data.network))
    peer = sherpa_onnx.SpeakerEmbeddingExtractor(config)
    embedding = st.NeuralEmbedding(data.network, sample_rate=16000)

    def sherpa(clips):
        for clip in clips:
            stream = peer.create_stream()
            stream.accept_waveform(16000, clip)
            stream.input_finished()
            peer.compute(stream)

    speech = np.concatenate([u.data for u in data.sentences.audio])[: 120 * 16000]
    uneven = np.random.default_rng(0).integers(8000, 24000, 100).cumsum()
    for label, clips in [
        ("120 clips of 1 s", np.split(speech, 120)),
        ("100 clips of 0.5 to 1.5 s", np.split(speech, uneven)[:-1]),
        ("one clip of 1 s", [speech[:16000]]),
        ("12 clips of 10 s", np.split(speech, 12)),
        ("one clip of 120 s", [speech]),
    ]:
        compare(
            f"NeuralEmbedding, {label}",
            seconds(lambda clips=clips: embedding.transform(clips)),
            "sherpa-onnx",
            seconds(lambda clips=clips: sherpa(clips)),
        )


def numpy_statistics(model, frames):
    """Return an utterance's counts and whitened sums, by matrix products."""
    means, variances = model.means_, model.covariances_
    offsets = (means**2 / variances + np.log(variances)).sum(axis=1)
    distances = frames**2 @ (1 / variances).T - frames @ (2 * means / variances).T
    shares = softmax(np.log(model.weights_) - (distances + offsets) / 2, axis=1)
    counts = shares.sum(axis=0)
    return counts, (shares.T @ frames - counts[:, None] * means) / np.sqrt(variances)


def numpy_posteriors(T, statistics):
    """Yield each i-vector and its covariance; `T` is (n_mixtures, n_features, rank)."""
    grams = T.swapaxes(1, 2) @ T
    for counts, sums in statistics:
        covariance = np.linalg.inv(np.eye(T.shape[2]) + np.tensordot(counts, grams, 1))
        yield covariance @ np.tensordot(sums, T, 2), covariance


def numpy_em_step(T, statistics):
    moments, cross = np.zeros((len(T), T.shape[2], T.shape[2])), np.zeros(T.shape)
    posteriors = numpy_posteriors(T, statistics)
    for (counts, sums), (mean, covariance) in zip(statistics, posteriors, strict=True):
        moments += counts[:, None, None] * (covariance + np.outer(mean, mean))
        cross += sums[..., None] * mean
    return np.linalg.solve(moments, cross.swapaxes(1, 2)).swapaxes(1, 2)


def ivectors(corpus):
    """Compare with the textbook in float64 NumPy, taking an utterance at a time."""
    X = corpus.frames[:600]
    model, arrays = st.IVector().fit(X), [u.data.astype(float) for u in X]
    T = model.components_.transpose(1, 2, 0).astype(float, order="C")

    def extract():
        statistics = (numpy_statistics(model, frames) for frames in arrays)
        return [mean for mean, _ in numpy_posteriors(T, statistics)]

    np.testing.assert_allclose(model.transform(X), extract(), atol=1e-2)
    statistics = [numpy_statistics(model, frames) for frames in arrays]
    compare(
        f"IVector EM iteration, {corpus.name}",
        per_iteration(lambda n: st.IVector(max_iter=n, tol=0).fit(X)),
        "NumPy baseline",
        seconds(lambda: numpy_em_step(T, statistics)),
    )
    ours = seconds(lambda: model.transform(X))
    compare(
        f"IVector extraction, {corpus.name}", ours, "NumPy baseline", seconds(extract)
    )


def mixtures(corpus):
    X, table, double = corpus.sample, corpus.table, corpus.table.astype(float)
    options = {"covariance_type": "diag", "tol": 0, "init_params": "random_from_data"}
    for size in (16, 256):
        model = st.GMM(size).fit(X)
        peer = GaussianMixture(size, max_iter=2, **options).fit(table)
        compare(
            f"GMM({size}) scoring, {corpus.name}",
            seconds(lambda m=model: m.score_samples(X)),
            "GaussianMixture, float32",
            seconds(lambda m=peer: m.score_samples(table)),
        )
        compare(
            f"GMM({size}) EM iteration, {corpus.name}",
            per_iteration(lambda n, k=size: st.GMM(k, max_iter=n, tol=0).fit(X)),
            "GaussianMixture, float64",
            per_iteration(
                lambda n, k=size: GaussianMixture(k, max_iter=n, **options).fit(double),
                4,
            ),
        )
    model, peer = st.VQCodebook(256).fit(X), KMeans(256, max_iter=2).fit(table)
    compare(
        f"VQCodebook(256) scoring, {corpus.name}",
        seconds(lambda: model.score_samples(X)),
        "KMeans.score, float32",
        seconds(lambda: peer.score(table)),
    )


def ergodic(corpus):
    import torch
    from hmmlearn.hmm import GMMHMM
    from pomegranate.distributions import Normal
    from pomegranate.gmm import GeneralMixtureModel
    from pomegranate.hmm import DenseHMM

    torch.set_num_threads(1)
    X = corpus.sample[::2]
    table, lengths = np.vstack([u.data for u in X]), [len(u.data) for u in X]
    model, peer = st.ErgodicHMM(4, 16).fit(X), GMMHMM(4, 16)
    peer.startprob_, peer.transmat_ = model.startprob_, model.transmat_
    peer.weights_, peer.means_ = model.weights_, model.means_
    peer.covars_ = model.covariances_
    compare(
        f"ErgodicHMM(4, 16) scoring, {corpus.name}",
        seconds(lambda: model.score_samples(X)),
        "hmmlearn",
        seconds(lambda: peer.score(table, lengths)),
    )

    def pomegranate(n):
        parts = (model.weights_, model.means_, model.covariances_)
        states = [
            GeneralMixtureModel(
                [Normal(*g, covariance_type="diag") for g in zip(m, v, strict=True)], w
            )
            for w, m, v in zip(*(p.astype(np.float32) for p in parts), strict=True)
        ]
        edges, starts = (p.astype("f") for p in (model.transmat_, model.startprob_))
        hmm = DenseHMM(states, edges, starts, ends=np.full(4, 0.25, "f"))
        for _ in range(n):
            hmm.summarize(stacked)
        hmm.from_summaries()

    # It is far faster on equal lengths, so it gets the same frames in runs of 50.
    stacked = torch.from_numpy(table[: len(table) // 50 * 50].reshape(-1, 50, 24))
    compare(
        f"ErgodicHMM(4, 16) iteration, {corpus.name}",
        per_iteration(lambda n: st.ErgodicHMM(4, 16, max_iter=n, tol=0).fit(X)),
        "pomegranate",
        per_iteration(pomegranate, 2),
    )


def subword(corpus):
    X = corpus.sample
    for n_mixtures in (1, 2, 3):
        model = st.SubwordHMM(n_units=64, n_mixtures=n_mixtures).fit(X)
        flat = st.GMM(64 * 3 * n_mixtures, max_iter=2, tol=0).fit(X)
        compare(
            f"SubwordHMM(64 x 3 x {n_mixtures}) scoring, {corpus.name}",
            seconds(lambda m=model: m.score_samples(X)),
            "our GMM of that size",
            seconds(lambda m=flat: m.score_samples(X)),
        )
    short, _ = st.keep_first_seconds(X, np.zeros(len(X)), 90)
    fit = st.SubwordHMM(n_units=64).fit
    report(f"SubwordHMM(64).fit on 90 s, {corpus.name}", seconds(lambda: fit(short)))


def other_models(corpus):
    X, name = corpus.sample, corpus.name
    phones = st.SubwordHMM("phone", lexicon=corpus.lexicon, text_dependent=True)
    for label, model, frames in [
        ("Prompted phone units", phones, X),
        ("DiscreteHMM", st.DiscreteHMM(), st.FuzzyQuantizer().fit_transform(X)),
        (
            "AutoregressiveHMM",
            st.AutoregressiveHMM(),
            st.Autocorrelation().fit_transform(corpus.audio),
        ),
    ]:
        report(f"{label} fit, {name}", seconds(lambda m=model, f=frames: m.fit(f)))
        scoring = seconds(lambda m=model, f=frames: m.score_samples(f))
        report(f"{label} scoring, {name}", scoring)
    quantizer = st.FuzzyQuantizer().fit(X)
    report(f"FuzzyQuantizer transform, {name}", seconds(lambda: quantizer.transform(X)))
    report(f"load_corpus, all of {name}", seconds(lambda: load_corpus(corpus.folder)))


def threads(corpus):
    X, y = corpus.frames, corpus.target
    one, two = (st.VerificationClassifier(st.GMM(128), n_jobs=n) for n in (1, 2))
    for work, run in [
        ("fit", lambda model: model.fit(X, y)),
        ("scoring", lambda model: model.score_samples(X)),
    ]:
        compare(
            f"Classifier {work}, n_jobs=2, {corpus.name}",
            seconds(lambda run=run: run(two)),
            "n_jobs=1",
            seconds(lambda run=run: run(one)),
        )


def growth(data):
    frames = np.vstack([u.data for u in data.sentences.frames])
    fit = st.SubwordHMM(max_iter=3, tol=0).fit
    short, long = (seconds(lambda n=n: fit([frames[:n]])) for n in (20_000, 200_000))
    compare("SubwordHMM.fit on one 200 s utterance", short, "on 2,000 s", long)

    rng = np.random.default_rng(0)
    is_target = rng.random(10_000_000) < 0.1
    scores = rng.normal(2 * is_target)
    report(
        "EER of 10 million trials",
        seconds(lambda: st.equal_error_rate(is_target, scores)),
    )

    fsdd, classifier = data.fsdd, st.VerificationClassifier(st.GMM(), background=None)
    pipeline = make_pipeline(st.LPCCepstrum(), st.Deltas(), classifier)
    sizes, options = [4, 8, 16, 32], {"scoring": st.eer_scorer, "cv": 3}
    inner = GridSearchCV(classifier, {"estimator__n_mixtures": sizes}, **options)
    grid = {"verificationclassifier__estimator__n_mixtures": sizes}
    once = make_pipeline(st.LPCCepstrum(), st.Deltas(), inner)
    each = GridSearchCV(pipeline, grid, **options)
    compare(
        "GridSearchCV with features computed once",
        seconds(lambda: once.fit(fsdd.data, fsdd.target)),
        "for each candidate",
        seconds(lambda: each.fit(fsdd.data, fsdd.target)),
    )


def main():
    by_corpus = [lpc, mfcc, filter_bank, ivectors, mixtures, ergodic, subword]
    by_corpus += [other_models, threads]
    others = network, verifier, pretrained, scale, growth
    sections = {f.__name__: f for f in [*by_corpus, *others]}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", type=Path, help="holds fsdd/ and sentences/")
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(sections)}")
    parser.add_argument(
        "--network",
        type=Path,
        help="an ONNX file; by default models/campplus.onnx beside the corpora",
    )
    parser.add_argument(
        "--release", type=Path, help="a checkout of another version, to time its fit"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(sections):
        parser.error(f"no section is named {', '.join(sorted(unknown))}")
    model = arguments.network or arguments.corpora / "../models/campplus.onnx"
    corpora = {name: load(arguments.corpora / name) for name in ("fsdd", "sentences")}
    warnings.simplefilter("ignore")  # the peers are stopped before they converge
    logging.disable()
    everything = SimpleNamespace(**corpora, network=model, release=arguments.release)
    with threadpool_limits(1):
        for section in map(sections.get, arguments.sections or sections):
            for data in corpora.values() if section in by_corpus else [everything]:
                section(data)


if __name__ == "__main__":
    main()
