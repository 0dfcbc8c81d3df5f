"""`explain`: four routes to one number, each taken separately in exact arithmetic."""

import textwrap
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from concordant.binary.roc_analysis import Roc, roc
from concordant.inputs.columns import Array, Data
from concordant.inputs.errors import quoted
from concordant.inputs.options import Direction, NanPolicy
from concordant.pairs.sorting.ordering import order_rows, sort_in_place
from concordant.pairs.two_classes.classes import count_class_pairs
from concordant.storage import Stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAWN_CASES, _DRAWN_CONTROLS = 12, 24


@dataclass(frozen=True, repr=False)
class Explanation(Stored):
    """The AUC as an area, a share of pairs, a rank statistic and a share of lattice cells.

    Made by `explain`. It prints as a worked example.

    Attributes
    ----------
    area, pair_share, u_share, lattice_share : Fraction
        The AUC by each of the four routes.
    rank_sum : Fraction
        The sum of the cases' midranks.
    roc : Roc
        The curve of the same rows.
    lattice : str
        The lattice, or an even sample of its rows and columns, as text.
    """

    area: Fraction
    pair_share: Fraction
    u_share: Fraction
    lattice_share: Fraction
    rank_sum: Fraction
    roc: Roc
    lattice: str

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the lattice of pairs, as `Roc.plot_lattice` does.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            By default a new figure's.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> explain([0, 0, 1, 1], [1, 3, 2, 4]).plot().get_title()
        'AUC = (won + tied / 2) / all pairs = 0.750'
        """
        return self.roc.plot_lattice(ax)

    def to_dict(self) -> dict[str, Any]:
        """Give plain values for JSON, with each fraction as text."""
        routes = ("area", "pair_share", "u_share", "lattice_share")
        shares = {route: str(getattr(self, route)) for route in routes}
        return {
            "estimate": float(self.area),
            **shares,
            "n": self.roc.n,
            "dropped": self.roc.dropped,
        }

    def __repr__(self) -> str:
        m, n, pairs = self.roc.cases, self.roc.controls, self.roc.pairs
        total, u = f"{m * n:,}", _halves(self.u_share * m * n)
        steps = (
            f"Area. The ROC curve has {self.roc._evidence.tally.keys.size:,} straight segments. "
            f"The trapezoids under them add up to {self.area}.",
            f"Pairs. The case wins {pairs.concordant:,} pairs, loses {pairs.discordant:,} and ties "
            f"{pairs.tied_score:,}. With a tie as half, that is "
            f"{_halves(self.pair_share * m * n)} of {total}, or {self.pair_share}.",
            f"Ranks. Among all {m + n:,} rows the cases' midranks sum to {_halves(self.rank_sum)}. "
            f"Less the least possible sum, {m * (m + 1) // 2:,}, that leaves Mann-Whitney's "
            f"U = {u}, and U / {total} = {self.u_share}.",
            f"Lattice. Put the cases up the side and the controls along the bottom, strongest "
            f"score first. Each cell is a pair, and the ROC curve is a path between the cells. "
            f"Under it lie {_halves(self.lattice_share * m * n)} of {total}, "
            f"or {self.lattice_share}.",
        )
        dropped = f" ({self.roc.dropped:,} rows dropped)" if self.roc.dropped else ""
        return "\n\n".join(
            [
                f"{m:,} cases and {n:,} controls make {total} pairs{dropped}.",
                *(
                    textwrap.fill(f"{number}. {step}", 78, subsequent_indent="   ")
                    for number, step in enumerate(steps, 1)
                ),
                self.lattice,
                f"All four are the AUC: {self.area} = {float(self.area):.6g}",
            ]
        )


def explain(
    y_true: Data,
    y_score: Data,
    *,
    pos_label: Any = None,
    direction: Direction = "higher",
    nan_policy: NanPolicy = "raise",
) -> Explanation:
    """Show on your own data that the area under the curve is the share of pairs won.

    Four routes to the AUC are each taken separately, in exact arithmetic. A tie counts half.

    Parameters
    ----------
    y_true, y_score : array-like of shape (n,)
        Two labels, and a score that is higher for cases.
    pos_label, direction, nan_policy
        As in `auc`.

    Returns
    -------
    Explanation
        Print it to read the four routes.

    References
    ----------
    Bamber (1975). The area above the ordinal dominance graph and the area below the receiver
    operating characteristic graph. Journal of Mathematical Psychology 12, 387-415.

    Examples
    --------
    >>> shown = explain([0, 0, 1, 1], [1, 2, 2, 3])
    >>> shown.area, shown.pair_share == shown.u_share == shown.lattice_share == shown.area
    (Fraction(7, 8), True)
    """
    options: dict[str, Any] = {"direction": direction, "nan_policy": nan_policy}
    return explain_curve(roc(y_true, y_score, pos_label=pos_label, **options))


def explain_curve(result: Roc) -> Explanation:
    """Of a curve that holds unweighted rows."""
    scores = result._row_scores()
    keys, is_case = scores.keys, scores.is_case
    cases, controls = keys.compress(is_case), keys.compress(~is_case)
    pairs = cases.size * controls.size
    won, _, tied = count_class_pairs(cases, controls)
    sort_in_place(cases, controls)
    rank_sum = _rank_sum(keys, is_case)
    return Explanation(
        area=_trapezoids(result) / pairs,
        pair_share=(won + Fraction(tied, 2)) / pairs,
        u_share=(rank_sum - cases.size * (cases.size + 1) // 2) / pairs,
        lattice_share=_cells_under_path(cases, controls) / pairs,
        rank_sum=rank_sum,
        roc=result,
        lattice=_draw(result, cases, controls),
    )


def _trapezoids(result: Roc) -> Fraction:
    across, up = result._evidence.curve.reached.astype(np.int64)
    return Fraction(int(np.diff(across) @ (up[1:] + up[:-1])), 2)


def _rank_sum(keys: Array, is_case: Array) -> Fraction:
    rows, first = order_rows(keys)
    starts = np.append(np.flatnonzero(first), keys.size)
    twice_midrank = np.repeat(starts[:-1] + starts[1:] + 1, np.diff(starts))
    return Fraction(int(twice_midrank.sum(where=is_case[rows])), 2)


def _cells_under_path(cases: Array, controls: Array) -> Fraction:
    """Column by column: whole cells up to where the path enters, and half of each tied block."""
    starts = np.flatnonzero(np.append(True, controls[1:] != controls[:-1]))
    widths, scores = np.diff(starts, append=controls.size), controls[starts]
    enters, leaves = (cases.size - cases.searchsorted(scores, side) for side in ("right", "left"))
    return int(widths @ enters) + Fraction(int(widths @ (leaves - enters)), 2)


def _draw(result: Roc, cases: Array, controls: Array) -> str:
    rows, columns = _evenly(cases, _DRAWN_CASES), _evenly(controls, _DRAWN_CONTROLS)[::-1]
    names = [quoted(value) for value in result._scale.values(rows).tolist()]
    width = max(map(len, names))
    lines = [
        f"   {name:>{width}} | "
        + " ".join(
            "#" if case > control else "/" if case == control else "." for control in columns
        )
        for name, case in zip(names, rows, strict=True)
    ]
    first, last = map(quoted, result._scale.values(columns[[0, -1]]).tolist())
    margin = " " * (width + 4)
    lines += [f"{margin}+{'--' * columns.size}", f"{margin}  controls from {first} to {last}"]
    if rows.size < cases.size or columns.size < controls.size:
        lines.append(f"{margin}  (an even sample of {rows.size} cases and {columns.size} controls)")
    return "\n".join(["   cases   # won   / tied   . lost", *lines])


def _evenly(ascending: Array, most: int) -> Array:
    count = min(most, ascending.size)
    return ascending[(2 * np.arange(count) + 1) * ascending.size // (2 * count)]


def _halves(value: Fraction) -> str:
    return f"{int(value):,}" + (".5" if value.denominator == 2 else "")
