"""Which columns to read, as what, and the options for a file that is ambiguous without them."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from concordant.inputs.errors import InputError, quoted
from concordant.inputs.options import check_choice

Kind: TypeAlias = Literal["number", "amount", "label", "name"]
"""How cells are read. A number is only ranked, whereas the size of an amount matters too.

A label is a class or an event code, and a name is a group's.
"""


class Role(NamedTuple):
    column: Any
    kind: Kind


@dataclass(frozen=True)
class Selection:
    """The roles by key. A key names its column in batches, and in the messages about it."""

    roles: dict[str, Role]

    @property
    def columns(self) -> list[Any]:
        return list(dict.fromkeys(role.column for role in self.roles.values()))


@dataclass(frozen=True)
class FileOptions:
    sheet: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        check_choice("decimal", self.decimal, (None, ".", ","))
        for name, kind in ("sheet", str | int), ("separator", str), ("encoding", str):
            if not isinstance(value := getattr(self, name), kind | None):
                raise InputError(
                    "`{name}` must be text, not {value}.", name=name, value=quoted(value)
                )

    def allow_only(self, source: str, *allowed: str) -> None:
        for name, value in vars(self).items():
            if value is not None and name not in allowed:
                raise InputError(f"`{name}` does not apply to {source}.")
