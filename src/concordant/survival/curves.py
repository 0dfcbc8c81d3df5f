"""Predicted curves as a score: each pair is judged at the time of its leading event."""

from dataclasses import dataclass

import numpy as np

from concordant import limits
from concordant.inputs.columns import Column, Data, Ints, Keys, as_columns
from concordant.inputs.errors import InputError
from concordant.inputs.options import check_limit
from concordant.inputs.rows import Rows, usable_rows
from concordant.inputs.scales import KEY_DTYPES, on_one_scale, some_values
from concordant.pairs.ordered.windows import Windows, find_windows
from concordant.survival.counting import PairRule


@dataclass
class Curves:
    """A matrix with a row for each subject and a column for each time."""

    columns: list[Column]
    """For `usable_rows` to check."""
    matrix: Keys | None = None
    """The caller's own, if it needs no conversion. Its first column then stands for all."""

    @classmethod
    def read(cls, name: str, data: Data) -> "Curves":
        # Checking a row-major matrix column by column would take longer than counting its pairs.
        if (
            type(data) is np.ndarray
            and data.ndim == 2
            and data.dtype in KEY_DTYPES
            and not np.isnan(data.min() if data.size else np.nan)
        ):
            return cls([Column(name, data[:, 0])], data)
        return cls(as_columns(name, data)[0])

    @property
    def shape(self) -> tuple[int, int]:
        width = len(self.columns) if self.matrix is None else self.matrix.shape[1]
        return self.columns[0].values.size if self.columns else 0, width

    def windows(self, rule: PairRule, rows: Rows, column: Ints, reverse: bool) -> Windows:
        """The scores for `rule`, when the k-th row in time order selects column[k]."""
        if self.matrix is None:
            scores = np.array(on_one_scale(*(part.take(rows.kept) for part in self.columns))).T
        else:
            scores = rows.select(self.matrix)
        # No pair is led from a later column, so the last window may as well take those rows.
        column = np.minimum(column, column[rule.leads].max(initial=0))
        return find_windows(scores, rule.line.rows, column, rule.line.starts, reverse)


def read_grid(times: Data | float, curves: Curves, name: str) -> Column:
    """The time of each column of the curves in the argument `name`."""
    grid = some_values("times", times)
    usable_rows([grid], nan_policy=None)
    (height, width), size = curves.shape, grid.values.size
    check_limit("`times`", size, limits.TIMES, "Use a coarser grid.")
    if width != size:
        raise InputError(
            f"`{name}` has {width:,} column(s) but there are {size:,} `times`. It needs a row for "
            "each subject and a column for each time."
            + (" Transpose it, with .T." if height == size else "")
        )
    return grid


def select_columns(time: Column, grid: Column, order: Ints) -> Ints:
    """For the rows in this order, the last column whose time is not later, or else the first."""
    keys, cuts = on_one_scale(time, grid)
    if (falls := cuts[1:] <= cuts[:-1]).any():
        position = int(np.argmax(falls)) + 1
        raise InputError(
            f"`times` must ascend, with no repeat, but entry {position} does not. Sort them, and "
            "the curves' columns with them."
        )
    return np.maximum(cuts.searchsorted(keys.take(order), "right") - 1, 0)
