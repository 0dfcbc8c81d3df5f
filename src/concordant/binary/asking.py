"""The statistics that can be asked of a curve: their options checked, and their intervals sized."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from concordant.binary.measuring import Statistic
from concordant.binary.rates import CLASS_RATES, Cells, with_few_rows
from concordant.inference.estimate import Measure
from concordant.inference.intervals import Z_95, normal_quantile, normal_tail, student
from concordant.inference.precision import Precision
from concordant.inputs.errors import InputError, UndefinedError, quoted
from concordant.inputs.options import check_flag, has_length, number_between
from concordant.pairs.two_classes.levels import CASE, CONTROL

_FLAT = 1e-11
"""A smaller change in a rate is the rounding of summed weights."""
_STEEPEST = 2
"""Past the most extreme row the curve is unseen. On normal scales it is taken to be this steep."""


class Question(NamedTuple):
    measure: Measure
    statistic: Statistic


def average_precision(prevalence: float) -> Question:
    statistic = Statistic("average_precision", pooled=True, grain=0.2)
    return Question(Measure("Average precision", prevalence, of_pairs=False), statistic)


def partial_auc(specificity: Any, sensitivity: Any, standardize: bool) -> Question:
    check_flag("standardize", standardize)
    if (specificity is None) == (sensitivity is None):
        raise InputError("Give one range, either `specificity` or `sensitivity`.")
    fixed = CONTROL if sensitivity is None else CASE
    low, high = _checked_range(CLASS_RATES[fixed], specificity if fixed == CONTROL else sensitivity)
    name, width = f"artial AUC ({CLASS_RATES[fixed]} {low:.10g} to {high:.10g})", high - low
    if standardize:  # McClish: the chance line's area becomes 1/2 and the whole strip's 1
        measure = Measure(f"Standardised p{name}", 0.5, 1 - 1 / (low + high), 1, of_pairs=False)
    else:
        measure = Measure(f"P{name}", width * (1 - (low + high) / 2), 0, width, of_pairs=False)
    statistic = Statistic("partial_area", (fixed, low, high), grain=0.5)
    return Question(measure, statistic)


def rate_at_cut(side: int, lowest_positive: Any, cells: Cells) -> Question:
    """`side` is the class whose rate is wanted, and `cells` the table at the cut-off."""
    rate = CLASS_RATES[side]
    try:
        known = with_few_rows(cells.share(rate), cells.precision(rate))
    except UndefinedError:
        known = None
    statistic = Statistic("rate_at_cut", (side, lowest_positive), grain=1, known=known)
    return Question(Measure(rate.capitalize(), of_pairs=False), statistic)


def rate_at_rate(fixed: int, rate: float, cells: Cells, read: Callable[[float], float]) -> Question:
    """`cells` is the table at the best point with that rate of the `fixed` class.

    `read` gives the other class's rate at any such rate. It is asked at `rate` and at the ends of
    `rate_window`, because the cut-off that would truly have this rate is itself uncertain.
    """
    chance = min(max(1 - rate, 1e-9), 1 - 1e-9)
    measure = Measure(CLASS_RATES[1 - fixed].capitalize(), chance, of_pairs=False)
    try:
        held, counted = (cells.precision(CLASS_RATES[side]) for side in (fixed, 1 - fixed))
    except UndefinedError:
        return Question(measure, Statistic("rate_at_rate", (fixed, rate, 0.0)))
    lenient, strict = rate_window(rate, held)
    best, value, worst = read(lenient), read(rate), read(strict)
    slope = (best - worst) / (strict - lenient) if best - worst > _FLAT else 0.0
    low, high = with_few_rows(value, counted).limits(value, Z_95)
    worst = _beyond_the_rows(worst, rate, held, counted)
    limits = (
        max(0.0, value - math.hypot(value - low, value - worst)),
        min(1.0, value + math.hypot(high - value, best - value)),
    )
    statistic = Statistic("rate_at_rate", (fixed, rate, slope), grain=1, limits=limits)
    return Question(measure, statistic)


def rate_window(rate: float, precision: Precision) -> tuple[float, float]:
    """The 95% range of the sample's rate at the cut-off whose true rate is `rate`."""
    reach = student(Z_95, precision.df) * math.sqrt(rate * (1 - rate) * precision.q)
    # Parts of a row are added, since rows come whole and their count is skewed away from the edge.
    lenient, strict = (
        reach + (0.3 + 0.2 * side * (2 * rate - 1)) * precision.q for side in (1, -1)
    )
    return max(0.0, rate - lenient), min(1.0, rate + strict)


def _beyond_the_rows(worst: float, rate: float, held: Precision, counted: Precision) -> float:
    """Lower still, if even the most extreme row of the fixed class may fall short of the rate."""
    assured = 0.025**held.q
    if rate <= assured:
        return worst
    if rate == 1:
        return 0.0
    steadied = (worst + counted.q / 2) / (1 + counted.q)
    fall = _STEEPEST * (normal_quantile(rate) - normal_quantile(assured))
    return worst * normal_tail(fall - normal_quantile(steadied)) / steadied


def _checked_range(name: str, bounds: Any) -> tuple[float, float]:
    if has_length(bounds, 2):
        low, high = (number_between(name, bound, closed=True) for bound in bounds)
        if low < high:
            return low, high
    raise InputError(
        "`{name}` must be a range (low, high) with low < high, not {value}.",
        name=name,
        value=quoted(bounds),
    )
