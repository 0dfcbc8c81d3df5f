"""How much fits under a cap on the whole process. The sizes here are measured peaks."""

import re
from functools import cached_property

from concordant.evaluation.options import Request
from concordant.inputs.errors import InputError, quoted
from concordant.limits import LEAST_MEMORY

LIBRARIES = 330 * 10**6
"""What Python, Numba, Arrow and DuckDB take before any row is read."""

_SURELY_AVAILABLE = 10**9


def row_bytes(request: Request) -> int:
    """What evaluating one row in memory takes, beyond the row itself."""
    ranked = request.survival or len(request.roles) > 2
    per_score = 70 if ranked else 48
    if request.survival:
        per_score += 60 * (request.times is not None)
    elif request.needing_rows:
        per_score += 40 if request.n_resamples is None else 200
    return 60 * request.survival + 12 * len(request.roles) + per_score * len(request.scores)


def group_bytes(request: Request) -> int:
    """What one group's results take until they are printed."""
    estimates = len(request.scores) * (1 + len(request.times or ()))
    return estimates * (3000 if request.needing_rows is None else 6000)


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
        import duckdb

        # DuckDB's default is 80% of the machine's memory, or of the container's.
        with duckdb.connect() as connection:
            limit = connection.sql("SELECT current_setting('memory_limit')").fetchall()[0][0]
        return max(LEAST_MEMORY, _in_bytes(limit) * 5 // 8)

    @property
    def for_rows(self) -> int:
        return self.total - LIBRARIES - self._set_aside

    def set_aside(self, size: int) -> None:
        self._set_aside += size

    def refuse_if_stated(self, source: str) -> None:
        if self._stated is not None:
            raise InputError(f"`memory` does not apply to {source}.")

    def holds(self, size: int) -> bool:
        small = self._stated is None and size + self._set_aside < _SURELY_AVAILABLE
        return small or size <= self.for_rows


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
