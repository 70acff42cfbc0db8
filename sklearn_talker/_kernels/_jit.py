"""How kernels are compiled, and scalar functions written so that loops vectorise."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from llvmlite.ir import FunctionType
from numba.extending import intrinsic

from ._cache import KernelCache

# Every fast-math licence but "ninf": minus infinity marks an impossible path.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"arcp", "contract", "nnan", "nsz", "reassoc"},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
}


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile `function` on first use, and cache it where a folder is writable."""
    dispatcher: Any = numba.njit(function, **(_OPTIONS | options))
    with suppress(RuntimeError):  # numba found nowhere to write
        dispatcher._cache = KernelCache(function)
    # Or numba would compile it again for each constant that another kernel passes.
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda kinds, named: resolve(
        tuple(map(numba.types.unliteral, kinds)), named
    )
    return dispatcher


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a helper into its callers, so that their loops still vectorise."""
    return kernel(function, forceinline=True)


def brief(function: Callable[..., Any]) -> Any:
    """Compile a kernel that keeps the GIL, since winning it back would take longer."""
    return kernel(function, nogil=False)


def _maxnum(_: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = [value.type for value in values]
        maxnum = builder.module.declare_intrinsic(
            "llvm.maxnum", kinds[:1], FunctionType(kinds[0], kinds)
        )
        return builder.call(maxnum, values, fastmath=("nnan", "nsz"))

    return a(a, a), generate


#: ``max`` of two floats of one type. LLVM cannot vectorise a running built-in ``max``.
larger: Any = intrinsic(_maxnum)


@inlined
def fast_exp(x: np.float32) -> np.float32:
    """Return ``exp(x)`` for ``x <= 0``, stopping short of slow denormal numbers."""
    f = np.float32
    x = max(x, f(-50))
    power = np.floor(x * f(1 / math.log(2)) + f(0.5))
    r = x - power * f(math.log(2))
    tail = f(1 / 6) + r * (f(1 / 24) + r * (f(1 / 120) + r * f(1 / 720)))
    series = f(1) + r * (f(1) + r * (f(0.5) + r * tail))
    return series * np.int32((np.int32(power) + 127) << 23).view(np.float32)


@inlined
def fast_log(x: np.float32) -> np.float32:
    """Return ``log(x)`` for a positive, normal `x`."""
    f = np.float32
    bits = f(x).view(np.int32)
    power = np.int32(bits - 0x3F3504F3) >> 23  # leaves a mantissa within sqrt(2) of 1
    mantissa = np.int32(bits - (power << 23)).view(np.float32)
    z = (mantissa - f(1)) / (mantissa + f(1))
    zz = z * z
    series = f(2) + zz * (f(2 / 3) + zz * (f(2 / 5) + zz * f(2 / 7)))
    return z * series + f(np.int32(power)) * f(math.log(2))
