"""The saved verifier: a zip of plain arrays, one of which holds JSON.

``docs/format.rst`` lays it out. Files of every version must go on opening.
"""

import json
import os
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from ..io import check_lexicon
from ._engine import Engine, Voiceprint
from ._features import PROMPT_WIDTH, STREAM_WIDTHS, Band
from ._prompt import PromptChecker, phone_model
from ._recordings import MIN_RATE
from ._supervectors import Background, Space
from ._system import System
from ._trials import TAIL_SHARES, Calibration

FORMAT, VERSION = "sklearn_talker.TalkerVerifier", 1

Arrays = dict[str, np.ndarray]
Saved = tuple[dict[str, Any], Engine, dict[Any, Voiceprint]]


def write(
    path: str | os.PathLike[str],
    parameters: dict[str, Any],
    engine: Engine,
    talkers: dict[Any, Voiceprint],
) -> None:
    """Replace `path` with the verifier, whole or not at all."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "parameters": parameters,
        "talkers": [[label, own.is_newcomer] for label, own in talkers.items()],
        "n_training_talkers": engine.n_talkers,
        "bands": [system.band for system in engine.systems],
    }
    arrays: dict[str, Any] = {}
    for b, (system, calibration) in enumerate(
        zip(engine.systems, engine.calibrations, strict=True)
    ):
        rows = np.array([own.statistics[b] for own in talkers.values()], np.float32)
        arrays[f"band{b}/talkers"] = rows.reshape(len(talkers), system.bounds[-1])
        arrays |= _prefixed(f"band{b}", calibration._asdict())
        for s, space in enumerate(system.spaces):
            fields = space._asdict()
            arrays |= _prefixed(
                f"band{b}/stream{s}", fields.pop("background")._asdict() | fields
            )
    if engine.prompt is not None:
        model = engine.prompt.model
        header["prompt"] = {"units": model.units_.tolist(), "pause": model.pause_}
        fields = {name: getattr(model, f"{name}_") for name in _prompt_shapes(0, 0)}
        arrays |= _prefixed("prompt", fields | {"threshold": engine.prompt.threshold})
    arrays["header"] = np.frombuffer(
        json.dumps(header, default=_plain).encode(), np.uint8
    )

    target = Path(path).resolve()
    target.parent.stat()  # or else the error would name the temporary folder
    # The folder is private and so is the file, from the first byte written.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".saving-") as folder:
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(target)


def read(path: str | os.PathLike[str]) -> Saved:
    """Return what `write` was given, having checked every shape that kernels trust."""
    with Path(path).open("rb") as file:
        try:
            arrays = _read_arrays(file)
            header = json.loads(arrays["header"].tobytes())
            _require(header["format"] == FORMAT, "it holds something else")
            if header["version"] <= VERSION:
                return _restore(header, arrays)
        except Exception as error:  # zip, NumPy and JSON each fail in their own ways
            raise ValueError(
                f"{path} is not a saved TalkerVerifier, or it is damaged: {error!r}."
            ) from error
    raise ValueError(
        f"{path} has format version {header['version']}, from a newer sklearn_talker. "
        f"This one reads up to version {VERSION}: upgrade it."
    )


def _read_arrays(file: Any) -> Arrays:
    with zipfile.ZipFile(file) as archive:
        stated = sum(member.file_size for member in archive.infolist())
        _require(stated <= 20 * os.fstat(file.fileno()).st_size, "its sizes are wrong")
    file.seek(0)
    with np.load(file, allow_pickle=False) as archive:
        return dict(archive)


def _restore(header: dict[str, Any], arrays: Arrays) -> Saved:
    labels = [label for label, _ in header["talkers"]]
    _require(labels == sorted(set(labels)), "its talkers are out of order")
    _require(len(header["bands"]) in (1, 3), "a band is missing")
    systems, calibrations, rows = [], [], []
    for b, (rate, is_telephone) in enumerate(header["bands"]):
        _require(MIN_RATE <= rate <= 16_000, f"it has a rate of {rate} Hz")
        spaces = [
            _space(arrays, f"band{b}/stream{s}", w) for s, w in enumerate(STREAM_WIDTHS)
        ]
        systems.append(System(Band(rate, bool(is_telephone)), spaces))
        n_shares = len(TAIL_SHARES) * bool(arrays[f"band{b}/tail"].size)
        shapes = {
            "slope": (),
            "intercept": (),
            "newcomer_penalty": (),
            "tail": (n_shares,),
        }
        calibrations.append(Calibration(*_take(arrays, f"band{b}", shapes, float)))
        shape = len(labels), systems[-1].bounds[-1]
        rows += _take(arrays, f"band{b}", {"talkers": shape}, np.float32)
    _require(len({len(c.tail) for c in calibrations}) == 1, "a threshold is missing")
    prompt = _prompt(header, arrays) if "prompt" in header else None
    engine = Engine(systems, calibrations, prompt, int(header["n_training_talkers"]))
    talkers = {
        label: Voiceprint([band[i] for band in rows], bool(is_newcomer))
        for i, (label, is_newcomer) in enumerate(header["talkers"])
    }
    parameters = dict(header["parameters"])
    if parameters["lexicon"] is not None:
        parameters["lexicon"] = check_lexicon(parameters["lexicon"])
    return parameters, engine, talkers


def _space(arrays: Arrays, prefix: str, width: int) -> Space:
    size = len(arrays[f"{prefix}/weights"]), width
    shapes = {"weights": size[:1], "means": size, "variances": size}
    background = Background(*_take(arrays, prefix, shapes, float))
    _require(
        min(background.weights.min(), background.variances.min()) > 0,
        "a variance or weight is not positive",
    )
    _require(arrays[f"{prefix}/cohort"].size > 0, "its cohort is empty")
    n_directions = len(arrays[f"{prefix}/strengths"])
    shapes = {
        "center": size,
        "directions": (n_directions, size[0] * width),
        "strengths": (n_directions,),
        "cohort": (*arrays[f"{prefix}/cohort"].shape[:2], size[0] * width),
    }
    return Space(background, *_take(arrays, prefix, shapes, np.float32))


def _prompt_shapes(n_units: int, n_mixtures: int) -> dict[str, tuple[int, ...]]:
    gaussians = n_units, 3, n_mixtures
    return {
        "is_trained": (n_units,),
        "stay": gaussians[:2],
        "weights": gaussians,
        "means": (*gaussians, PROMPT_WIDTH),
        "covariances": (*gaussians, PROMPT_WIDTH),
        "origin": (PROMPT_WIDTH,),
    }


def _prompt(header: dict[str, Any], arrays: Arrays) -> PromptChecker:
    units, n_mixtures = (
        np.array(header["prompt"]["units"], str),
        arrays["prompt/weights"].shape[2],
    )
    model = phone_model(check_lexicon(header["parameters"]["lexicon"]), n_mixtures)
    shapes = _prompt_shapes(len(units), n_mixtures)
    for name, array in zip(shapes, _take(arrays, "prompt", shapes, float), strict=True):
        setattr(model, f"{name}_", array)
    model.units_, model.lexicon_, model.n_features_in_ = (
        units,
        model.lexicon,
        PROMPT_WIDTH,
    )
    model.pause_, model.is_trained_ = (
        int(header["prompt"]["pause"]),
        model.is_trained_ > 0,
    )
    _require(0 <= model.pause_ < len(units), "it has no pause unit")
    positive = model.stay_, 1 - model.stay_, model.weights_, model.covariances_
    _require(min(map(np.min, positive)) > 0, "a probability is not positive")
    return PromptChecker(model, *_take(arrays, "prompt", {"threshold": ()}, float))


def _take(arrays: Arrays, prefix: str, shapes: dict[str, Any], dtype: Any) -> list[Any]:
    """Return the named arrays, which must be finite and of the given shapes."""
    taken = [
        arrays[f"{prefix}/{name}"].astype(dtype, "C", copy=False) for name in shapes
    ]
    for array, (name, shape) in zip(taken, shapes.items(), strict=True):
        is_sound = array.shape == shape and np.isfinite(array).all()
        _require(bool(is_sound), f"{prefix}/{name} is not {shape} finite numbers")
    return [array[()] for array in taken]


def _prefixed(prefix: str, fields: dict[str, Any]) -> dict[str, Any]:
    return {f"{prefix}/{name}": value for name, value in fields.items()}


def _plain(value: Any) -> Any:
    """Turn what JSON lacks into what it has."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise ValueError(f"Cannot save {value!r}: labels must be text or numbers.")


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)
