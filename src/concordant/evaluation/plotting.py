"""`plot` and `plot_forest`: several results in one figure."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from matplotlib.axes import Axes

from concordant.binary.plotting import banded_trace, check_band
from concordant.binary.roc_analysis import Roc
from concordant.inference.estimate import Estimate
from concordant.inputs.errors import InputError
from concordant.inputs.options import Seed
from concordant.inputs.spelling import readable
from concordant.report.curves import draw_roc
from concordant.report.estimates import draw_forest
from concordant.report.values import Value, ValueAxis
from concordant.survival.dynamic import DynamicAuc
from concordant.survival.plotting import plot_dynamic

Result: TypeAlias = Estimate | DynamicAuc


def plot(
    *results: Result | Mapping[Any, Result],
    ax: Axes | None = None,
    labels: Sequence[Any] | None = None,
    band: bool = False,
    rng: Seed = 0,
) -> Axes:
    """Draw several ROC curves or dynamic AUCs together. Any other estimates make a forest plot.

    Parameters
    ----------
    *results : Estimate or DynamicAuc
        Or one dict of them, by name.
    ax : matplotlib.axes.Axes, optional
        By default a new figure's.
    labels : sequence, optional
        A name for each result.
    band : bool
        Add pointwise 95% bootstrap bands to ROC curves.
    rng : int or numpy.random.Generator
        The seed for `band`.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import concordant as cd
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> ax = cd.plot({"new": cd.roc(y, [1, 2, 4, 3, 5, 6]), "old": cd.roc(y, [1, 4, 5, 2, 3, 6])})
    """
    named = _named(results, labels)
    if all(isinstance(result, Roc) for _, result in named):
        return draw_roc([banded_trace(name, result, band, rng) for name, result in named], ax)
    check_band(band, rng)
    if band:
        raise InputError("`band` is only for ROC curves.")
    if all(isinstance(result, DynamicAuc) for _, result in named):
        return plot_dynamic(named, ax)
    return plot_forest(*results, ax=ax, labels=labels)


def plot_forest(
    *results: Result | Mapping[Any, Result],
    ax: Axes | None = None,
    labels: Sequence[Any] | None = None,
    overall: Estimate | None = None,
) -> Axes:
    """Draw estimates one above another, with their 95% intervals, sizes and events.

    A dotted line shows what a useless score would give, if that is the same for all.

    Parameters
    ----------
    *results : Estimate or DynamicAuc
        Or one dict of them, by name. A dynamic AUC has a row for each time.
    ax : matplotlib.axes.Axes, optional
        By default a new figure's.
    labels : sequence, optional
        A name for each result.
    overall : Estimate, optional
        One that sums up the others, such as that from `pool`. It comes last, as a diamond.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import concordant as cd
    >>> y = [0, 0, 0, 1, 1, 1]
    >>> curves = cd.roc(y, [1, 2, 4, 3, 5, 6]), cd.roc(y, [1, 4, 5, 2, 3, 6])
    >>> precisions = [curve.estimate_average_precision() for curve in curves]
    >>> cd.plot_forest(*precisions, labels=["new", "old"]).get_xlabel()
    'Average precision with 95% interval'
    """
    rows: list[tuple[Any, Any]] = []
    for name, result in _named(results, labels):
        if isinstance(result, DynamicAuc):
            at = "At" if name is None else f"{readable(name)} at"
            names = (f"{at} {readable(time)}" for time in result.times)
            rows += zip(names, result.by_time, strict=True)
        else:
            rows.append((name, result))
    rows += [("Overall", overall)] * (overall is not None)
    for _, result in rows:
        if not isinstance(result, Estimate):
            raise InputError(
                "Only estimates, such as those of `roc` and `concordance`, can share this plot, "
                "not a {kind}.",
                kind=type(result).__name__,
            )
    values = [Value.of(result.measure if name is None else name, result) for name, result in rows]
    values[-1] = values[-1]._replace(overall=overall is not None)
    return draw_forest(values, ValueAxis.of(result for _, result in rows), ax)


def _named(results: Sequence[Any], labels: Sequence[Any] | None) -> list[tuple[Any, Any]]:
    if len(results) == 1 and isinstance(results[0], Mapping):
        labels, results = list(results[0]) if labels is None else labels, list(results[0].values())
    if not results or (
        labels is not None and (isinstance(labels, str) or len(labels) != len(results))
    ):
        raise InputError("Give at least one result, and one of `labels` for each if there are any.")
    if labels is None:
        labels = (
            [f"Model {number + 1}" for number in range(len(results))] if results[1:] else [None]
        )
    return list(zip(labels, results, strict=True))
