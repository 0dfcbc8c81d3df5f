"""Which columns to read, as what, and the options for a file that is ambiguous without them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

from concordant.inputs.errors import InputError, quoted
from concordant.inputs.options import check_choice
from concordant.reading.headers import column_positions

Kind: TypeAlias = Literal["number", "amount", "label", "name", "other"]
"""How cells are read. A number is only ranked, whereas the size of an amount matters too.

A label is a class or an event code, and a name is a group's. Any other column is read as numbers
if most of its cells are numbers.
"""


class Role(NamedTuple):
    column: Any
    kind: Kind


@dataclass(frozen=True)
class Selection:
    """The roles by key. A key names its column in batches, and in the messages about it."""

    roles: dict[str, Role]
    all_but: tuple[str, ...] | None = None
    """If given, the columns that are not named here are read too, each under its `other_key`."""

    @property
    def columns(self) -> list[Any]:
        """The columns that a table must have."""
        named = [role.column for role in self.roles.values()]
        return list(dict.fromkeys([*named, *(self.all_but or ())]))

    def without(self, column: Any) -> "Selection":
        roles = {key: role for key, role in self.roles.items() if role.column != column}
        all_but = self.all_but and tuple(name for name in self.all_but if name != column)
        return Selection(roles, all_but)

    def placed(self, names: Sequence[Any]) -> dict[str, Role]:
        """The roles, with each column as its position among these names."""
        places = dict(zip(self.columns, column_positions(names, self.columns), strict=True))
        roles = {key: Role(places[column], kind) for key, (column, kind) in self.roles.items()}
        if self.all_but is not None:
            taken = set(places.values())
            others = [name for at, name in enumerate(names) if name and at not in taken]
            for name, at in zip(others, column_positions(names, others), strict=True):
                roles[other_key(name)] = Role(at, "other")
        return roles


def other_key(name: str) -> str:
    return f"column {name}"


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
        mark = self.separator
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
            raise InputError("`separator` must be one character, not {value}.", value=quoted(mark))

    def allow_only(self, source: str, *allowed: str) -> None:
        for name, value in vars(self).items():
            if value is not None and name not in allowed:
                raise InputError(f"`{name}` does not apply to {source}.")
