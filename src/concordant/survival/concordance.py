"""`c_index` and `concordance`: the share of comparable pairs that a score puts in order."""

from copy import copy
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from concordant.inference.design import Design, cluster_codes, too_few
from concordant.inference.estimate import PairEstimate
from concordant.inference.intervals import IntervalMethod
from concordant.inputs.columns import Array, Column, Data, as_column
from concordant.inputs.errors import InputError, quoted
from concordant.inputs.labels import COMPETING, EVENT
from concordant.inputs.options import NanPolicy, check_choice
from concordant.inputs.plain import are_bare, are_plain
from concordant.inputs.rows import Rows, optional_column, usable_rows
from concordant.inputs.scales import as_keys, one_value
from concordant.pairs.counts import PairCounts, share_won
from concordant.pairs.ordered.harrell import count_plain_pairs
from concordant.pairs.sorting.gathering import gathered
from concordant.pairs.sorting.groups import group_codes
from concordant.storage import lazy
from concordant.survival.counting import WEIGHTINGS, PairRule, WeightedPairs
from concordant.survival.sample import Followup, event_column, follow_up
from concordant.survival.timeline import CensoringCurve, build_timeline

Weighting: TypeAlias = Literal["harrell", "uno", "peto", "equal"]


def c_index(
    outcome: Data,
    event: Data | None = None,
    *,
    risk: Data | None = None,
    predicted: Data | None = None,
    weighting: Weighting = "harrell",
    tau: Any = None,
    entry: Data | None = None,
    strata: Data | None = None,
    cause: Any = None,
    censoring: tuple[Data, Data] | None = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    nan_policy: NanPolicy = "raise",
) -> float:
    """Chance that the score orders a comparable pair correctly; tied scores count half.

    An event is compared with every row that outlasts it, also one censored at the same time.
    Two events at one time are not compared.

    Parameters
    ----------
    outcome : array-like of shape (n,)
        A time, a measurement or an ordered grade.
    event : array-like of shape (n,) or True, optional
        1 for an event and 0 for a censored row. True says that none is censored.
    risk, predicted : array-like of shape (n,)
        Give one. A higher `risk` means an earlier event; a higher `predicted` a larger outcome.
    weighting : {"harrell", "uno", "peto", "equal"}
        How event times are weighted. "uno" undoes the effect of censoring.
    tau : number, optional
        Only events up to and including this time lead a pair.
    entry : array-like of shape (n,), optional
        A row is at risk on (entry, outcome].
    strata : array-like of shape (n,), optional
        Pairs stay within a stratum, and are then pooled.
    cause : number, optional
        The event code of interest. Other codes but 0 are competing events.
    censoring : (time, event), optional
        Other rows, such as the training set, from which "uno" takes its censoring curve.

    Examples
    --------
    >>> c_index([2, 4, 6, 8], [1, 1, 0, 1], risk=[9, 3, 5, 1])  # 4 of 5 pairs
    0.8
    """
    if (
        tau is entry is strata is cause is censoring is sample_weight is counts is None
        and isinstance(weighting, str)
        and isinstance(nan_policy, str)
        and weighting == "harrell"
        and nan_policy in ("raise", "omit")
        and (share := _plain_c_index(outcome, event, risk, predicted)) is not None
    ):
        return share
    rule, rows, _ = _prepare(
        outcome,
        event,
        risk,
        predicted,
        weighting,
        tau,
        entry,
        strata,
        cause,
        censoring,
        sample_weight,
        counts,
        nan_policy,
    )
    return share_won(*_weigh(rule, rows).count())


