"""Parameters of estimators that hold a list of named parts."""

from typing import Any, Self

from sklearn.base import BaseEstimator

from ._estimator import Rule, having, one_of

_ANY_PART = having("get_params") | one_of("drop")


def named_parts(part: Rule) -> Rule:
    """Allow a list of (name, estimator) pairs whose names can prefix parameters."""
    return Rule(
        f"a list of pairs, each a distinct name without '__' and {part.description}",
        lambda pairs: (
            isinstance(pairs, list | tuple)
            and all(isinstance(pair, tuple) and len(pair) == 2 for pair in pairs)
            and all(
                isinstance(name, str) and "__" not in name and part.allows(estimator)
                for name, estimator in pairs
            )
            and len(dict(pairs)) == len(pairs) > 0
        ),
    )


class Composite(BaseEstimator):
    """Expose the parts listed in the parameter `_parts` as ``name__parameter``."""

    _parts: str

    def _named(self) -> dict[str, Any]:
        pairs = getattr(self, self._parts)
        return dict(pairs) if named_parts(_ANY_PART).allows(pairs) else {}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters, and if `deep` those of each named part."""
        params = super().get_params(deep=deep)
        for name, part in self._named().items() if deep else ():
            params[name] = part
            inner = {} if part == "drop" else part.get_params()
            params |= {f"{name}__{k}": v for k, v in inner.items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters; a part's name replaces it and ``name__x`` reaches inside."""
        if self._parts in params:
            setattr(self, self._parts, params.pop(self._parts))
        named = self._named()
        if named.keys() & params.keys():
            pairs = [(name, params.pop(name, part)) for name, part in named.items()]
            setattr(self, self._parts, pairs)
            named = dict(pairs)
        for name in params:
            if named.get(part := name.partition("__")[0]) == "drop":
                raise ValueError(f"Cannot set {name}, since {part} is dropped.")
        return super().set_params(**params)
