"""What `screen` returns."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from concordant import limits
from concordant.binary.screening_page import drawing_of, page_of
from concordant.inference import intervals
from concordant.inference.adjusting import FamilyAdjustment
from concordant.inference.display import Printed, with_interval
from concordant.inputs.columns import Array, Flags, Floats, Ints
from concordant.inputs.errors import quoted
from concordant.inputs.options import Alternative, check_choice, whole_number
from concordant.inputs.spelling import readable
from concordant.storage import Stored

if TYPE_CHECKING:
    import pandas
    import polars
    from matplotlib.axes import Axes

Ranking = Literal["auc", "pvalue"]

_ADJUSTED_BY = {
    "fdr": "adjusted by Benjamini and Hochberg's method within each group",
    "holm": "adjusted by Holm's method within each group",
    "bonferroni": "adjusted by Bonferroni's method within each group",
    "none": "not adjusted",
}
_PRINTED_GROUPS = 10
_DRAWN_ROWS = 60


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Screen(Stored, Printed):
    """The result of `screen`: a cell for each group in each column.

    A cell with no case or no control is NaN throughout, and one with a single case or control has
    no `se` or interval. `cases` and `controls` tell which, and the tables give it as `reason`.

    Attributes
    ----------
    groups : ndarray of shape (g,)
        The labels of the groups that were screened, in order.
    names : ndarray of shape (k,)
    reference : label or None
        What the groups stand against. None means the rest.
    auc, se : ndarray of shape (g, k)
        The chance that the group scores higher, with a tie as half, and DeLong's standard error.
    statistic : ndarray of shape (g, k)
        Mann-Whitney's U: the pairs that the group wins.
    pvalue, adjusted_pvalue : ndarray of shape (g, k)
    alternative, adjust : str
        As they were asked for.

    Examples
    --------
    >>> from concordant import screen
    >>> result = screen([0, 0, 0, 1, 1, 1], [[1, 9], [2, 7], [4, 8], [3, 8], [5, 9], [6, 7]])
    >>> result.statistic, result.method
    (array([[8. , 4.5]]), 'exact')
    """

    groups: Array
    names: Array
    reference: Any
    auc: Floats
    se: Floats
    statistic: Floats
    pvalue: Floats
    adjusted_pvalue: Floats
    alternative: Alternative
    adjust: FamilyAdjustment
    _sizes: NDArray[np.int64]
    """Cases and controls, of shape (2, g, k), or (2, g, 1) if they are the same in all columns."""
    _exact: Flags
    _approximation: str

    @property
    def cases(self) -> NDArray[np.int64]:
        """The group's rows that have a score, for each cell."""
        return np.broadcast_to(self._sizes[0], self.auc.shape)

    @property
    def controls(self) -> NDArray[np.int64]:
        """The rows that they stand against, for each cell."""
        return np.broadcast_to(self._sizes[1], self.auc.shape)

    @property
    def method(self) -> str:
        """How the p-values were found. If cells differ, the tables say which used which."""
        if not self._exact.any():
            return self._approximation
        all_exact = (self._exact | np.isnan(self.pvalue)).all()
        return "exact" if all_exact else f"exact or {self._approximation}"

    def ci(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """Each AUC's score interval, as `Roc.ci` gives it. It is not adjusted for the screening.

        Parameters
        ----------
        level : float
            The confidence level.

        Returns
        -------
        low, high : ndarray of shape (g, k)

        Examples
        --------
        >>> from concordant import screen
        >>> low, high = screen([0, 0, 0, 1, 1, 1], [1, 2, 4, 3, 5, 6]).ci()
        >>> bool(low[0, 0] < 8 / 9 < high[0, 0])
        True
        """
        return self._interval(..., level)

    def top(self, n: int = 10, *, by: Ranking = "auc", level: float = 0.95) -> list[dict[str, Any]]:
        """Each group's best columns, best first.

        Parameters
        ----------
        n : int
            Columns for each group.
        by : {"auc", "pvalue"}
            The best AUC is the farthest from 0.5, on the side of the alternative if it has one.
            Each order breaks its ties by the other.
        level : float
            The confidence level of `low` and `high`.

        Returns
        -------
        list of dict
            The keys are group, name, auc, se, low, high, statistic, pvalue, adjusted_pvalue,
            method, cases, controls and reason. An undefined number is None, and `reason` says why.

        Examples
        --------
        >>> from concordant import screen
        >>> result = screen([0, 0, 1, 1], [[1, 9], [3, 8], [2, 1], [4, 2]], names=["age", "dose"])
        >>> [(row["name"], row["auc"]) for row in result.top(2)]
        [('dose', 0.0), ('age', 0.75)]
        """
        return self._records(self._best(n, by), level)

    def to_pandas(self, top: int | None = None, *, level: float = 0.95) -> "pandas.DataFrame":
        """A long table, with a row for each cell and the columns that `top` lists.

        Parameters
        ----------
        top : int, optional
            Keep only so many of each group's best columns.
        level : float
            The confidence level of `low` and `high`.

        Returns
        -------
        pandas.DataFrame

        Examples
        --------
        >>> from concordant import screen
        >>> screen(list("aabb"), [[1, 9], [3, 8], [2, 1], [4, 2]]).to_pandas().auc.tolist()
        [0.25, 1.0, 0.75, 0.0]
        """
        import pandas

        return pandas.DataFrame(self._table(top, level)).infer_objects()

    def to_polars(self, top: int | None = None, *, level: float = 0.95) -> "polars.DataFrame":
        """The table of `to_pandas`, as a Polars frame in which undefined numbers are null.

        Parameters
        ----------
        top, level
            As for `to_pandas`.

        Returns
        -------
        polars.DataFrame

        Examples
        --------
        >>> from concordant import screen
        >>> screen(list("aabb"), [[1, 9], [3, 8], [2, 1], [4, 2]]).to_polars(top=1).shape
        (2, 13)
        """
        import polars

        columns = self._table(top, level)
        plain = {key: v.tolist() if v.dtype == object else v for key, v in columns.items()}
        return polars.DataFrame(plain, strict=False, nan_to_null=True)

    def plot(
        self, ax: "Axes | None" = None, *, top: int | None = None, level: float = 0.95
    ) -> "Axes":
        """Each group's best columns, with their intervals.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
        top : int, optional
            Columns for each group. By default about 20 in all. If the groups need more than 60
            lines, those with the best columns are drawn, and the title says so.
        level : float
            The intervals' confidence level.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> from concordant import screen
        >>> ax = screen([0, 0, 1, 1], [[1, 9], [3, 8], [2, 1], [4, 2]]).plot()
        """
        return drawing_of(self, top, level).draw(ax)

    def to_html(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        top: int | None = None,
        level: float = 0.95,
    ) -> str:
        """One self-contained page with each group's best columns, their figure and the methods.

        Parameters
        ----------
        path : path, optional
            Where to write it, whole or not at all.
        top : int, optional
            Columns for each group. By default 10 in the table, and in the figure as for `plot`.
        level : float
            The intervals' confidence level.

        Returns
        -------
        str
            The page.

        Examples
        --------
        >>> from concordant import screen
        >>> "Mann-Whitney" in screen([0, 0, 1, 1], [[1, 9], [3, 8], [2, 1], [4, 2]]).to_html()
        True
        """
        return page_of(self, top, level, path=path)

    def _drawn(self, top: int | None, level: float) -> tuple[list[dict[str, Any]], str]:
        """The figure's rows and its title."""
        top = max(1, 20 // self.groups.size) if top is None else top
        group, column = self._best(min(_count("top", top), _DRAWN_ROWS), "auc")
        strongest = np.argsort(self._weakness((group[:, 0], column[:, 0])), kind="stable")
        drawn = np.sort(strongest[: _DRAWN_ROWS // column.shape[1]])
        some = f", for {drawn.size} of {len(group):,} groups" if drawn.size < len(group) else ""
        rows = self._records((group[drawn], column[drawn]), level)
        return rows, self._title(column.shape[1]) + some

    def _title(self, shown: int) -> str:
        return f"Best {shown:,} of {_counted(self.names.size, 'column')} against {self._rival()}"

    def _interval(self, cells: Any, level: float) -> tuple[Floats, Floats]:
        auc, smaller = self.auc[cells], np.minimum(self.cases[cells], self.controls[cells])
        q = intervals.score_q(auc, self.se[cells], np.maximum(smaller, 1.0))
        return intervals.wilson(auc, q, intervals.critical_z(level))

    def _weakness(self, cells: Any) -> Floats:
        """Lower for a better AUC. U is exact, so mirrored AUCs come out equal."""
        pairs = self.cases[cells] * self.controls[cells]
        lead = (self.statistic[cells] - pairs / 2) / pairs
        weakness: Floats = {"greater": -lead, "less": lead}.get(self.alternative, -abs(lead))
        return weakness

    def _best(self, n: int, by: Ranking, groups: int | None = None) -> tuple[Ints, Ints]:
        """The positions of the first `groups` groups' best cells, each of shape (groups, n)."""
        n = _count("n", n)
        check_choice("by", by, ("auc", "pvalue"))
        keys = self.pvalue[:groups], self._weakness(slice(groups))
        columns = np.lexsort(keys if by == "auc" else keys[::-1])[:, :n]
        return np.indices(columns.shape)[0], columns

    def _table(self, top: int | None, level: float) -> dict[str, Array]:
        cells = np.indices(self.auc.shape) if top is None else self._best(_count("top", top), "auc")
        return self._columns(cells, level)

    def _columns(self, positions: Any, level: float) -> dict[str, Array]:
        group, column = cells = positions[0].ravel(), positions[1].ravel()
        cases, controls = self.cases[cells], self.controls[cells]
        low, high = self._interval(cells, level)
        methods = np.array([self._approximation, "exact", None])
        reasons = np.array(["a class has no rows", "a class has one row, so no interval", None])
        return {
            "group": self.groups[group],
            "name": self.names[column],
            "auc": self.auc[cells],
            "se": self.se[cells],
            "low": low,
            "high": high,
            "statistic": self.statistic[cells],
            "pvalue": self.pvalue[cells],
            "adjusted_pvalue": self.adjusted_pvalue[cells],
            "method": methods[np.where(cases * controls, self._exact[cells], 2)],
            "cases": cases,
            "controls": controls,
            "reason": reasons[np.minimum(cases, controls).clip(max=2)],
        }

    def _records(self, positions: Any, level: float) -> list[dict[str, Any]]:
        columns = self._columns(positions, level)
        # `tolist` would turn a date in nanoseconds into an integer.
        lists = [list(v) if v.dtype.kind in "mM" else v.tolist() for v in columns.values()]
        return [
            {
                key: value if value == value else None
                for key, value in zip(columns, row, strict=True)
            }
            for row in zip(*lists, strict=True)
        ]

    def _rival(self) -> str:
        return "the rest" if self.reference is None else _label(self.reference)

    def _methods(self) -> str:
        return f"Mann-Whitney, {self.method}, {self.alternative}; {self._adjustment()}"

    def _adjustment(self) -> str:
        return _ADJUSTED_BY[self.adjust]

    def _headline(self) -> str:
        groups, columns = self.auc.shape
        sizes = f"{_counted(columns, 'column')} for {_counted(groups, 'group')}"
        return f"Screen of {sizes} against {self._rival()}"

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        groups = self.groups.size
        facts = [("Test", self._methods())]
        found = np.count_nonzero(self.adjusted_pvalue[:_PRINTED_GROUPS] <= 0.05, axis=1)
        best = self._records(self._best(1, "auc", _PRINTED_GROUPS), 0.95)
        for row, count in zip(best, found, strict=True):
            text = f"{_counted(count, 'column')} with adjusted p <= 0.05; {_stated(row)}"
            facts.append((_label(row["group"]), text))
        if groups > _PRINTED_GROUPS:
            facts.append(("Not shown", _counted(groups - _PRINTED_GROUPS, "group")))
        for what, values in ("No AUC", self.auc), ("No interval", self.se):
            if undefined := np.count_nonzero(np.isnan(values)):
                facts.append((what, f"{_counted(undefined, 'cell')}, with too few rows"))
        return self._headline(), facts


def _count(name: str, value: object) -> int:
    return whole_number(name, value, 1, limits.SCREEN_CELLS)


def _label(label: Any) -> str:
    return quoted(label) if isinstance(label, str | int | float) else quoted(readable(label))


def _counted(number: Any, noun: str) -> str:
    return f"{number:,} {noun}" + "s" * int(number != 1)


def _stated(row: dict[str, Any]) -> str:
    if row["auc"] is None:
        return str(row["reason"])
    auc = f"{row['auc']:.3f}"
    if row["se"] is not None:
        auc = with_interval(row["auc"], row["low"], row["high"])
    return f"best {quoted(row['name'])}, AUC {auc}"
