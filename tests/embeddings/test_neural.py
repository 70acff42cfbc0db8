import hashlib
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soxr
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from sklearn_talker import FilterBank, NeuralEmbedding, Utterance, load_audio
from sklearn_talker.embeddings import _network

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
hub = pytest.importorskip("huggingface_hub")


def write_network(
    path, names=("feature", "embedding"), shape="B, T, 80", last="Sqrt", **metadata
):
    """Write a network that gives the root mean square of each filter."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 13]>
        pool (float[{shape}] {names[0]}) => (float[B, D] {names[1]}) {{
            squares = Mul({names[0]}, {names[0]})
            means = ReduceMean<axes = [1], keepdims = 0>(squares)
            {names[1]} = {last}(means)
        }}""")
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def features(samples, rate=16000, **options):
    frames = FilterBank(sample_rate=rate, **options).fit_transform([samples])[0].data
    return frames - frames.mean(axis=0)


@pytest.fixture
def path(tmp_path):
    return write_network(tmp_path / "network.onnx")


@pytest.fixture
def embedding(path):
    return NeuralEmbedding(path, sample_rate=16000)


@pytest.fixture
def wave(rng):
    """Three seconds of noise that fades to below the floor of the features."""
    return (rng.normal(size=48000) * np.geomspace(0.3, 1e-6, 48000)).astype("f")


@pytest.fixture
def downloads(monkeypatch, path):
    """The calls to a hub that serves `path` under any name."""
    calls = []
    monkeypatch.setattr(
        hub,
        "hf_hub_download",
        lambda *a, revision: calls.append((*a, revision)) or path,
    )
    _network._download.cache_clear()
    yield calls
    _network._download.cache_clear()


@pytest.mark.parametrize(
    ("file", "framework", "window", "scale"),
    [
        ({}, None, "povey", 1),
        ({"names": ("feats", "embs")}, None, "hamming", 32768),
        ({"names": ("feats", "embs"), "framework": "3d-speaker"}, None, "povey", 1),
        ({"names": ("x", "y"), "framework": "wespeaker"}, None, "hamming", 32768),
        ({"names": ("x", "y")}, "wespeaker", "hamming", 32768),
    ],
)
def test_a_network_gets_its_own_features(path, wave, file, framework, window, scale):
    write_network(path, **file)
    embedding = NeuralEmbedding(path, framework=framework, sample_rate=16000)
    expected = features(scale * wave, window=window).std(axis=0)
    assert_allclose(embedding.transform([wave])[0], expected, rtol=1e-4)


@pytest.mark.parametrize("rate", [8000, 44100])
def test_audio_is_brought_to_the_rate_of_the_network(path, rng, rate):
    write_network(path, shape="B, T, 24", sample_rate="12000")
    noise = rng.normal(0, 0.1, size=rate).astype("f")
    expected = features(soxr.resample(noise, rate, 12000), 12000, n_filters=24)
    vector = NeuralEmbedding(path).transform([Utterance(noise, sample_rate=rate)])[0]
    assert_allclose(vector[:18], expected.std(axis=0)[:18], rtol=1e-2)


@pytest.mark.parametrize("shape", ["B, T, 80", "1, T, 80"])
def test_a_vector_does_not_depend_on_its_batch(embedding, path, wave, rng, shape):
    write_network(path, shape=shape)
    X = [wave[i : i + n] for i, n in enumerate(rng.choice([1, 900, 16000], 140))]
    alone = [embedding.transform([clip])[0] for clip in X]
    assert_allclose(embedding.set_params(n_jobs=2).transform(X), alone, rtol=1e-5)


def test_a_long_recording_is_averaged_over_pieces(embedding, wave):
    expected = embedding.transform(np.split(wave, 3)).mean(axis=0)
    embedding.set_params(max_seconds=1.2)
    assert_allclose(embedding.transform([wave])[0], expected, rtol=1e-5)


def test_it_needs_no_fit_and_holds_no_session(embedding, wave, unchanged):
    with unchanged(embedding):
        expected = make_pipeline(embedding).transform([wave])
    for twin in clone(embedding), pickle.loads(pickle.dumps(embedding.fit([wave]))):
        assert_array_equal(twin.transform([wave]), expected)


def test_threads_share_one_session(path):
    with ThreadPoolExecutor(4) as pool:
        networks = list(pool.map(_network.open_network, [path, str(path)] * 4))
    assert len(set(networks)) == 1


