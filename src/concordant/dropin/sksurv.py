"""In place of the concordance indices and the dynamic AUC of `sksurv.metrics`."""

import math
import warnings
from typing import Any, TypeAlias

import numpy as np

from concordant.binary.auc import auc
from concordant.dropin.arguments import by_value, from_zero, named, numbers
from concordant.inputs.columns import Column, Data, Floats, Ints, Keys, as_columns
from concordant.inputs.errors import InputError, UndefinedError
from concordant.inputs.labels import EVENT
from concordant.inputs.options import number_between
from concordant.inputs.rows import usable_rows
from concordant.inputs.scales import as_keys, one_value, some_values
from concordant.pairs.counts import share_won
from concordant.pairs.ordered.sweep import Side, Weights, sweep
from concordant.pairs.sorting.ordering import order_rows, ranks_from
from concordant.survival.counting import PairRule, no_pairs
from concordant.survival.sample import Followup, follow_up
from concordant.survival.timeline import CensoringCurve, Timeline, build_timeline, inverse_censoring

Counted: TypeAlias = tuple[float, int, int, int, int]


def concordance_index_censored(
    event_indicator: Data, event_time: Data, estimate: Data, tied_tol: float = 1e-8
) -> Counted:
    """Harrell's C, where a higher `estimate` means an earlier event. Tied scores count half.

    Parameters
    ----------
    event_indicator, event_time, estimate : array-like of shape (n,)
        Whether each row had the event, its time, and its risk.
    tied_tol : float
        Risks at most this far apart tie.

    Returns
    -------
    cindex : float
    concordant, discordant, tied_risk : int
        The comparable pairs of each kind.
    tied_time : int
        The pairs of an event and a row censored at the same time.

    Examples
    --------
    >>> concordance_index_censored([True, False, True], [1, 1, 2], [3, 1, 2])
    (1.0, 2, 0, 0, 1)
    """
    time, event = numbers("event_time", event_time), numbers("event_indicator", event_indicator)
    risk = numbers("estimate", estimate)
    followup = follow_up(usable_rows([time, event, risk], nan_policy=None), from_zero(time), event)
    return _Pairs(followup, risk, tied_tol).counted()


def concordance_index_ipcw(
    survival_train: Data,
    survival_test: Data,
    estimate: Data,
    tau: float | None = None,
    tied_tol: float = 1e-8,
) -> Counted:
    """Uno's C, where a higher `estimate` means an earlier event. Tied scores count half.

    As in scikit-survival, a pair weighs 1 / G(t)^2, where `c_index` takes G just before t.

    Parameters
    ----------
    survival_train, survival_test : structured arrays with the fields (event, time)
        The rows that give the censoring curve G, and those that are ranked.
    estimate : array-like of shape (n,)
        Each test row's risk.
    tau : float, optional
        Only events before this time count.
    tied_tol : float
        Risks at most this far apart tie.

    Returns
    -------
    tuple
        As `concordance_index_censored`. The four counts ignore the weights and `tau`.

    References
    ----------
    Uno, Cai, Pencina, D'Agostino and Wei (2011), Statistics in Medicine 30, 1105-1117.

    Examples
    --------
    >>> rows = np.array([(1, 1), (0, 2), (1, 3), (1, 4)], [("event", "?"), ("time", "f8")])
    >>> concordance_index_ipcw(rows, rows, [4, 3, 1, 2], tau=3)
    (1.0, 3, 1, 0, 0)
    """
    risk, cut = numbers("estimate", estimate), None if tau is None else one_value("tau", tau)
    followup, censoring = _follow_up(survival_train, survival_test, [risk], cut)
    pairs = _Pairs(followup, risk, tied_tol)
    time, leads = followup.time.take(pairs.line.rows), pairs.line.status == EVENT
    if followup.horizons is not None:
        leads &= time < followup.horizons[0]
    weight = inverse_censoring(censoring.at(time), leads, "Set `tau` below its last time.")
    return share_won(*pairs.count(weight**2)), *pairs.counted()[1:]


def cumulative_dynamic_auc(
    survival_train: Data,
    survival_test: Data,
    estimate: Data,
    times: Data | float,
    tied_tol: float = 1e-8,
) -> tuple[Floats, float]:
    """The AUC at each time, where a higher `estimate` means an earlier event. Ties count half.

    As in scikit-survival, a case weighs 1 / G(t), where `dynamic_auc` takes G just before t.

    Parameters
    ----------
    survival_train, survival_test : structured arrays with the fields (event, time)
        The rows that give the censoring curve G, and those that are ranked.
    estimate : array-like of shape (n,) or (n, k)
        Each test row's risk, perhaps at each of the distinct times in ascending order.
    times : array-like
        They are sorted, and repeats are dropped.
    tied_tol : float
        A risk ties with the next one if they are at most this far apart.

    Returns
    -------
    auc : ndarray of shape (k,)
        NaN, with a warning, at a time before the first event.
    mean_auc : float
        Their mean, weighted by the fall of the Kaplan-Meier curve up to each time.

    Examples
    --------
    >>> rows = np.array([(1, 1), (1, 2), (1, 3), (0, 4)], [("event", "?"), ("time", "f8")])
    >>> cumulative_dynamic_auc(rows, rows, [4, 1, 3, 2], [1, 2])
    (array([1. , 0.5]), 0.75)
    """
    risks = [by_value(column) for column in as_columns("estimate", estimate)[0]]
    cuts = some_values("times", times)
    usable_rows([cuts], nan_policy=None)
    followup, censoring = _follow_up(survival_train, survival_test, risks, cuts)
    assert followup.horizons is not None
    line, horizons = build_timeline(followup, None), np.unique(followup.horizons)
    if len(risks) not in (1, horizons.size):
        raise InputError(f"`estimate` must have 1 or {horizons.size} columns, not {len(risks)}.")
    time, is_event = followup.time.take(line.rows), line.status == EVENT
    ended = time.searchsorted(horizons, "right")
    is_event[ended[-1] :] = False
    if ended[-1] == time.size or not is_event.any():
        raise UndefinedError("`times` must reach the first event, and stay below the last time.")
    case_weight = inverse_censoring(censoring.at(time), is_event, "Choose earlier `times`.")
    ranks = [_chained_ranks(risk, _tolerance(tied_tol)).take(line.rows) for risk in risks]
    areas = np.full(horizons.size, np.nan)
    for k in np.flatnonzero(ended > is_event.argmax()):
        is_case = np.arange(time.size) < ended[k]
        weight = np.where(is_case, case_weight, 1)  # 0 for a row censored by then
        areas[k] = auc(is_case, ranks[k % len(ranks)], sample_weight=weight)
    if np.isnan(areas[0]):
        warnings.warn("The AUC is NaN at `times` before the first event.", stacklevel=2)
    ones = np.ones(time.size)
    survival = line.survival_before(ones, line.at_risk(ones))[ended]
    return areas, float(np.average(areas, weights=-np.diff(survival, prepend=1)))


