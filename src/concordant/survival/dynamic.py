"""`dynamic_auc`: how well a risk tells who has had the event by a time from who has not."""

from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np

from concordant import limits
from concordant.binary.roc_analysis import Roc
from concordant.inference.design import Design, cluster_codes
from concordant.inference.display import Printed
from concordant.inference.estimate import Estimate, Measure
from concordant.inference.intervals import IntervalMethod
from concordant.inference.over_time import by_key
from concordant.inputs.columns import Array, Data, Keys, as_column, as_columns
from concordant.inputs.errors import InputError, UndefinedError, quoted
from concordant.inputs.labels import CENSORED, EVENT
from concordant.inputs.options import NanPolicy, check_limit
from concordant.inputs.rows import Rows, optional_column, usable_rows
from concordant.inputs.scales import Scale, as_keys, on_one_scale, one_value, some_values
from concordant.inputs.spelling import readable
from concordant.pairs.runtime.threads import map_threads
from concordant.pairs.sorting.ordering import Ranks, rank_rows
from concordant.storage import Stored, lazy
from concordant.survival.at_time import Cohort, MeanOverTime, TimeScores
from concordant.survival.sample import Followup, event_column, follow_up, given_score
from concordant.survival.timeline import CensoringCurve, Timeline, build_timeline, inverse_censoring

if TYPE_CHECKING:
    from matplotlib.axes import Axes


DYNAMIC_AUC = Measure("Dynamic AUC")


class DynamicAuc(Stored, Printed):
    """The AUC at each of several times. Made by `dynamic_auc`.

    Attributes
    ----------
    times : ndarray
        In the order that they were given, as are all arrays here.
    by_time : tuple of Roc
        The curve at each time, which is also an `Estimate`.
    n, dropped : int
        The rows used, and those left out for a missing value.
    se_method : str
        How the standard errors were found.
    """

    def __init__(self, times: Array, by_time: tuple[Roc, ...], options: tuple[str, ...]) -> None:
        self.times, self.by_time, self._options = times, by_time, options
        first = by_time[0]
        self.n, self.dropped, self.se_method = first.n, first.dropped, first.se_method

    @property
    def estimate(self) -> Array:
        """The AUC at each time."""
        return np.array([result.estimate for result in self.by_time])

    @property
    def se(self) -> Array:
        """The standard error at each time."""
        return np.array([result.se for result in self.by_time])

    @lazy
    def mean(self) -> float:
        """The AUCs' mean, weighted by the share of events that each time adds."""
        return self.estimate_mean().estimate

    def estimate_mean(self) -> Estimate:
        """Estimate `mean`. Its error allows for the weights being estimated too.

        Returns
        -------
        Estimate
        """
        times: Any = tuple(result._evidence for result in self.by_time)
        options = (f"over {len(times):,} times", *self._options)
        measure = Measure("Mean dynamic AUC")
        return Estimate(measure, MeanOverTime(times), self.se_method, self.n, self.dropped, options)

    def ci(self, level: float = 0.95, method: IntervalMethod = "score") -> tuple[Array, Array]:
        """Give pointwise intervals.

        Parameters
        ----------
        level, method
            As in `Estimate.ci`.

        Returns
        -------
        low, high : ndarray
        """
        low, high = np.array([result.ci(level, method) for result in self.by_time]).T
        return low, high

    def roc(self, t: Any) -> Roc:
        """Give the ROC curve at one time.

        Parameters
        ----------
        t
            One of `times`.

        Returns
        -------
        Roc
        """
        times, wanted = on_one_scale(as_column("times", self.times), one_value("t", t))
        if wanted[0] not in times:
            raise InputError(
                "`t` must be one of the times {times}, not {value}.",
                times=_listed(self.times),
                value=readable(t),
            )
        return self.by_time[int(np.argmax(times == wanted[0]))]

    def plot(self, ax: "Axes | None" = None, *, label: str | None = None) -> "Axes":
        """Draw the AUC over time, with its pointwise 95% interval.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            By default a new figure's.
        label : str, optional
            A name for the legend.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> result = dynamic_auc([1, 2, 3, 4, 5], True, risk=[5, 3, 4, 2, 1], times=[2, 3])
        >>> result.plot().get_xlabel()
        'Time'
        """
        from concordant.survival.plotting import plot_dynamic

        return plot_dynamic([(label, self)], ax)

    def to_dict(self, level: float = 0.95, method: IntervalMethod = "score") -> dict[str, Any]:
        """Give plain values for JSON, without any row.

        Parameters
        ----------
        level, method
            As in `Estimate.ci`.

        Returns
        -------
        dict
            A list for each key that depends on the time.
        """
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
            sizes = f"{result.cases:,} cases, {result.controls:,} controls"
            facts.append((f"At {readable(time)}", f"{result._headline()}; {sizes}"))
        return f"Dynamic AUC, mean {self.mean:.3f}", [
            *facts,
            ("Method", f"score intervals; {self.se_method} standard errors"),
            ("Rows", f"{self.n:,} used, {self.dropped:,} dropped"),
            ("Options", "; ".join(self._options)),
        ]


