"""`multiclass_auc` and `multiclass_roc`: one binary AUC for each class's column."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from concordant.binary.classes import ClassSample, class_sample
from concordant.binary.roc_analysis import AUC, curve_of
from concordant.binary.sample import checked_auc
from concordant.binary.scores import RowScores
from concordant.inference.design import Design, cluster_codes
from concordant.inference.estimate import Estimate, Measure
from concordant.inference.evidence import Evidence, Influences
from concordant.inference.sampling import Extent, Sampling
from concordant.inputs.columns import Array, Data
from concordant.inputs.errors import InputError, UndefinedError, listed, quoted
from concordant.inputs.options import NanPolicy, check_choice
from concordant.inputs.rows import optional_column
from concordant.inputs.scales import as_keys, on_one_scale
from concordant.pairs.runtime.threads import map_threads
from concordant.pairs.sorting.ordering import rank_rows
from concordant.pairs.two_classes.tally import add_by_level, unit_influence


class MulticlassRoc(Estimate):
    """An AUC over several classes or labels, which is an `Estimate`. Made by `multiclass_roc`.

    Attributes
    ----------
    by_class : dict
        Each class's own `Estimate`, by its label. Against the rest, that is a `Roc`.
    skipped : list
        The labels that are left out because no row has them, or every row does.
    """

    def __init__(
        self,
        evidence: Evidence,
        n: int,
        dropped: int,
        options: tuple[str, ...],
        *,
        method: str,
        average: str,
        by_class: dict[Any, Estimate],
        skipped: list[Any],
    ) -> None:
        measure = Measure(f"Multiclass AUC ({method}, {average})")
        super().__init__(measure, evidence, "influence-function", n, dropped, options)
        self.by_class, self.skipped = by_class, skipped

    def _extras(self) -> dict[str, Any]:
        classes = [{"class": str(name)} | each.to_dict() for name, each in self.by_class.items()]
        return {"by_class": classes, "skipped": list(map(str, self.skipped))}

    def _facts(self) -> list[tuple[str, str]]:
        shown = list(self.by_class.items())[:10]
        facts = [(f"Class {quoted(name)}", each._headline()) for name, each in shown]
        if len(self.by_class) > len(shown):
            facts.append(("Not shown", f"{len(self.by_class) - len(shown):,} more classes"))
        if self.skipped:
            facts.append(("Skipped", f"{listed(self.skipped)}, for lack of cases or controls"))
        return [*facts, *super()._facts()]


@overload
def multiclass_auc(
    y_true: Data,
    y_score: Data,
    *,
    labels: Sequence[Any] | Array | None = None,
    method: Literal["ovo", "ovr"] | None = None,
    average: Literal["macro", "weighted", "micro"] = "macro",
    sample_weight: Data | None = None,
    nan_policy: NanPolicy = "raise",
) -> float: ...


@overload
def multiclass_auc(
    y_true: Data,
    y_score: Data,
    *,
    labels: Sequence[Any] | Array | None = None,
    method: Literal["ovr"],
    average: None,
    sample_weight: Data | None = None,
    nan_policy: NanPolicy = "raise",
) -> NDArray[np.float64]: ...


def multiclass_auc(
    y_true: Data,
    y_score: Data,
    *,
    labels: Sequence[Any] | Array | None = None,
    method: str | None = None,
    average: str | None = "macro",
    sample_weight: Data | None = None,
    nan_policy: NanPolicy = "raise",
) -> float | NDArray[np.float64]:
    """Give the AUC of a score for each class, as a number alone.

    Parameters
    ----------
    y_true : array-like of shape (n,) or (n, k)
        Each row's class; or 0 and 1 for each column, one-hot or with any number of labels a row.
    y_score : array-like of shape (n, k)
        A higher score points to the column's class. A tie counts half.
    labels : sequence, optional
        The class of each column. By default the sorted labels, as in scikit-learn's models.
    method : {"ovo", "ovr"}, optional
        Each class against each other one, or against all the rest together. The default is
        "ovo", or "ovr" where rows have several labels.
    average : {"macro", "weighted", "micro", None}
        Equal weights, or weights by size. "ovr" can also stack all columns into one ("micro"),
        or give each class's AUC (None).
    sample_weight, nan_policy
        As in `auc`.

    Returns
    -------
    float, or ndarray if `average` is None

    References
    ----------
    Hand and Till (2001), Machine Learning 45, 171-186.

    Examples
    --------
    >>> multiclass_auc(["a", "b", "c"], [[0.8, 0.1, 0.1], [0.3, 0.4, 0.3], [0.1, 0.5, 0.4]])
    0.8333333333333334
    """
    sample = class_sample(y_true, y_score, labels, sample_weight, nan_policy)
    method, held, weight = _method(sample, method, average), sample.usable(), sample.rows.weight
    if average == "micro":
        return checked_auc(*_stacked(sample))
    if skipped := _skipped(sample, held):
        raise UndefinedError(
            "No row of `y_true` has {labels}, or every row does. `multiclass_roc` leaves out such "
            "classes, and names them.",
            labels=listed(skipped),
        )

    def one_column(column: int) -> float:
        mass = weight if method == "ovr" else _rival_mass(sample, column, average)
        return checked_auc(sample.is_case(column), as_keys(sample.scores[column])[0], mass)

    areas = np.array(map_threads(one_column, held, sample.rows.given))
    if average is None:
        return areas
    return float(np.average(areas, weights=_class_weights(sample.sizes, method, average)))


def multiclass_roc(
    y_true: Data,
    y_score: Data,
    *,
    labels: Sequence[Any] | Array | None = None,
    method: Literal["ovo", "ovr"] | None = None,
    average: Literal["macro", "weighted", "micro"] = "macro",
    sample_weight: Data | None = None,
    nan_policy: NanPolicy = "raise",
    cluster: Data | None = None,
) -> MulticlassRoc:
    """Give the multiclass or multilabel AUC with its interval, and an estimate for each class.

    A class that no row has, or every row, is named and left out of the mean.

    Parameters
    ----------
    y_true, y_score, labels, method, average, sample_weight, nan_policy
        As in `multiclass_auc`.
    cluster : array-like of shape (n,), optional
        Rows that share it may be dependent.

    Returns
    -------
    MulticlassRoc

    References
    ----------
    Hand and Till (2001), Machine Learning 45, 171-186.

    Examples
    --------
    >>> scores = [[0.8, 0.1, 0.1], [0.3, 0.4, 0.3], [0.1, 0.5, 0.4]]
    >>> multiclass_roc(["a", "b", "c"], scores).by_class["b"].estimate
    0.5
    """
    check_choice("average", average, ("macro", "weighted", "micro"))
    clusters = optional_column("cluster", cluster)
    sample = class_sample(y_true, y_score, labels, sample_weight, nan_policy, clusters)
    chosen, held, rows = _method(sample, method, average), sample.usable(), sample.rows.owned()
    outcome = (sample.code,) if sample.code is not None else tuple(map(np.copy, sample.marks or ()))
    design = Design(rows, outcome, cluster_codes(clusters, rows), unbiased=True)
    facts, sizes = tuple(design.facts()), (design.n, rows.dropped)

    def one_class(column: int) -> tuple[Estimate, Sampling]:
        is_case, (keys, scale) = sample.is_case(column).copy(), as_keys(sample.scores[column])
        two = replace(design, outcome=(is_case,), is_case=is_case, unbiased=False)
        if chosen == "ovr":
            curve = curve_of(RowScores(keys.copy(), two), scale, *sizes, None, facts)
            return curve, two.class_sampling
        evidence = Influences(*_against_each(sample, column, average), design, two.class_sampling)
        return Estimate(AUC, evidence, "influence-function", *sizes, facts), two.class_sampling

    estimates, samplings = zip(*map_threads(one_class, held, design.size), strict=True)
    weights = _class_weights(sample.sizes[held], chosen, average)
    if average == "micro":
        mean, influence = _micro(sample)
    else:
        mean, influence = _mean(sample, held, estimates, chosen, average)
    return MulticlassRoc(
        Influences(mean, influence, design, mean_sampling(samplings, weights)),
        *sizes,
        facts,
        method=chosen,
        average=average,
        by_class={sample.labels[at]: each for at, each in zip(held, estimates, strict=True)},
        skipped=_skipped(sample, held),
    )


def mean_sampling(classes: Sequence[Sampling], weights: Array) -> Sampling:
    """The sizes behind a weighted mean of the classes' AUCs.

    The classes' errors average out in part, as they would in full if they were independent.
    """
    shares = weights / weights.sum()

    def effective(sizes: Sequence[Any]) -> float:
        apart, together = (np.sum(part / np.array(sizes)) for part in (shares**2, shares))
        return float(1 / np.sqrt(apart * together))

    first = classes[0]
    smaller = [min(each.sides, key=lambda side: side.rows) for each in classes]
    _, units, rows, clusters = zip(*smaller, strict=True)
    side = Extent(
        "rows of some class",
        max(units),
        min(effective(rows), first.rows),
        None if clusters[0] is None else min(effective(clusters), first.units),
    )
    return first._replace(sides=(side,))


def _method(sample: ClassSample, method: str | None, average: str | None) -> str:
    check_choice("method", method, (None, "ovo", "ovr"))
    check_choice("average", average, ("macro", "weighted", "micro", None))
    if sample.code is None and method == "ovo":
        raise InputError(
            'Rows of `y_true` have several labels or none, which needs `method="ovr"`.'
        )
    method = method or ("ovr" if sample.code is None else "ovo")
    if method == "ovo" and average in ("micro", None):
        raise InputError(f'`average` {average!r} needs `method="ovr"`.')
    return method


def _skipped(sample: ClassSample, held: list[int]) -> list[Any]:
    kept = set(held)
    return [label for column, label in enumerate(sample.labels) if column not in kept]


def _class_weights(sizes: Array, method: str, average: str | None) -> Array:
    """Each class's weight in the mean. Against each other, a pair of classes weighs its rows."""
    if average == "macro":
        return np.ones(sizes.size)
    return sizes if method == "ovr" else (sizes.size - 2) * sizes + sizes.sum()


