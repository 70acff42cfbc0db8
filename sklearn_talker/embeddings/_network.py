"""Pretrained ONNX networks: fetched, checked and opened once a process."""

import hashlib
import importlib
import os
import re
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np


class Framework(NamedTuple):
    """How a toolkit analyses audio, and what its export names the input and output."""

    window: str
    full_scale: float
    names: tuple[str, str]


FRAMEWORKS = {
    "3d-speaker": Framework("povey", 1, ("feature", "embedding")),
    "wespeaker": Framework("hamming", 32768, ("feats", "embs")),
}

#: The shortest input. Networks stride by up to 8 frames, and then pool a variance.
MIN_FRAMES = 10

_HUB_FILE = re.compile(r"hf://([^/@]+/[^/@]+)(?:@([^/]+))?/(.+)")
_WANTED = "Give NeuralEmbedding the ONNX file of a 3D-Speaker or WeSpeaker network."
_opening = Lock()  # or threads that start together would each open a copy


class Network:
    """A network from filter banks to an embedding. Threads may share it."""

    def __init__(self, path: Path) -> None:
        runtime = _import("onnxruntime")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = 1  # callers thread over batches
        try:
            self._session = runtime.InferenceSession(
                path, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ValueError(f"Cannot open {path}: {error} {_WANTED}") from error
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        if not _embeds_frames(inputs, outputs):
            raise ValueError(
                f"{path} maps {_signature(inputs)} to {_signature(outputs)}, not "
                f"(batch, frames, filters) to (batch, features). {_WANTED}"
            )
        self.path, self.names = path, (inputs[0].name, outputs[0].name)
        self.metadata = self._session.get_modelmeta().custom_metadata_map
        self.sample_rate = float(self.metadata.get("sample_rate", 16_000))
        self.n_filters = inputs[0].shape[2]
        # An export may leave the width of its output unstated.
        self.n_features = self(
            np.zeros((1, MIN_FRAMES, self.n_filters), np.float32)
        ).size
        self.takes_batches = inputs[0].shape[0] != 1
        with path.open("rb") as file:
            self.checksum = hashlib.file_digest(file, "sha256").hexdigest()

    def framework(self, name: str | None) -> Framework:
        """Return the framework of this `name`, or else the one that the file shows."""
        by_names = {known.names: key for key, known in FRAMEWORKS.items()}
        name = name or self.metadata.get("framework") or by_names.get(self.names)
        if name not in FRAMEWORKS:
            origin = f"comes from {name}" if name else "does not say where it is from"
            raise ValueError(
                f"{self.path} {origin}, so its features are unknown. {_WANTED} If it "
                "is one, set framework='3d-speaker' or framework='wespeaker'."
            )
        return FRAMEWORKS[name]

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        """Embed an array of shape (n, n_frames, n_filters)."""
        return self._session.run(None, {self.names[0]: frames})[0]


def open_network(model: str | os.PathLike) -> Network:
    """Return the network at a path or hub address, anew if its file has changed."""
    _import("onnxruntime")  # before a download that could not be used
    with _opening:
        name = os.fspath(model)
        path = Path(_download(name) if name.startswith("hf://") else name).expanduser()
        if not path.is_file():
            raise FileNotFoundError(
                f"There is no file {path}. {_WANTED} For one on the Hugging Face hub, "
                "write 'hf://owner/repository/file.onnx'."
            )
        status = path.stat()
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        return _open(path.resolve(), version)


@lru_cache(maxsize=4)
def _open(path: Path, version: tuple[int, ...]) -> Network:
    return Network(path)


@cache  # or every call would ask the hub for a newer file
def _download(address: str) -> str:
    parts = _HUB_FILE.fullmatch(address)
    if parts is None:
        raise ValueError(f"Write {address!r} as 'hf://owner/repository/file.onnx'.")
    repository, revision, filename = parts.groups()
    hub = _import("huggingface_hub")
    try:
        return hub.hf_hub_download(repository, filename, revision=revision)
    except Exception as error:  # the hub's, the HTTP client's or the disk's
        raise OSError(
            f"Could not download {address}. Check the name and the connection, or "
            f"fetch {filename} from https://huggingface.co/{repository} yourself and "
            f"pass its path: NeuralEmbedding(path). The cause: {error}"
        ) from error


def _import(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise ImportError(
            f"NeuralEmbedding needs {name}: pip install 'sklearn-talker[neural]'."
        ) from error


def _embeds_frames(inputs: list[Any], outputs: list[Any]) -> bool:
    """Tell whether any number of frames goes in, and one row comes out."""
    match [[node.type, *node.shape] for node in inputs], [n.shape for n in outputs]:
        case [["tensor(float)", str() | None | 1, str() | None, int()]], [[_, _]]:
            return True
    return False


def _signature(nodes: list[Any]) -> str:
    return ", ".join(f"{node.name} {node.shape}" for node in nodes)
