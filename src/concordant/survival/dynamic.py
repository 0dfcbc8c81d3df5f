"""`dynamic_auc`: how well a risk tells who has had the event by a time from who has not."""

from typing import TYPE_CHECKING, Any

import numpy as np

from concordant import limits
from concordant.binary.roc_analysis import Roc
from concordant.inference.comparison import by_key
from concordant.inference.design import Design, cluster_codes
from concordant.inference.display import Printed, with_interval
from concordant.inference.intervals import IntervalMethod
from concordant.inputs.columns import Array, Column, Data, as_column, as_columns
from concordant.inputs.errors import InputError, UndefinedError, listed, quoted
from concordant.inputs.labels import CENSORED, EVENT
from concordant.inputs.options import NanPolicy, check_limit, is_several
from concordant.inputs.rows import Rows, optional_column, usable_rows
from concordant.inputs.scales import as_keys, on_one_scale, one_value
from concordant.pairs.runtime.threads import map_threads
from concordant.pairs.sorting.ordering import Ranks, rank_rows
from concordant.storage import Stored
from concordant.survival.sample import Followup, event_column, follow_up
from concordant.survival.time_roc import Cohort, RankedRisk, TimeRoc
from concordant.survival.timeline import CensoringCurve, Timeline, build_timeline, inverse_censoring

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class DynamicAuc(Stored, Printed):
    """The AUC at each of `times`. Arrays are in the order that the times were given."""

    def __init__(
        self, times: Array, by_time: tuple[TimeRoc, ...], mean: float, facts: list[tuple[str, str]]
    ) -> None:
        self.times, self.by_time, self._stated = times, by_time, facts
        first = by_time[0]
        self.n, self.dropped, self.se_method = first.n, first.dropped, first.se_method
        self.mean = mean
        """The AUCs' mean, weighted by the share of events that each time adds."""

    @property
    def estimate(self) -> Array:
        return np.array([result.estimate for result in self.by_time])

    @property
    def se(self) -> Array:
        return np.array([result.se for result in self.by_time])

    def ci(self, level: float = 0.95, method: IntervalMethod = "score") -> tuple[Array, Array]:
        """(low, high): pointwise intervals."""
        low, high = np.array([result.ci(level, method) for result in self.by_time]).T
        return low, high

    def roc(self, t: Any) -> Roc:
        """The ROC curve at one of `times`."""
        times, wanted = on_one_scale(as_column("times", self.times), one_value("t", t))
        if wanted[0] not in times:
            raise InputError(
                "`t` must be one of the times {values}, not {value}.",
                values=listed(self.times),
                value=quoted(t),
            )
        return self.by_time[int(np.argmax(times == wanted[0]))]

    def plot(self, ax: "Axes | None" = None, *, label: str | None = None) -> "Axes":
        """Draw the AUC over time with its pointwise 95% interval, and return the axes."""
        from concordant.report.estimates import plot_over_time

        return plot_over_time([(label, self.times, self.by_time)], ax)

    def to_dict(self, level: float = 0.95, method: IntervalMethod = "score") -> dict[str, Any]:
        rows = [result.to_dict(level, method) for result in self.by_time]
        shared = {
            "mean": self.mean,
            "n": self.n,
            "dropped": self.dropped,
            "se_method": self.se_method,
        }
        return by_key(self.times, rows) | shared

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        facts = []
        for time, result in zip(self.times, self.by_time, strict=True):
            try:
                text = with_interval(result.estimate, *result.ci())
            except UndefinedError:
                text = f"{result.estimate:.3f} (no interval)"
            facts.append(
                (f"At {time}", f"{text}; {result.cases:,} cases, {result.controls:,} controls")
            )
        return f"Dynamic AUC, mean {self.mean:.3f}", [*facts, *self._stated]


