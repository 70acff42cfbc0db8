"""What every estimator here shares: parameter rules and all-or-nothing fitting."""

import math
from collections.abc import Callable
from functools import wraps
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

Method = TypeVar("Method", bound=Callable[..., Any])


class Rule(NamedTuple):
    """What a parameter may be. ``a | b`` allows either."""

    description: str
    allows: Callable[[Any], Any]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(
            f"{self.description} or {other.description}",
            lambda value: self.allows(value) or other.allows(value),
        )

    def check(self, name: str, value: Any) -> None:
        """Raise a ValueError that names the parameter, unless `value` is allowed."""
        if not self.allows(value):
            raise ValueError(f"{name} must be {self.description}, got {value!r}.")


def integer(low: int = 1, high: float = math.inf) -> Rule:
    """Allow the integers from `low` to `high`."""
    return Rule(
        f"an integer in [{low}, {high:g}]",
        lambda v: (
            isinstance(v, Integral)
            and not isinstance(v, bool)
            and low <= int(v) <= high
        ),
    )


def number(low: float = 0, high: float = math.inf, *, strict: bool = False) -> Rule:
    """Allow the finite numbers from `low` to `high`, less the ends if `strict`."""
    opening, closing = "()" if strict else "[]"
    return Rule(
        f"a finite number in {opening}{low:g}, {high:g}{closing}",
        lambda v: (
            isinstance(v, Real)
            and math.isfinite(v)
            and (low < float(v) < high if strict else low <= float(v) <= high)
        ),
    )


def one_of(*options: str) -> Rule:
    """Allow the given strings."""
    return Rule(
        " or ".join(map(repr, options)), lambda v: isinstance(v, str) and v in options
    )


def having(*methods: str) -> Rule:
    """Allow estimators with the given methods."""
    return Rule(
        f"an estimator with {' and '.join(methods)}",
        lambda v: not isinstance(v, type) and all(hasattr(v, name) for name in methods),
    )


NONE = Rule("None", lambda value: value is None)
FLAG = Rule("True or False", lambda value: isinstance(value, bool | np.bool_))
POSITIVE = number(strict=True)
JOBS = NONE | Rule("a nonzero integer", lambda v: isinstance(v, Integral) and v != 0)


def check_rules(estimator: Any) -> None:
    """Check the parameters against `_rules`. Kernels trust them, even after `fit`."""
    for name, rule in getattr(estimator, "_rules", {}).items():
        rule.check(f"{type(estimator).__name__}'s {name}", getattr(estimator, name))


def atomic(method: Method) -> Method:
    """Check the estimator's `_rules`, run `method`, and undo it if it fails.

    Methods must therefore rebind fitted attributes, never change them in place.
    """

    @wraps(method)
    def checked(self: Any, *args: Any, **kwargs: Any) -> Any:
        check_rules(self)
        before = dict(vars(self))
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    return cast(Method, checked)


def forget_fit(estimator: Any) -> None:
    """Drop what an earlier fit learned."""
    for name in [name for name in vars(estimator) if name.endswith("_")]:
        delattr(estimator, name)
