"""`population_auc`: the AUC of two distributions, as the area under their ROC curve."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from concordant import limits
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError
from concordant.inputs.options import check_limit

_TAILS = np.logspace(-10, -2, 5)
_KNOTS = np.concatenate([_TAILS, np.linspace(0.05, 0.95, 7), 1 - _TAILS])
_TOLERANCE = 5e-9


@dataclass
class _Law:
    """A distribution as loc + scale * standard, so that a far location costs no digits."""

    cdf: Callable[[Any], Array]
    quantile: Callable[[Any], Array]
    discrete: bool
    loc: float = 0.0
    scale: float = 1.0
    atoms: Array | None = None

    def seen_from(self, other: "_Law") -> Callable[[Array], Array]:
        """This law's cdf, at points on the other's standard scale."""
        return lambda x: self.cdf(self.converted(other, x))

    def converted(self, other: "_Law", x: Array) -> Array:
        return (other.loc - self.loc) / self.scale + x * (other.scale / self.scale)


def population_auc(cases: Any, controls: Any) -> float:
    """Give the true AUC of two distributions: P(case > control) + P(case = control) / 2.

    Parameters
    ----------
    cases, controls : SciPy distribution
        The scores of each class, such as ``scipy.stats.norm(1, 2)``. Either may be discrete.

    Returns
    -------
    float
        The area under their ROC curve, to within 1e-8.

    References
    ----------
    Bamber (1975). The area above the ordinal dominance graph and the area below the receiver
    operating characteristic graph. Journal of Mathematical Psychology 12, 387-415.

    Examples
    --------
    >>> from scipy import stats
    >>> round(population_auc(stats.expon(scale=3), stats.expon(scale=1)), 8)  # 3 / (3 + 1)
    0.75
    """
    first, second = _law("cases", cases), _law("controls", controls)
    # Walk along the law with atoms, or else the narrower, whose own scale resolves both.
    preference = [(law.atoms is None, not law.discrete, law.scale) for law in (first, second)]
    mirrored = preference[1] < preference[0]
    walked, other = (second, first) if mirrored else (first, second)
    with np.errstate(all="ignore"):
        area = (_sum_atoms if walked.discrete else _integrate)(walked, other)
    if not np.isfinite(area):
        raise InputError("`cases` or `controls` has a cdf that gives NaN. Check its parameters.")
    return min(1.0, max(0.0, 1 - area if mirrored else area))


def _law(name: str, given: Any) -> _Law:
    from scipy import stats

    families = stats.rv_continuous | stats.rv_discrete
    if isinstance(given, families) and not given.numargs:
        given = given()
    if isinstance(getattr(given, "dist", None), families):
        family = given.dist
        named = dict(zip(("loc", "scale"), given.args[family.numargs :], strict=False)) | given.kwds
        loc, scale = named.pop("loc", 0), named.pop("scale", 1)
        standard = family(*given.args[: family.numargs], **named)
        discrete = isinstance(family, stats.rv_discrete)
        law = _Law(standard.cdf, standard.ppf, discrete, loc, scale, getattr(family, "xk", None))
    elif hasattr(given, "icdf"):
        discrete = hasattr(given, "pmf") and bool(np.any(given.pmf(given.icdf(0.5)) > 0))
        law = _Law(
            (lambda x: given.cdf(np.floor(x))) if discrete else given.cdf, given.icdf, discrete
        )
    else:
        raise InputError(f"`{name}` must be a SciPy distribution, such as scipy.stats.norm(1, 2).")
    middle = law.loc + law.scale * law.quantile(0.5)
    if np.ndim(middle) or not (np.isfinite(middle) and law.scale > 0):
        raise InputError(f"`{name}` must be one distribution with valid, finite parameters.")
    law.loc, law.scale = float(law.loc), float(law.scale)
    return law


def _integrate(walked: _Law, other: _Law) -> float:
    """Halve each chord of the curve until it is all but straight."""

    def curve(x: Array) -> Array:
        return np.array([x, walked.cdf(x), other.seen_from(walked)(x)])

    knots = np.concatenate(
        [[0], walked.quantile(_KNOTS), walked.converted(other, other.quantile(_KNOTS))]
    )
    points = curve(np.unique(knots[np.isfinite(knots)]))
    points = np.column_stack([[-np.inf, 0, 0], points, [np.inf, 1, 1]])
    left, right = points[:, :-1], points[:, 1:]
    area = float(((right - left)[1] * (right + left)[2]).sum() / 2)
    unresolved = 0.0
    while left.size and np.isfinite(area):
        x = _between(left[0], right[0])
        box = (right - left)[1:].prod(axis=0)
        stuck = ~((left[0] < x) & (x < right[0]))
        unresolved += box[stuck].sum() / 2
        live = ~stuck & (box > 1e-18)
        left, middle, right = left[:, live], curve(x[live]), right[:, live]
        out, chord = middle - left, right - left
        gained = (out[2] * chord[1] - out[1] * chord[2]) / 2
        central = np.abs((out[1] + out[2]) / (chord[1] + chord[2]) - 0.5) < 0.25
        done = (np.abs(gained) < 1e-13) & (box[live] < np.where(central, 1e-6, 1e-14))
        # A parabola holds a third more than its inscribed triangle (Archimedes).
        area += float(gained.sum() + gained[done].sum() / 3)
        left, right = (
            np.hstack([a[:, ~done], b[:, ~done]]) for a, b in ((left, middle), (middle, right))
        )
        check_limit(
            "points on this curve", left.shape[1], limits.POPULATION_POINTS, "Is its cdf smooth?"
        )
    if unresolved > _TOLERANCE:
        raise InputError(
            "`cases` and `controls` both put weight between two neighbouring floats, so their AUC "
            "cannot be found to 1e-8. Shift or transform both alike."
        )
    return area


def _between(low: Array, high: Array) -> Array:
    """The midpoint, or the geometric one across many powers of ten."""
    near, far = np.sort(np.abs([low, high]), axis=0)
    geometric = np.sign(low + high) * np.sqrt(np.maximum(near, 5e-324)) * np.sqrt(far)
    return np.where(far > 16 * near, geometric, low / 2 + high / 2)


def _sum_atoms(walked: _Law, other: _Law) -> float:
    other_cdf = other.seen_from(walked)

    def credit(x: Array) -> Array:
        at = other.converted(walked, x)
        below = other.cdf(np.nextafter(at, -np.inf) if other.discrete else at)
        return np.asarray((other.cdf(at) + below) / 2)

    if walked.atoms is not None:
        return float(np.diff(walked.cdf(walked.atoms), prepend=0) @ credit(walked.atoms))
    middle = float(walked.quantile(0.5))
    reach = 1.0
    while True:
        low, high = ends = middle + reach * np.array([-1, 1])
        (below, up_to), (other_below, other_up_to) = walked.cdf(ends), other_cdf(ends)
        if not below * other_below + (1 - up_to) * (1 - other_up_to) > _TOLERANCE / 10:
            break
        check_limit(
            "likely values", high - low, 10 * limits.POPULATION_POINTS, "Use a continuous law."
        )
        reach *= 2
    area = below * other_below / 2 + (1 - up_to) * (1 + other_up_to) / 2
    left, right = (
        np.array([[low], [below], [other_below]]),
        np.array([[high], [up_to], [other_up_to]]),
    )
    while left.size:
        width, mass, other_mass = right - left
        single, flat = width <= 1, ~(mass * other_mass > 1e-16)
        area += mass[single] @ credit(right[0, single])
        area += mass[flat & ~single] @ (left + right)[2, flat & ~single] / 2
        left, right = left[:, ~(single | flat)], right[:, ~(single | flat)]
        x = left[0] + (right[0] - left[0]) // 2
        halves = np.array([x, walked.cdf(x), other_cdf(x)])
        left, right = np.hstack([left, halves]), np.hstack([halves, right])
        check_limit(
            "likely values", left.shape[1], limits.POPULATION_POINTS, "Use a continuous law."
        )
    return float(area)