def concordance(
    outcome: Data,
    event: Data | None = None,
    *,
    risk: Data | None = None,
    predicted: Data | None = None,
    weighting: Weighting = "harrell",
    tau: Any = None,
    entry: Data | None = None,
    strata: Data | None = None,
    cause: Any = None,
    censoring: tuple[Data, Data] | None = None,
    sample_weight: Data | None = None,
    counts: Data | None = None,
    nan_policy: NanPolicy = "raise",
    cluster: Data | None = None,
) -> "Concordance":
    """The C-index with its pair counts, jackknife error and interval.

    The options are those of `c_index`. Give `cluster` where a subject has several rows.

    Examples
    --------
    >>> concordance([2, 4, 6, 8], [1, 1, 0, 1], risk=[9, 3, 5, 1]).pairs
    PairCounts(concordant=4, discordant=1, tied_score=0, tied_outcome=0, tied_both=0)
    """
    clusters = optional_column("cluster", cluster)
    rule, rows, followup = _prepare(
        outcome,
        event,
        risk,
        predicted,
        weighting,
        tau,
        entry,
        strata,
        cause,
        censoring,
        sample_weight,
        counts,
        nan_policy,
        clusters,
    )
    times = (part.copy() for part in (followup.time, followup.entry) if part is not None)
    design = Design(rows.owned(), (followup.status, *times), cluster_codes(clusters, rows))
    options = [
        f"{weighting.capitalize()} time weights",
        "a higher score means " + ("a larger outcome" if risk is None else "an earlier event"),
        *([f"events up to {quoted(tau)}"] if tau is not None else []),
        *(["delayed entry"] if entry is not None else []),
        *([f"{rule.line.levels.size:,} strata"] if strata is not None else []),
        *([f"cause {quoted(cause)} against competing events"] if cause is not None else []),
        *(["censoring curve from other rows"] if censoring is not None else []),
    ]
    result = Concordance(rule, design, tuple(options))
    result._jackknife  # noqa: B018  a lack of pairs is refused now, not when the result is read
    return result


class _Jackknife(NamedTuple):
    influence: Array
    leads: Array
    follows: Array


class Concordance(PairEstimate):
    """A C-index. Made by `concordance`."""

    measure = "C-index"
    se_method = "jackknife"

    def __init__(self, rule: PairRule, design: Design, options: tuple[str, ...]) -> None:
        self._rule, self._design, self._options = rule, design, options
        self.n, self.dropped = design.n, design.rows.dropped

    @property
    def events(self) -> int:
        """Rows with an event of the cause, also those after `tau`."""
        is_event, counts = self.design.outcome[0] == EVENT, self.design.rows.counts
        return int(np.count_nonzero(is_event) if counts is None else counts[is_event].sum())

    def censored_ties(self) -> int:
        """How many pairs of table rows are an event and another kind of exit at the same time."""
        line = self._rule.line
        after_events = np.flatnonzero(
            ~line.new_time & (line.block_start == np.arange(line.rows.size))
        )
        others = line.block_stop[after_events] - after_events
        return int(others @ (after_events - line.block_start[after_events - 1]))

    def to_dict(self, level: float = 0.95, method: IntervalMethod = "score") -> dict[str, Any]:
        return super().to_dict(level, method) | {"events": self.events}

    @lazy
    def _counts(self) -> tuple[float, float, float]:
        return _weigh(self._rule, self.design.rows).count()

    @lazy
    def _jackknife(self) -> _Jackknife:
        vars(self)["_counts"], pulls = _weigh(self._rule, self.design.rows).pulls()
        influence, leads, follows = map(self._rule.line.in_row_order, pulls)
        if self.design.rows.counts is not None:
            influence /= np.maximum(self.design.rows.counts, 1)
        return _Jackknife(influence, leads, follows)

    def _estimate(self) -> float:
        return share_won(*self._counts)

    def _influence(self) -> Array:
        return self._jackknife.influence

    def _se(self) -> float:
        return self.design.se(self._influence())

    def _size(self) -> float:
        _, leads, follows = self._jackknife
        for side, role in (leads, "lead"), (follows, "follow in"):
            if self.design.units(side) < 2:
                units = "rows" if self.design.cluster is None else "clusters"
                raise too_few(f"{units} that {role} a comparable pair")
        return min(self.design.effective_size(leads), self.design.effective_size(follows))

    def _pairs(self) -> PairCounts:
        rule, rows = self._rule, self.design.rows
        weighted = _weigh(rule, rows)
        squares = None if rows.weight is None else weighted.mass * rows.weight.take(rule.line.rows)
        five: Any = weighted.five_counts(self._counts, squares)
        # Equal time weights divide by the weight at risk, which cancels one power of the unit.
        return PairCounts(five, rows.unit**0.5 if rule.weighting == "equal" else rows.unit)

    def _resampled(self, drawn: Array) -> Self:
        result = copy(self)
        result._design = self.design.redrawn(drawn)
        result.n = result._design.n
        result._counts  # noqa: B018  raises if the resample has no pair
        return result

    def _resampling_design(self) -> Design:
        """A binary outcome is resampled within its classes, as for `roc`."""
        status, time, *entry = self.design.outcome
        high = time == time.max()
        binary = not entry and (status == EVENT).all() and (high | (time == time.min())).all()
        return replace(self.design, is_case=high) if binary else self.design

    def _facts(self) -> list[tuple[str, str]]:
        return [
            ("Rows", f"{self.n:,} used ({self.events:,} events), {self.dropped:,} dropped"),
            ("Options", "; ".join([*self._options, *self.design.facts()])),
        ]


