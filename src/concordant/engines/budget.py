"""How much fits under a cap on the whole process. The sizes here are measured peaks."""

import os
import re
from functools import cached_property
from pathlib import Path

from concordant.inputs.errors import InputError, quoted
from concordant.limits import LEAST_MEMORY

_LIBRARIES = 330 * 10**6
"""What Python, Numba and Arrow take, with the batches that are being read."""

_LEAST_FOR_ROWS = 2**25
_MEMBERSHIP, _CONTROL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


class Budget:
    def __init__(self, memory: str | int | None) -> None:
        self._set_aside = 0
        self._stated = None if memory is None else _in_bytes(memory)
        if self._stated is not None and self._stated < LEAST_MEMORY:
            raise InputError(
                f"`memory` must be at least {LEAST_MEMORY // 10**6}MB: it caps the whole process."
            )

    @cached_property
    def total(self) -> int:
        if self._stated is not None:
            return self._stated
        machine = machine_memory()
        return max(machine // 2, min(machine, LEAST_MEMORY))

    @property
    def for_rows(self) -> int:
        return max(self.total - _LIBRARIES, _LEAST_FOR_ROWS) - self._set_aside

    def set_aside(self, size: int) -> None:
        self._set_aside += size

    def refuse_if_stated(self, source: str) -> None:
        if self._stated is not None:
            raise InputError(f"`memory` does not apply to {source}.")

    def holds(self, size: int) -> bool:
        return size <= self.for_rows

    def __str__(self) -> str:
        return f"{self.total / 1e9:.3g}GB"


def machine_memory() -> int:
    """The machine's memory, or the container's if that is less."""
    if not hasattr(os, "sysconf"):
        import duckdb

        limit = duckdb.connect().sql("SELECT current_setting('memory_limit')").fetchall()[0][0]
        return _in_bytes(limit) * 5 // 4  # its default is 80% of the machine's
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for line in _contents(_MEMBERSHIP).splitlines():
        _, controllers, group = line.split(":", 2)
        if name := {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controllers):
            for folder in Path(group), *Path(group).parents:
                limit = _contents(Path(f"{_CONTROL_GROUPS}/{controllers}{folder}", name)).strip()
                limits += [int(limit)] if limit.isdecimal() else []
    return min(limits)


def _contents(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def _in_bytes(memory: str | int) -> int:
    found = re.fullmatch(
        r"\s*(\d{1,18}(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", str(memory), re.IGNORECASE
    )
    if not found:
        raise InputError(
            "`memory` must be a size such as 1GB or 800MB, not {value}.", value=quoted(memory)
        )
    power = " kmgt".index((found[2] or " ").lower())
    return int(float(found[1]) * (1024 if found[3] else 1000) ** power)
