"""`c_index` and `concordance`: the share of comparable pairs that a score puts in order."""

from typing import Any, Literal, TypeAlias

from concordant.inference.design import Design, cluster_codes
from concordant.inputs.columns import Data
from concordant.inputs.options import NanPolicy
from concordant.inputs.rows import optional_column
from concordant.survival.arguments import Arguments
from concordant.survival.index import C_INDEX, Concordance, Jackknife

Weighting: TypeAlias = Literal["harrell", "uno", "peto", "equal"]


def c_index(
    outcome: Data,
    event: Data | bool | None = None,
    *,
    risk: Data | None = None,
    predicted: Data | None = None,
    times: Data | float | None = None,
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
    """Give the chance that the score orders a comparable pair correctly. Tied scores count half.

    An event is compared with every row that outlasts it, also one censored at the same time.
    Two events at one time are not compared.

    Parameters
    ----------
    outcome : array-like of shape (n,)
        A time, a measurement or an ordered grade. A follow-up time, which is one with a column
        of events, cannot be negative unless there is an `entry`.
    event : array-like of shape (n,) or True, optional
        1 for an event and 0 for a censored row. True says that none is censored.
    risk, predicted : array-like of shape (n,) or (n, k)
        Give one. A higher `risk` means an earlier event; a higher `predicted` a larger outcome.
        With `times`, each row is a curve: survival is `predicted`, and cumulative hazard `risk`.
    times : array-like of shape (k,), optional
        The ascending time of each column. A pair is compared in the last column at or before
        its leading event, or else in the first. It cannot go with `entry` or `cause`.
    weighting : {"harrell", "uno", "peto", "equal"}
        How event times are weighted. "uno" undoes the effect of censoring.
    tau : number, optional
        Only events up to and including this time lead a pair.
    entry : array-like of shape (n,), optional
        A row is at risk on (entry, outcome].
    strata : array-like of shape (n,), optional
        Pairs stay within a stratum, and are then pooled.
    cause : optional
        The event label of interest. All others, but for the censored one, are competing events.
    pos_label : optional
        Of two labels other than 0 and 1, that of an event.
    censored : optional
        The label of a censored row. With `cause` it is 0 by default, and must be stated if no
        row has a 0.
    censoring : (time, event), optional
        Other rows, such as the training set, from which "uno" takes its censoring curve.
    sample_weight : array-like of shape (n,), optional
        Sampling weights. A pair counts as the product of its two weights.
    counts : array-like of shape (n,), optional
        How many identical rows each row stands for.
    nan_policy : {"raise", "omit"}
        Whether a row with a missing value is an error or is left out.

    Returns
    -------
    float
        From 0 to 1. A score that knows nothing gives 0.5.

    References
    ----------
    Harrell, Califf, Pryor, Lee and Rosati (1982), JAMA 247, 2543-2546.

    Uno, Cai, Pencina, D'Agostino and Wei (2011), Statistics in Medicine 30, 1105-1117.

    Antolini, Boracchi and Biganzoli (2005), Statistics in Medicine 24, 3927-3944, for curves.

    Examples
    --------
    >>> c_index([2, 4, 6, 8], [1, 1, 0, 1], risk=[9, 3, 5, 1])  # 4 of 5 pairs
    0.8
    >>> survival = [[0.7, 0.6], [0.9, 0.4], [0.8, 0.5]]  # curves that cross
    >>> c_index([2, 4, 6], [1, 1, 0], predicted=survival, times=[2, 4])
    1.0
    """
    given = Arguments(
        outcome, event, risk, predicted, times, weighting, tau, entry, strata,
        cause, pos_label, censored, censoring, sample_weight, counts, nan_policy,
    )  # fmt: skip
    return given.c_index()


def concordance(
    outcome: Data,
    event: Data | bool | None = None,
    *,
    risk: Data | None = None,
    predicted: Data | None = None,
    times: Data | float | None = None,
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
) -> Concordance:
    """Estimate the C-index, with its pair counts, jackknife error and interval.

    It is the chance that the score orders a comparable pair correctly. Tied scores count half.

    Parameters
    ----------
    outcome, event : array-like of shape (n,)
        A time, measurement or grade, and 1 for an event or 0 for a censored row.
    risk, predicted : array-like of shape (n,) or (n, k)
        Give one. A higher `risk` means an earlier event; a higher `predicted` a larger outcome.
    times, weighting, tau, entry, strata, cause, pos_label, censored, censoring
        As in `c_index`.
    sample_weight, counts, nan_policy
        As in `c_index`.
    cluster : array-like of shape (n,), optional
        Rows that share it may be dependent, such as those of one subject.

    Returns
    -------
    Concordance
        It has `estimate`, `se`, `ci()`, `test()` and `pairs`, and goes into `compare`.

    References
    ----------
    Those of `c_index`. The error is the infinitesimal jackknife's, as in R's survival package.

    Examples
    --------
    >>> concordance([2, 4, 6, 8], [1, 1, 0, 1], risk=[9, 3, 5, 1]).pairs
    PairCounts(concordant=4, discordant=1, tied_score=0, tied_outcome=0, tied_both=0)
    """
    given = Arguments(
        outcome, event, risk, predicted, times, weighting, tau, entry, strata,
        cause, pos_label, censored, censoring, sample_weight, counts, nan_policy,
    )  # fmt: skip
    clusters = optional_column("cluster", cluster)
    rule, rows, followup = given.prepare(clusters)
    ends = (part.copy() for part in (followup.time, followup.entry) if part is not None)
    design = Design(rows.owned(), (followup.status, *ends), cluster_codes(clusters, rows))
    evidence = Jackknife(rule, design)
    evidence.influence()  # a lack of pairs is refused now, not when the result is read
    options = (*given.described(rule), *design.facts())
    return Concordance(C_INDEX, evidence, "jackknife", design.n, rows.dropped, options)