def _plain_c_index(outcome: Data, event: Data, risk: Data, predicted: Data) -> float | None:
    """Harrell's C, checked as it is read. None means that the full checks must have a look."""
    score = predicted if risk is None else risk
    if (risk is None) == (predicted is None) or event is predicted is None:
        return None
    if not type(outcome) is type(event) is type(score) is np.ndarray:
        time, events = as_column("outcome", outcome), event_column(event)
        events = events or Column("event", np.ones(time.values.size, np.bool_))
        scores = as_column("predicted" if risk is None else "risk", score)
        if not are_bare(time, events, scores):
            return None
        outcome, event, score = time.values, events.values, scores.values
    if not (are_plain(event, outcome) and are_plain(event, score)):
        return None
    won, lost, tied = count_plain_pairs(outcome, event, score)
    if not won + lost + tied:
        return None
    return share_won(lost, won, tied) if risk is None else share_won(won, lost, tied)


def _weigh(rule: PairRule, rows: Rows) -> WeightedPairs:
    mass = rows.mass()
    return WeightedPairs(rule, None if mass is None else gathered(mass, rule.line.rows))


def _prepare(
    outcome: Data,
    event: Data,
    risk: Data,
    predicted: Data,
    weighting: str,
    tau: Any,
    entry: Data,
    strata: Data,
    cause: Any,
    censoring: Any,
    sample_weight: Data,
    counts: Data,
    nan_policy: str,
    cluster: Column | None = None,
) -> tuple[PairRule, Rows, Followup]:
    _check_options(event, risk, predicted, weighting, entry, cause, censoring)
    time, events = as_column("outcome", outcome), event_column(event)
    score = as_column("predicted", predicted) if risk is None else as_column("risk", risk)
    entries, groups = optional_column("entry", entry), optional_column("strata", strata)
    rows = usable_rows(
        [time, events, score, entries, groups, cluster], sample_weight, counts, nan_policy
    )
    followup = follow_up(
        rows,
        time,
        events,
        cause=cause,
        entry=entries,
        censoring=censoring,
        horizons=None if tau is None else one_value("tau", tau),
    )
    keys, _ = as_keys(score.take(rows.kept), reverse_order=risk is None)
    line = build_timeline(
        followup, keys, None if groups is None else group_codes(groups.take(rows.kept))
    )
    rule = PairRule(line, line.status == EVENT, weighting)
    rule.competing = cause is not None and bool((line.status == COMPETING).any())
    if followup.horizons is not None:
        rule.leads &= (followup.time <= followup.horizons[0]).take(line.rows)
    if followup.training is not None:
        rule.censoring = CensoringCurve.of(followup.training).before(followup.time.take(line.rows))
    return rule, rows, followup


def _check_options(
    event: Data,
    risk: Data,
    predicted: Data,
    weighting: str,
    entry: Data,
    cause: Any,
    censoring: Any,
) -> None:
    check_choice("weighting", weighting, WEIGHTINGS)
    if (risk is None) == (predicted is None):
        raise InputError(
            "Give exactly one of `risk` (higher means an earlier event) and `predicted` "
            "(higher means a larger outcome)."
        )
    if risk is not None and event is None:
        raise InputError("`risk` needs `event`. Pass event=True if no row is censored.")
    if entry is not None and weighting == "uno":
        raise InputError('`entry` cannot be used with `weighting` "uno". Use "harrell" or "peto".')
    if cause is not None and entry is not None:
        raise InputError("`cause` cannot be used with `entry`: no such estimator is established.")
    if cause is not None and weighting not in ("harrell", "uno"):
        raise InputError(f'`cause` needs `weighting` "harrell" or "uno", not "{weighting}".')
    if censoring is not None and weighting != "uno":
        raise InputError(f'`censoring` is only used by `weighting` "uno", not "{weighting}".')