def _rival_shares(sizes: Array, column: int, average: str | None) -> Array:
    """Each class's share in one column's mean over its rivals. The column's own is 1."""
    shares = np.where(sizes > 0, sizes + sizes[column] if average == "weighted" else 1, 0.0)
    shares[column] = 0
    shares /= shares.sum()
    shares[column] = 1
    return np.asarray(shares)


def _rival_mass(sample: ClassSample, column: int, average: str | None) -> Array:
    """Weighting each rival class to its share turns the mean of its AUCs into one AUC."""
    sizes, weight = sample.sizes, sample.rows.weight
    shares = _rival_shares(sizes, column, average) / np.where(sizes > 0, sizes, 1)
    mass: Array = shares.take(sample.code)  # type: ignore[arg-type]
    return mass if weight is None else mass * weight


def _against_each(sample: ClassSample, column: int, average: str) -> tuple[float, Array]:
    """One column's mean AUC against its rivals, and the rows' influence on it."""
    assert sample.code is not None
    sizes, held, mass = sample.sizes, sample.sizes > 0, _rival_mass(sample, column, average)
    area, influence = _area(sample.is_case(column), as_keys(sample.scores[column])[0], mass)
    totals = np.bincount(sample.code, influence, sizes.size)
    by_class = -np.divide(totals, sizes, where=held, out=np.zeros(sizes.size))  # shares are fixed
    if average == "weighted":  # but for what a row adds to its class's size
        excess = np.divide(totals, sizes + sizes[column])
        excess[column] = excess.sum()
        by_class += excess
    weight = 1 if sample.rows.weight is None else sample.rows.weight
    return area, influence + by_class.take(sample.code) * weight


