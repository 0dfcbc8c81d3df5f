"""Opening what earlier releases stored.

Format 1 pickles name classes by modules that are gone. The finder here serves those names to
`pickle.load`. It is set up when the package is imported, so it loads nothing until it is asked.
"""

import sys
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_FORMER = frozenset(
    f"concordant.{module}"
    for module in (
        *("binary.area", "binary.operating", "binary.roc"),
        *("inference.difference", "inference.many"),
        *("pairs.ordering", "pairs.summary", "pairs.tally"),
        "survival.time_roc",
        *("tables", "tables.findings", "tables.request", "tables.results"),
    )
)


class _FormerModules:
    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name in _FORMER else None

    def create_module(self, _: ModuleSpec) -> None:
        """The usual, empty module will do."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_former_class, module.__name__)


def _former_class(module: str, name: str) -> Any:
    if name[:1].isupper() and name in (classes := import_module(f"{__name__}.format1").CLASSES):
        return classes[name]
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


sys.meta_path.append(_FormerModules())