def dynamic_auc(
    time: Data,
    event: Data | bool,
    *,
    risk: Data | None = None,
    predicted: Data | None = None,
    times: Data | float | date | timedelta | np.generic,
    cause: Any = None,
    pos_label: Any = None,
    censored: Any = None,
    censoring: tuple[Data, Data] | None = None,
    sample_weight: Data | None = None,
    cluster: Data | None = None,
    nan_policy: NanPolicy = "raise",
) -> DynamicAuc:
    """Estimate the cumulative/dynamic AUC, with censoring weights, at each of `times`.

    It is the chance that a case has a higher risk than a control. Tied scores count half. Cases
    have had the event by that time. Controls have outlasted it, or had a competing event.

    Parameters
    ----------
    time : array-like of shape (n,)
        How long each row was followed.
    event : array-like of shape (n,) or True
        1 for an event and 0 for a censored row. True says that none is censored.
    risk, predicted : array-like of shape (n,) or (n, k)
        Give one, as one column or one for each time. A higher `risk` means an earlier event. A
        higher `predicted`, such as the chance of surviving, means a later one.
    times : number or array-like of shape (k,)
        Each needs an event at or before it, and a row followed beyond it.
    cause, pos_label, censored
        Which labels of `event` mean what, as in `c_index`.
    censoring : (time, event), optional
        Other rows, such as the training set, from which the censoring curve comes.
    sample_weight, cluster, nan_policy
        As in `concordance`.

    Returns
    -------
    DynamicAuc
        It has arrays of `estimate`, `se` and `ci()`, their `mean`, and `roc(t)`.

    References
    ----------
    Blanche, Dartigues and Jacqmin-Gadda (2013), Statistics in Medicine 32, 5381-5397.

    Examples
    --------
    >>> dynamic_auc([1, 2, 3, 4], [1, 1, 1, 0], risk=[4, 1, 3, 2], times=[1, 2]).estimate.tolist()
    [1.0, 0.5]
    """
    if event is None:
        raise InputError("`event` is needed. Pass event=True if no row is censored.")
    exits, events = as_column("time", time), event_column(event)
    name, score = given_score(risk, predicted)
    risks, clusters = as_columns(name, score)[0], optional_column("cluster", cluster)
    horizons = some_values("times", times)
    usable_rows([horizons], nan_policy=None)
    check_limit("`times`", horizons.values.size, limits.TIMES, "Use a coarser grid.")
    if len(risks) not in (1, horizons.values.size):
        raise InputError(
            f"`{name}` has {len(risks)} columns but there are {horizons.values.size} `times`. "
            "Give one column, or one for each time."
        )
    rows = usable_rows([exits, events, *risks, clusters], sample_weight, None, nan_policy).owned()
    labels = {"cause": cause, "pos_label": pos_label, "censored": censored}
    followup = follow_up(
        rows, exits, events, **labels, entry=None, horizons=horizons, censoring=censoring
    )
    design = Design(
        rows, (followup.status, followup.time.copy()), cluster_codes(clusters, rows), unbiased=True
    )
    options = [
        *([f"cause {quoted(cause)} against competing events"] if cause is not None else []),
        *(["a higher score means a later event"] if risk is None else []),
        "censoring weights from " + ("these rows" if censoring is None else "other rows"),
        *design.facts(),
    ]
    shown = horizons.written(horizons.values).copy()
    keyed = [as_keys(column.take(rows.kept), reverse_order=risk is None) for column in risks]
    return DynamicAuc(shown, _curves(followup, keyed, design, shown, options), tuple(options))