def _mean(
    sample: ClassSample, held: list[int], estimates: Sequence[Estimate], method: str, average: str
) -> tuple[float, Array]:
    weights = _class_weights(sample.sizes[held], method, average)
    influences = map_threads(lambda each: each._evidence.influence(), estimates, sample.rows.given)
    areas = np.array([each.estimate for each in estimates])
    mean, influence = float(np.average(areas, weights=weights)), np.zeros(influences[0].size)
    for weight, own in zip(weights / weights.sum(), influences, strict=True):
        influence += weight * own
    if average == "weighted":  # a row also adds to the weight of its classes
        excess = (areas - mean) / weights.sum()
        excess = excess if method == "ovr" else (len(held) - 2) * excess + excess.sum()
        moved = sum(
            gain * sample.is_case(column) for gain, column in zip(excess, held, strict=True)
        )
        influence += moved if sample.rows.weight is None else moved * sample.rows.weight
    return mean, influence


def _stacked(sample: ClassSample) -> tuple[Array, Array, Array | None]:
    columns, weight = len(sample.labels), sample.rows.weight
    return (
        np.concatenate([sample.is_case(column) for column in range(columns)]),
        np.concatenate(on_one_scale(*sample.scores)),
        None if weight is None else np.tile(weight, columns),
    )


def _micro(sample: ClassSample) -> tuple[float, Array]:
    area, influence = _area(*_stacked(sample))
    return area, influence.reshape(len(sample.labels), -1).sum(axis=0)


def _area(is_case: Array, keys: Array, mass: Array | None) -> tuple[float, Array]:
    ranks = rank_rows(keys)
    area, influence = unit_influence(add_by_level(ranks, is_case, mass), ranks, is_case)
    return area, influence if mass is None else influence * mass
