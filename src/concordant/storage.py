"""What a result works out on demand, and what it keeps when pickled."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError

Value = TypeVar("Value")

FORMAT = 1


class lazy(Generic[Value]):  # noqa: N801
    """`cached_property` without Python 3.11's shared lock, which a fork can strand."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value


class Stored:
    """Pickles with a format number, and without what can be worked out again."""

    def __getstate__(self) -> dict[str, Any]:
        kind = type(self)
        state = {
            k: v for k, v in vars(self).items() if not isinstance(getattr(kind, k, None), lazy)
        }
        return {"format": FORMAT, "state": state}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        if stored["format"] > FORMAT:
            raise InputError(
                "This was stored by a later release of concordant. Upgrade to open it."
            )
        vars(self).update(stored["state"])


def frozen(array: Array) -> Array:
    array.flags.writeable = False
    return array
