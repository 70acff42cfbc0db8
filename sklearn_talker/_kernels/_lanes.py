"""Runs of floats that a kernel computes with as if they were one number.

numba vectorises only innermost loops, and through memory. These values stay in SIMD
registers across any loop, and LLVM fits them to the registers that a processor has.
They take ``+ - * / < >``, with each other or with a scalar. Nothing checks an index.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import config
from numba.core.cgutils import get_or_insert_function
from numba.core.codegen import get_host_cpu_features
from numba.cpython.unsafe import numbers
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
)

from ._jit import inlined, kernel

_FEATURES = getattr(config, "CPU_FEATURES", None)
if _FEATURES is None:  # as numba chooses them, so they are in the cache's key
    _FEATURES = get_host_cpu_features()

#: The float32 values in a register, or in two where registers are small and many.
#: Widths are multiples of it, since sums that outgrow the registers take twice as long.
LANES = 16 if "+avx512f" in _FEATURES else 8

_FLAGS = ("contract", "nnan", "nsz")


class _Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def _shuffle(builder: Any, a: Any, b: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(
        a, b, ir.VectorType(ir.IntType(32), len(picks))(picks)
    )


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, kind: _Lanes) -> Any:
    if isinstance(given, _Lanes):
        is_narrower = given.dtype == types.float32 != kind.dtype
        return (
            builder.fpext(value, context.get_value_type(kind)) if is_narrower else value
        )
    scalar = context.cast(builder, value, given, kind.dtype)
    empty = context.get_value_type(kind)(ir.Undefined)
    first = builder.insert_element(empty, scalar, ir.IntType(32)(0))
    return _shuffle(builder, first, empty, [0] * kind.count)


def _elementwise(
    function: Any, emit: Callable[..., Any], arity: int = 2, result: Any = None
) -> None:
    """Let kernels call `function` on lanes, among which scalars are repeated."""

    def common(*kinds: Any) -> Any:
        lanes = [kind for kind in kinds if isinstance(kind, _Lanes)]
        return max(lanes, key=lambda k: getattr(k.dtype, "bitwidth", 0), default=None)

    def infer(*kinds: Any) -> Any:
        kind = common(*kinds)
        return _Lanes(result, kind.count) if kind and result else kind

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, pairs = common(*signature.args), zip(values, signature.args, strict=True)
        return emit(builder, *(_as_lanes(context, builder, *p, kind) for p in pairs))

    # numba reads the number of arguments from the signature.
    typers: list[Any] = [
        lambda a: infer(a),
        lambda a, b: infer(a, b),
        lambda a, b, c: infer(a, b, c),
    ]
    type_callable(function)(lambda _: typers[arity - 1])
    lower_builtin(function, _Lanes, *[types.Any] * (arity - 1))(generate)
    if arity == 2:
        lower_builtin(function, types.Number, _Lanes)(generate)


def _instruction(name: str, *first: str) -> Callable[..., Any]:
    return lambda builder, *values: getattr(builder, name)(
        *first, *values, flags=_FLAGS
    )


def _llvm_function(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        function = get_or_insert_function(
            builder.module,
            ir.FunctionType(kind, [kind] * len(values)),
            f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}",
        )
        return builder.call(function, values, fastmath=_FLAGS)

    return emit


for _name in ("add", "sub", "mul", "truediv"):
    _code = "f" + _name.removeprefix("true")
    _elementwise(getattr(operator, _name), _instruction(_code))
    _elementwise(getattr(operator, f"i{_name}"), _instruction(_code))
_elementwise(operator.lt, _instruction("fcmp_ordered", "<"), result=types.boolean)
_elementwise(operator.gt, _instruction("fcmp_ordered", ">"), result=types.boolean)
_elementwise(np.where, _instruction("select"), arity=3)
_elementwise(min, _llvm_function("minnum"))
_elementwise(max, _llvm_function("maxnum"))
_elementwise(math.sqrt, _llvm_function("sqrt"), arity=1)
_elementwise(abs, _llvm_function("fabs"), arity=1)


def _pointer(
    context: Any, builder: Any, kind: Any, array: Any, index: Any, count: int
) -> Any:
    """Point at `count` values from ``array[index]`` on, be that an item or a row."""
    if kind.layout != "C":
        raise TypeError(f"Lanes need a contiguous array, got {kind}.")
    fields = context.make_array(kind)(context, builder, array)
    if kind.ndim == 2:
        index = builder.mul(index, builder.extract_value(fields.shape, 1))
    vector = context.get_value_type(_Lanes(kind.dtype, count))
    return builder.bitcast(builder.gep(fields.data, [index]), vector.as_pointer())


def accessors(count: int) -> tuple[Any, Any]:
    """Return ``load(array, index)`` and ``zeros(array)``; `count` is a power of 2."""

    def load(_: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            pointer = _pointer(context, builder, array, values[0], values[1], count)
            return builder.load(pointer, align=4)

        return _Lanes(array.dtype, count)(array, types.intp), generate

    def zeros(_: Any, array: Any) -> Any:
        kind = _Lanes(array.dtype, count)
        return kind(array), lambda context, *_: context.get_constant_null(kind)

    return intrinsic(load), intrinsic(zeros)


def _store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer = _pointer(context, builder, array, values[0], values[1], lanes.count)
        builder.store(values[2], pointer, align=4)

    return types.none(array, types.intp, lanes), generate


load, zeros = accessors(LANES)

#: ``store(array, index, lanes)``, the reverse of `load`.
store: Any = intrinsic(_store)


def _bits(_: Any, flags: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        packed = builder.bitcast(values[0], ir.IntType(flags.count))
        return builder.zext(packed, ir.IntType(64))

    return types.uint64(flags), generate


#: A comparison of up to 64 lanes, as an integer whose lowest bit is the first lane's.
bits: Any = intrinsic(_bits)
trailing_zeros: Any = numbers.trailing_zeros


def _flip(
    _: Any, source: Any, start: Any, step: Any, out: Any, to: Any, by: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def pointers(kind: Any, array: Any, first: Any, stride: Any) -> list[Any]:
            at = [builder.add(first, builder.mul(stride, first.type(i))) for i in each]
            return [_pointer(context, builder, kind, array, i, LANES) for i in at]

        each, half = range(LANES), LANES // 2
        rows = [builder.load(p, align=4) for p in pointers(source, *values[:3])]
        woven = [i + side for i in each for side in (0, LANES)]
        for _ in range(half.bit_length()):  # so many perfect shuffles transpose
            rows = [
                _shuffle(builder, a, b, picks)
                for a, b in zip(rows[:half], rows[half:], strict=True)
                for picks in (woven[:LANES], woven[LANES:])
            ]
        for row, pointer in zip(rows, pointers(out, *values[3:]), strict=True):
            builder.store(row, pointer, align=4)

    index = types.intp
    return types.none(source, index, index, out, index, index), generate


_transpose_square: Any = intrinsic(_flip)


@kernel
def transpose(
    source: np.ndarray, step: int, n_rows: int, n_columns: int, out: np.ndarray
) -> None:
    """Set ``out[j, i]`` to ``source.flat[i * step + j]``; the rows may overlap."""
    flat, target, width = source.reshape(-1), out.reshape(-1), out.shape[1]
    if min(n_rows, n_columns) < LANES:
        for i in range(n_rows):
            for j in range(n_columns):
                out[j, i] = flat[np.uint64(i * step + j)]
        return
    for row in range(0, n_rows, LANES):
        for column in range(0, n_columns, LANES):
            # The last squares step back to fit.
            i, j = min(row, n_rows - LANES), min(column, n_columns - LANES)
            _transpose_square(flat, i * step + j, step, target, j * width + i, width)


@inlined
def aligned(n_rows: int, width: int, dtype: type) -> np.ndarray:
    """Return zeros of shape (n_rows, width) that start on a cache line."""
    memory: np.ndarray = np.zeros(n_rows * width + 16, dtype)
    skip = (-np.int64(memory.ctypes.data) % 64) // memory.itemsize
    return memory[skip : skip + n_rows * width].reshape(n_rows, width)