def dynamic_auc(
    time: Data,
    event: Data,
    *,
    risk: Data,
    times: Data,
    cause: Any = None,
    censoring: tuple[Data, Data] | None = None,
    sample_weight: Data | None = None,
    cluster: Data | None = None,
    nan_policy: NanPolicy = "raise",
) -> DynamicAuc:
    """The cumulative/dynamic AUC, with censoring weights, at each of `times`.

    Cases have had the event by that time. Controls have outlasted it, or had a competing event.
    `risk` is one column, or one for each time; higher means an earlier event. The other options
    are those of `concordance`.

    Examples
    --------
    >>> dynamic_auc([1, 2, 3, 4], [1, 1, 1, 0], risk=[4, 1, 3, 2], times=[1, 2]).estimate.tolist()
    [1.0, 0.5]
    """
    if event is None:
        raise InputError("`event` is needed. Pass event=True if no row is censored.")
    exits, events = as_column("time", time), event_column(event)
    risks, clusters = as_columns("risk", risk)[0], optional_column("cluster", cluster)
    horizons = as_column("times", times) if is_several(times) else one_value("times", times)
    usable_rows([horizons], nan_policy=None)
    check_limit("`times`", horizons.values.size, limits.TIMES, "Use a coarser grid.")
    if len(risks) not in (1, horizons.values.size):
        raise InputError(
            f"`risk` has {len(risks)} columns but there are {horizons.values.size} `times`. "
            "Give one column, or one for each time."
        )
    rows = usable_rows([exits, events, *risks, clusters], sample_weight, None, nan_policy).owned()
    followup = follow_up(rows, exits, events, cause=cause, horizons=horizons, censoring=censoring)
    design = Design(
        rows, (followup.status, followup.time.copy()), cluster_codes(clusters, rows), unbiased=True
    )
    options = [
        *([f"cause {quoted(cause)} against competing events"] if cause is not None else []),
        "censoring weights from " + ("these rows" if censoring is None else "other rows"),
    ]
    shown = horizons.labels(horizons.values).copy()
    curves, mean = _curves(
        followup, [column.take(rows.kept) for column in risks], design, shown, options
    )
    return DynamicAuc(
        shown,
        curves,
        mean,
        [
            ("Method", f"score intervals; {curves[0].se_method} standard errors"),
            ("Rows", f"{design.n:,} used, {rows.dropped:,} dropped"),
            ("Options", "; ".join([*options, *design.facts()])),
        ],
    )


def _curves(
    followup: Followup, risks: list[Column], design: Design, shown: Array, options: list[str]
) -> tuple[tuple[TimeRoc, ...], float]:
    horizons, size = followup.horizons, design.size
    assert horizons is not None
    keyed = [as_keys(column) for column in risks]
    line = build_timeline(followup, keyed[0][0])
    time = followup.time.take(line.rows)
    ended = time.searchsorted(horizons, "right")
    _check_horizons(line.status, ended, shown)
    cohort, survivor_weights, incidence = _weigh_cohort(followup, line, time, ended, design)

    def ranked(column: int) -> RankedRisk:
        keys = keyed[column][0].take(line.rows)
        ranks = rank_rows(keys) if column else Ranks(line.rank, int(line.levels[0]))
        return RankedRisk(ranks, keys, keyed[column][1])

    ranked_risks = map_threads(ranked, range(len(risks)), size * len(risks))

    def measured(k: int) -> TimeRoc:
        stated = (f"at time {shown[k]}", *options)
        curve = TimeRoc(
            cohort, ranked_risks[k % len(risks)], design, ended[k], survivor_weights[k], stated
        )
        if not np.isfinite(curve.estimate):
            raise UndefinedError("`sample_weight` is too extreme to compute with. Check it.")
        return curve

    curves = map_threads(measured, range(horizons.size), size * horizons.size if size > 5000 else 0)
    ascending = np.argsort(ended, kind="stable")
    gains = np.diff(incidence[ascending], prepend=0)
    return tuple(curves), float(np.average([curves[k].estimate for k in ascending], weights=gains))


def _weigh_cohort(
    followup: Followup, line: Timeline, time: Array, ended: Array, design: Design
) -> tuple[Cohort, Array, Array]:
    """The cohort, and at each time a survivor's weight and the cause's cumulative incidence."""
    assert followup.horizons is not None
    given, cluster = design.rows.weight, design.cluster
    weight = np.ones(time.size) if given is None else given.take(line.rows)
    own = CensoringCurve(time, line, weight)
    curve = own if followup.training is None else CensoringCurve.of(followup.training)
    needed = line.status != CENSORED
    needed[ended.max() :] = False
    remedy = "Choose earlier `times`."
    before = own.before_rows if curve is own else curve.before(time)
    cohort = Cohort(
        line,
        weight,
        weight * inverse_censoring(before, needed, remedy),
        line.at_risk(weight) if curve is own else None,
        Design(
            Rows(time.size, weight=None if given is None else weight),
            (line.status,),
            None if cluster is None else cluster.take(line.rows),
            unbiased=True,
        ),
    )
    survivor_weights = inverse_censoring(curve.at(followup.horizons), ended < time.size, remedy)
    incidence = np.cumsum(weight * inverse_censoring(own.before_rows, line.status == EVENT, remedy))
    return cohort, survivor_weights, incidence[ended - 1]


def _check_horizons(status: Array, ended: Array, shown: Array) -> None:
    is_event = status == EVENT
    first_case = np.argmax(is_event) if is_event.any() else status.size
    if ended.min() <= first_case:
        raise UndefinedError(
            "There are no cases at `times` {values}: no event has happened by then. Choose later "
            "times.",
            values=listed(shown[ended <= first_case]),
        )
    if ended.max() == status.size:
        raise UndefinedError(
            "No row is followed beyond `times` {values}, so there are no surviving controls. "
            "Choose times below the last observed time.",
            values=listed(shown[ended == status.size]),
        )
