"""Estimators as a zip of plain arrays, one of which holds JSON, with no pickle.

``docs/format.rst`` lays it out. Only the classes in `known` are ever made.
"""

import hashlib
import inspect
import json
import os
import secrets
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pickle import PicklingError
from typing import IO, Any

import joblib
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from .. import embeddings, features, models, scoring
from .._core import AudioFile, Utterance, is_path

Arrays = dict[str, np.ndarray]

_ESTIMATORS = [
    kind
    for folder in (features, embeddings, models, scoring)
    for kind in map(vars(folder).get, folder.__all__)
    if isinstance(kind, type) and issubclass(kind, BaseEstimator)
]
_OTHERS = Pipeline, FrozenEstimator, Utterance, AudioFile, scoring.TalkerSplit
_MAX_EXPANSION = 20  # of a zip, beyond which it is no file of ours


def encode(value: Any, known: Iterable[type] = ()) -> tuple[Any, Arrays]:
    """Return `value` as JSON that refers to arrays, and those arrays."""
    kinds = {*_ESTIMATORS, *_OTHERS, *known}
    arrays: Arrays = {}
    names: dict[int, str] = {}  # so that an array which models share is stored once

    def visit(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or isinstance(value, str | int | float):
            return value
        if is_path(value):
            return os.fspath(value)
        if isinstance(value, np.random.RandomState):  # it has done its work
            return None
        if type(value) in kinds:
            arguments = _arguments(value)
            learned = {
                name: visit(attribute)
                for name, attribute in getattr(value, "__dict__", {}).items()
                if name.endswith("_") and not name.startswith("_")
            }
            given = {name: visit(getattr(value, name)) for name in arguments}
            return {"class": type(value).__name__, "given": given, "learned": learned}
        if isinstance(value, np.ndarray):
            if value.dtype == object:
                return {"objects": visit(value.tolist())}
            name = names.setdefault(id(value), str(len(names)))
            arrays[name] = value
            return {"array": name, "shape": value.shape, "type": value.dtype.str}
        if isinstance(value, models.Statistics):
            return {"statistics": visit(vars(value))}
        if isinstance(value, dict):
            return {"dict": [[visit(k), visit(v)] for k, v in value.items()]}
        if isinstance(value, list | tuple | set | range):
            items = list(map(visit, value))
            return {"tuple": items} if isinstance(value, tuple) else items
        raise ValueError(
            f"Cannot save a {type(value).__name__} without pickle: only "
            "sklearn_talker's own estimators can be, and pipelines of them. If "
            "whoever loads the file can trust it, use joblib.dump."
        )

    return visit(value), arrays


def decode(tree: Any, arrays: Arrays, known: Iterable[type] = ()) -> Any:
    """Undo `encode`, checking each array against what the JSON says of it."""
    kinds = {kind.__name__: kind for kind in (*_ESTIMATORS, *_OTHERS, *known)}

    def visit(node: Any) -> Any:
        match node:
            case list():
                return list(map(visit, node))
            case {"tuple": items}:
                return tuple(map(visit, items))
            case {"dict": pairs}:
                return {visit(key): visit(value) for key, value in pairs}
            case {"objects": items}:
                return np.fromiter(map(visit, items), object, len(items))
            case {"statistics": sums}:
                return models.Statistics(**visit(sums))
            case {"array": name, "shape": shape, "type": dtype}:
                return checked(arrays, name, tuple(shape), dtype, "K", "no")
            case {"class": name, "given": given, "learned": learned}:
                made = kinds[name](**{k: visit(v) for k, v in given.items()})
                for attribute, value in learned.items():
                    setattr(made, attribute, visit(value))
                return made
        require(not isinstance(node, dict), "it holds an unknown kind of value")
        return node

    return visit(tree)


def digest(estimator: Any, facts: Any = ()) -> str:
    """Identify an estimator by the numbers that it learned, and some other `facts`."""
    try:
        arrays = [a for a in encode(estimator)[1].values() if a.dtype.kind == "f"]
    except ValueError:  # it is not ours
        with suppress(PicklingError, TypeError, ValueError):
            return joblib.hash([estimator, facts])
        return secrets.token_hex(16)  # nothing else can be shown to be the same
    total = hashlib.sha256(json.dumps(facts).encode())
    for array in arrays:
        total.update(np.ascontiguousarray(array).data)
    return total.hexdigest()[:32]


def write_archive(
    file: IO[bytes], header: Any, arrays: Arrays, *, compress: bool = False
) -> None:
    """Write the JSON `header` and the `arrays`."""
    save: Any = np.savez_compressed if compress else np.savez
    text = json.dumps(header, separators=(",", ":")).encode()
    save(file, header=np.frombuffer(text, np.uint8), **arrays)


def read_archive(file: IO[bytes]) -> tuple[Any, Arrays]:
    """Return the header and arrays that `write_archive` put in a whole file."""
    size = file.seek(0, os.SEEK_END)
    with zipfile.ZipFile(file) as archive:
        stated = sum(member.file_size for member in archive.infolist())
    require(stated <= _MAX_EXPANSION * size + 2**24, "its sizes are wrong")
    file.seek(0)
    with np.load(file, allow_pickle=False) as members:
        arrays = dict(members)
    return json.loads(arrays.pop("header").tobytes()), arrays


def checked(
    arrays: Arrays,
    name: str,
    shape: tuple[int, ...],
    dtype: Any,
    order: Any = "C",
    casting: Any = "same_kind",
) -> np.ndarray:
    """Return a stored array, if it has that shape and only finite numbers."""
    array = arrays[name].astype(dtype, order, casting=casting, copy=False)
    is_finite = array.dtype.kind != "f" or np.isfinite(array).all()
    require(array.shape == shape and is_finite, f"{name} is not {shape} finite numbers")
    return array


def require(condition: Any, problem: str) -> None:
    """Refuse stored data for the given reason."""
    if not condition:
        raise ValueError(problem)


def _arguments(value: Any) -> list[str]:
    # A pipeline's other arguments change between releases of scikit-learn.
    if isinstance(value, Pipeline):
        return ["steps"]
    return list(inspect.signature(type(value)).parameters)
