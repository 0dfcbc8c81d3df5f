"""`c_index` and `concordance`: the share of comparable pairs that a score puts in order."""

from typing import Any, Literal, TypeAlias

import numpy as np

from concordant.inference.design import Design, cluster_codes
from concordant.inputs.columns import Column, Data, as_column
from concordant.inputs.errors import InputError, quoted
from concordant.inputs.labels import COMPETING, EVENT
from concordant.inputs.options import NanPolicy, check_choice
from concordant.inputs.plain import are_bare, are_plain
from concordant.inputs.rows import Rows, optional_column, usable_rows
from concordant.inputs.scales import as_keys, one_value
from concordant.pairs.counts import share_won
from concordant.pairs.ordered.harrell import count_plain_pairs
from concordant.pairs.sorting.groups import group_codes
from concordant.survival.counting import WEIGHTINGS, PairRule
from concordant.survival.index import C_INDEX, Concordance, Jackknife, weigh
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
    pos_label: Any = None,
    censored: Any = None,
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
    pos_label, censored : optional
        Of two event labels, the one that marks an event, or else the other. With `cause`, the
        censored label is 0 unless `censored` says otherwise.
    censoring : (time, event), optional
        Other rows, such as the training set, from which "uno" takes its censoring curve.

    Examples
    --------
    >>> c_index([2, 4, 6, 8], [1, 1, 0, 1], risk=[9, 3, 5, 1])  # 4 of 5 pairs
    0.8
    """
    if (
        tau is entry is strata is cause is censoring is sample_weight is counts is None
        and pos_label is censored is None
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
        {"cause": cause, "pos_label": pos_label, "censored": censored},
        censoring,
        sample_weight,
        counts,
        nan_policy,
    )
    return share_won(*weigh(rule, rows).count())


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
    pos_label: Any = None,
    censored: Any = None,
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
        {"cause": cause, "pos_label": pos_label, "censored": censored},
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
    evidence = Jackknife(rule, design)
    evidence.influence()  # a lack of pairs is refused now, not when the result is read
    return Concordance(
        C_INDEX, evidence, "jackknife", design.n, rows.dropped, (*options, *design.facts())
    )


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


def _prepare(
    outcome: Data,
    event: Data,
    risk: Data,
    predicted: Data,
    weighting: str,
    tau: Any,
    entry: Data,
    strata: Data,
    labels: dict[str, Any],
    censoring: Any,
    sample_weight: Data,
    counts: Data,
    nan_policy: str,
    cluster: Column | None = None,
) -> tuple[PairRule, Rows, Followup]:
    cause = labels["cause"]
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
        **labels,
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