def test_a_changed_file_is_noticed(embedding, path, wave):
    before = embedding.transform([wave])
    write_network(path, last="Neg")
    assert_allclose(embedding.transform([wave]), -(before**2), rtol=1e-5)
    assert embedding.checksum() == hashlib.sha256(path.read_bytes()).hexdigest()


def test_it_gives_a_data_frame(embedding, wave):
    pytest.importorskip("pandas")
    table = embedding.set_output(transform="pandas").transform([wave])
    assert list(table) == [f"neuralembedding{i}" for i in range(80)]


def test_it_passes_the_estimator_checks(embedding):
    check_estimator(embedding, on_skip=None)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ({"shape": "B, 80, T"}, r"not \(batch, frames, filters\)"),
        ({"shape": "B, 200, 80"}, r"not \(batch, frames, filters\)"),
        ({"names": ("x", "y")}, "does not say where it is from.*set framework"),
        ({"framework": "nemo"}, "comes from nemo"),
        ({"last": "Log"}, "NaN or infinity for the utterance 1"),
    ],
)
def test_another_model_is_refused(embedding, path, wave, file, message):
    write_network(path, **file)
    with pytest.raises(ValueError, match=message):
        embedding.transform([wave, np.zeros(100)])


def test_a_file_that_is_no_model_is_refused(embedding, path, wave):
    path.write_text("<html>Not found</html>")
    with pytest.raises(ValueError, match=r"Cannot open .*network\.onnx"):
        embedding.fit([wave])


def test_a_missing_path_is_not_taken_for_a_hub_name(downloads):
    with pytest.raises(FileNotFoundError, match="There is no file models"):
        NeuralEmbedding("models/mine/network.onnx").checksum()
    with pytest.raises(ValueError, match="hf://owner/repository/file"):
        NeuralEmbedding("hf://owner/repository").checksum()
    assert not downloads


def test_a_hub_file_is_asked_for_once(downloads, wave):
    for _ in range(2):
        NeuralEmbedding("hf://a/b@v1/onnx/c.onnx", sample_rate=16000).transform([wave])
    NeuralEmbedding().checksum()
    default = "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"
    assert downloads == [
        ("a/b", "onnx/c.onnx", "v1"),
        ("csukuangfj/speaker-embedding-models", default, None),
    ]


def test_a_failed_download_says_what_to_do_and_is_tried_again(downloads, monkeypatch):
    def fail(*args, **kwargs):
        raise RuntimeError("no route")

    with monkeypatch.context() as offline:
        offline.setattr(hub, "hf_hub_download", fail)
        with pytest.raises(OSError, match=r"pass its path.*no route"):
            NeuralEmbedding().checksum()
    assert NeuralEmbedding().checksum()


def test_a_text_model_is_downloaded_from_the_hub_and_refused():
    model = NeuralEmbedding("hf://Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx")
    with pytest.raises(ValueError, match="maps input_ids"):
        try:
            model.checksum()
        except OSError as error:
            if not isinstance(error.__cause__, hub.errors.LocalEntryNotFoundError):
                raise
            pytest.skip("needs the Hugging Face hub")


@pytest.mark.parametrize("module", ["onnxruntime", "huggingface_hub"])
def test_a_missing_extra_is_named(module, monkeypatch, downloads):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"{module}.*sklearn-talker\[neural\]"):
        NeuralEmbedding().checksum()
    assert not downloads


def test_the_package_imports_without_the_extra():
    hide = "import sys; sys.modules.update(onnxruntime=None, huggingface_hub=None)"
    subprocess.run(
        [sys.executable, "-c", f"{hide}; from sklearn_talker import *"], check=True
    )


def test_a_real_network(shared):
    path = shared / "models" / "campplus.onnx"
    recording = load_audio(shared / "formats" / "1089-134686-0001-pcm16be.sph")
    first, second = recording.data[:16000], recording.data[16000:32000]
    X = [first, second, first[:1], first[:600], np.zeros(8000)]
    vectors = NeuralEmbedding(path, sample_rate=16000).transform(X)
    (expected,) = onnxruntime.InferenceSession(path).run(
        None, {"feats": features(second)[None]}
    )
    assert_allclose(vectors[1], expected[0], atol=1e-4)
    assert np.isfinite(vectors).all()