def _curves(
    followup: Followup,
    keyed: list[tuple[Keys, Scale]],
    design: Design,
    shown: Array,
    options: list[str],
) -> tuple[Roc, ...]:
    horizons, size = followup.horizons, design.size
    assert horizons is not None
    line = build_timeline(followup, keyed[0][0])
    time = followup.time.take(line.rows)
    ended = time.searchsorted(horizons, "right")
    _check_horizons(line.status, ended, horizons == time[-1], shown)
    cohort, survivor_weights = _weigh_cohort(followup, line, time, ended, design)

    def ranked(column: int) -> tuple[Ranks, Array]:
        keys = keyed[column][0].take(line.rows)
        return rank_rows(keys) if column else Ranks(line.rank, int(line.levels[0])), keys

    ranked_risks = map_threads(ranked, range(len(keyed)), size * len(keyed))
    sizes = design.n, design.rows.dropped

    def measured(k: int) -> Roc:
        column, stated = k % len(keyed), (f"at time {readable(shown[k])}", *options)
        scores = TimeScores(
            cohort, *ranked_risks[column], design, int(ended[k]), float(survivor_weights[k])
        )
        if not np.isfinite(scores.share()):
            raise UndefinedError("`sample_weight` is too extreme to compute with. Check it.")
        return Roc(DYNAMIC_AUC, scores, keyed[column][1], "influence-function", *sizes, stated)

    work = size * horizons.size if size > 5000 else 0
    return tuple(map_threads(measured, range(horizons.size), work))


def _weigh_cohort(
    followup: Followup, line: Timeline, time: Array, ended: Array, design: Design
) -> tuple[Cohort, Array]:
    """The cohort, and a survivor's weight at each time."""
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
    return cohort, inverse_censoring(curve.at(followup.horizons), ended < time.size, remedy)


def _check_horizons(status: Array, ended: Array, at_end: Array, shown: Array) -> None:
    is_event = status == EVENT
    first_case = np.argmax(is_event) if is_event.any() else status.size
    if ended.min() <= first_case:
        raise UndefinedError(
            "There are no cases at `times` {values}: no event has happened by then. Choose later "
            "times.",
            values=_listed(shown[ended <= first_case]),
        )
    if at_end.any() and status[-1] == CENSORED:
        raise UndefinedError(
            "Follow-up ends at exactly {value}, one of `times`, so no row is a control beyond it. "
            "If the rows censored then are known to be free of the event, make their times a "
            "little longer, which makes them controls. Or choose a time just below it, which "
            "makes controls of the events at that time too.",
            value=readable(shown[at_end][0]),
        )
    if ended.max() == status.size:
        raise UndefinedError(
            "No row is followed beyond `times` {values}, so there are no surviving controls. "
            "Choose times below the last observed time.",
            values=_listed(shown[ended == status.size]),
        )


def _listed(times: Array, most: int = 6) -> str:
    return ", ".join(map(readable, times[:most])) + (", ..." if times.size > most else "")