class _Pairs:
    """The pairs when near risks tie. Nearness is not transitive, so ranks cannot merge."""

    def __init__(self, followup: Followup, risk: Column, tied_tol: float) -> None:
        keys = as_keys(risk)[0]
        self.line = line = build_timeline(followup, keys)
        distinct = np.empty(line.levels[0], keys.dtype)
        distinct[line.rank] = keys.take(line.rows)
        self._lowest_near = _lowest_near(distinct, _tolerance(tied_tol))

    def count(self, weight: Weights) -> tuple[float, float, float]:
        """Concordant, discordant and tied pairs, when each row that leads has this weight."""
        line, lowest = self.line, self._lowest_near
        followers = Side(line.rank, np.ones_like(weight))

        def standing_at(rank: Ints) -> tuple[float, float, float]:
            sides = Side(rank, weight), followers, line.block_stop
            return sweep(line.starts, line.levels, *sides, backward=True)[:3]

        if lowest is None:
            won, lost, tied = standing_at(line.rank)
        else:  # a leader wins below the lowest risk near its own, and loses above the highest
            highest = lowest.searchsorted(np.arange(lowest.size), "right").astype(np.int32) - 1
            won, *others = standing_at(lowest[line.rank])
            lost = standing_at(highest[line.rank])[1]
            tied = sum(others) - lost
        if not won + lost + tied:
            raise no_pairs(PairRule(line, weight > 0))
        return won, lost, tied

    def counted(self) -> Counted:
        won, lost, tied = map(int, self.count(self.line.status == EVENT))
        return share_won(won, lost, tied), won, lost, tied, _censored_ties(self.line)


def _tolerance(tied_tol: float) -> float:
    return number_between("tied_tol", tied_tol, 0, math.inf, closed=True)


def _gaps(higher: Keys, lower: Keys) -> Any:
    with np.errstate(invalid="ignore", over="ignore"):
        return higher - lower if higher.dtype.kind == "f" else (higher - lower).view(np.uint64)


def _lowest_near(distinct: Keys, tolerance: float) -> Ints | None:
    """For each ascending value, the first that is near it. None if no two are near."""
    near = np.flatnonzero(_gaps(distinct[1:], distinct[:-1]) <= tolerance) + 1
    if not near.size:
        return None
    lowest, values = np.arange(distinct.size, dtype=np.int32), distinct[near]
    # A search on the gaps themselves, since value - tolerance would round differently.
    for power in reversed(range(near.size.bit_length())):
        trial = np.maximum(lowest[near] - 2**power, 0)
        lowest[near] = np.where(_gaps(values, distinct[trial]) <= tolerance, trial, lowest[near])
    return lowest


def _chained_ranks(risk: Column, tolerance: float) -> Ints:
    """Ranks that neighbours share when they are near."""
    keys = as_keys(risk)[0]
    order = order_rows(keys)
    ascending = keys.take(order.rows)
    order.first[1:] &= _gaps(ascending[1:], ascending[:-1]) > tolerance
    return ranks_from(order).rank


def _censored_ties(line: Timeline) -> int:
    """The pairs of an event and a row censored at the same time."""
    after_events = np.flatnonzero(~line.new_time & (line.block_start == np.arange(line.rows.size)))
    others = line.block_stop[after_events] - after_events
    return int(others @ (after_events - line.block_start[after_events - 1]))


def _follow_up(
    train: Data, test: Data, risks: list[Column], horizons: Column | None
) -> tuple[Followup, CensoringCurve]:
    time, event = _fields("survival_test", test)
    rows, training = (
        usable_rows([time, event, *risks], nan_policy=None),
        _fields("survival_train", train),
    )
    with named(**{"censoring[0]": "survival_train", "censoring[1]": "survival_train"}):
        followup = follow_up(rows, time, event, horizons=horizons, censoring=training)
    assert followup.training is not None
    return followup, CensoringCurve.of(followup.training)


def _fields(name: str, rows: Any) -> tuple[Column, Column]:
    fields: Any = getattr(getattr(rows, "dtype", None), "names", None) or ()
    if len(fields) != 2:
        raise InputError(f"`{name}` must be a structured array with the two fields (event, time).")
    return numbers(name, rows[fields[1]]), numbers(name, rows[fields[0]])
