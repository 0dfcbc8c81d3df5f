"""In place of `pycox.evaluation.concordance.concordance_td`."""

import numpy as np

from concordant.dropin.arguments import from_zero, numbers
from concordant.inputs.columns import Data, as_array
from concordant.inputs.errors import InputError
from concordant.inputs.labels import EVENT
from concordant.inputs.options import check_choice
from concordant.inputs.rows import usable_rows
from concordant.pairs.ordered.risk_sets import count_tied_events
from concordant.pairs.ordered.sweep import Side, sweep
from concordant.pairs.sorting.ordering import rank_rows
from concordant.survival.counting import PairRule, WeightedPairs, no_pairs
from concordant.survival.curves import Curves
from concordant.survival.sample import follow_up
from concordant.survival.timeline import build_timeline


def concordance_td(
    durations: Data, events: Data, surv: Data, surv_idx: Data, method: str = "adj_antolini"
) -> float:
    """Antolini's C of survival curves: the row with the earlier event should have the lower one.

    Parameters
    ----------
    durations, events : array-like of shape (n,)
        Each row's time, and 1 for an event or 0 if it is censored.
    surv : array-like of shape (k, n)
        The curves, one in each column.
    surv_idx : array-like of shape (n,)
        The row of `surv` that belongs to each duration.
    method : {"adj_antolini", "antolini"}
        "antolini" gives tied curves no credit. "adj_antolini" gives them half, and counts pairs
        at one time twice. Two events at one time earn 1 if their curves tie, and a half if not.

    Returns
    -------
    float
        The credit of the average pair.

    References
    ----------
    Antolini, Boracchi and Biganzoli (2005), Statistics in Medicine 24, 3927-3944.

    Examples
    --------
    >>> concordance_td([1, 2, 3], [1, 1, 0], [[0.7, 0.9, 0.8], [0.6, 0.5, 0.5]], [0, 1, 1])
    0.8333333333333334
    """
    check_choice("method", method, ("adj_antolini", "antolini"))
    time, event = numbers("durations", durations), numbers("events", events)
    curves, index = Curves.read("surv", as_array("surv", surv)[0].T), numbers("surv_idx", surv_idx)
    rows = usable_rows([time, event, index, *curves.columns], nan_policy=None)
    line = build_timeline(follow_up(rows, from_zero(time), event), None)
    column = index.values.take(line.rows)
    if not (
        column.dtype.kind in "iu"
        and 0 <= column[0] <= column[-1] < curves.shape[1]
        and np.where(line.new_time[1:], column[1:] >= column[:-1], column[1:] == column[:-1]).all()
    ):
        raise InputError(
            "`surv_idx` must give each duration one row of `surv`, and a longer duration no "
            "earlier row."
        )
    rule = PairRule(line, line.status == EVENT)
    rule.windows = curves.windows(rule, rows, column.astype(np.int64), reverse=True)
    won, lost, tied = WeightedPairs(rule, None).count(may_be_none=True)
    credit, pairs = won, won + lost + tied
    if method == "adj_antolini":
        more_credit, more_pairs = _at_one_time(rule)
        credit, pairs = credit + tied / 2 + more_credit, pairs + more_pairs
    if not pairs:
        raise no_pairs(rule)
    return credit / pairs


def _at_one_time(rule: PairRule) -> tuple[float, float]:
    """The credit and the number of pairs that "adj_antolini" adds within each time."""
    assert rule.windows is not None
    line, ones = rule.line, np.ones(rule.leads.size)
    starts, time = np.append(np.flatnonzero(line.new_time), ones.size), np.cumsum(line.new_time) - 1
    # Ranks within each time, so that the sweep's tree for a time is no larger than its rows.
    rank = rank_rows(time * ones.size + rule.windows.rank).rank
    rank -= np.minimum.reduceat(rank, starts[:-1])[time]
    levels = np.maximum.reduceat(rank, starts[:-1]).astype(np.int64) + 1
    sides = Side(rank, rule.leads), Side(rank, ones > 0), line.block_stop
    won, lost, tied, _ = sweep(starts, levels, *sides, backward=True)
    unlike, alike = count_tied_events(
        line.block_start, rank, ones, rule.leads * ones, np.zeros(levels.max())
    )
    return won + tied / 2 + 2 * alike + unlike, won + lost + tied + 2 * (alike + unlike)
