"""`compare_many`: do several estimates differ, and which?"""

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from typing import Any, Literal, overload

import numpy as np

from concordant import limits
from concordant.inference import omnibus
from concordant.inference.comparing import compare_paired, compare_unpaired
from concordant.inference.estimate import Estimate
from concordant.inference.joint import Joint, check_comparable
from concordant.inference.over_time import OverTime, TimeManyComparison, at_each_time
from concordant.inference.several import Adjustment, ManyComparison, contrasts_from
from concordant.inputs.errors import InputError, listed, quoted
from concordant.inputs.options import check_choice, check_flag, check_limit


@overload
def compare_many(
    results: Sequence[Estimate] | Mapping[Any, Estimate],
    *,
    paired: bool,
    reference: Hashable | None = None,
    adjust: Adjustment = "holm",
    method: Literal["score", "wald"] = "score",
) -> ManyComparison: ...


@overload
def compare_many(
    results: Sequence[OverTime] | Mapping[Any, OverTime],
    *,
    paired: bool,
    reference: Hashable | None = None,
    adjust: Adjustment = "holm",
    method: Literal["score", "wald"] = "score",
) -> TimeManyComparison: ...


def compare_many(
    results: Sequence[Any] | Mapping[Any, Any],
    *,
    paired: bool,
    reference: Hashable | None = None,
    adjust: Adjustment = "holm",
    method: Literal["score", "wald"] = "score",
) -> ManyComparison | TimeManyComparison:
    """Test whether several results of one kind differ, and contrast them.

    Paired results that rank alike add no degree of freedom.

    Parameters
    ----------
    results : list or dict
        Estimates or dynamic AUCs, by position or by name.
    paired : bool
        Whether all come from the same rows, which is then checked.
    reference : position or name, optional
        Contrast each result with this one. By default every two are contrasted.
    adjust : {"holm", "bonferroni", "none"}
        How the contrasts' p-values allow for each other. Their intervals are not adjusted.
    method : {"score", "wald"}
        As in `compare`. "wald" gives DeLong's chi-square.

    Returns
    -------
    ManyComparison, or TimeManyComparison for dynamic AUCs

    References
    ----------
    DeLong, DeLong and Clarke-Pearson (1988), Biometrics 44, 837-845.
    Holm (1979), Scandinavian Journal of Statistics 6, 65-70.

    Examples
    --------
    >>> import concordant as cd
    >>> y, scores = [0, 0, 0, 1, 1, 1], [[1, 2, 4, 3, 5, 6], [1, 5, 4, 3, 2, 6], [6, 2, 4, 3, 5, 1]]
    >>> cd.compare_many([cd.roc(y, score) for score in scores], paired=True).df
    2
    """
    check_flag("paired", paired)
    check_choice("adjust", adjust, ("holm", "bonferroni", "none"))
    check_choice("method", method, ("score", "wald"))
    if not isinstance(results, Mapping | Sequence) or len(results) < 2:
        raise InputError("`results` must be a list or dict of at least two results.")
    check_limit("`results`", len(results), limits.COMPARED, "Compare fewer at a time.")
    named = dict(results) if isinstance(results, Mapping) else dict(enumerate(results))
    names, given = list(named), list(named.values())
    pairs = _contrasted_pairs(names, reference)

    def compared(estimates: Sequence[Estimate]) -> ManyComparison:
        check_comparable(estimates, paired)
        if paired:
            joint = Joint(estimates)
            covariance = joint.covariance
            comparisons = [
                compare_paired(estimates[a], estimates[b], joint.difference_se(a, b), method)
                for a, b in pairs
            ]
            test = omnibus.paired_score(joint) if method == "score" else omnibus.paired_wald(joint)
        else:
            values, errors = np.array([(result.estimate, result.se) for result in estimates]).T
            covariance = np.diag(errors * errors)
            comparisons = [compare_unpaired(estimates[a], estimates[b], method) for a, b in pairs]
            if method == "score":
                test = omnibus.unpaired_score([result._share for result in estimates])
            else:
                test = omnibus.unpaired_wald(values, errors)
        contrasts = contrasts_from(names, pairs, comparisons, adjust)
        return ManyComparison(*test, contrasts, covariance, paired, adjust)

    if not isinstance(given[0], Estimate) and all(isinstance(each, OverTime) for each in given):
        return TimeManyComparison(given[0].times, tuple(map(compared, at_each_time(given))))
    return compared(given)


def _contrasted_pairs(
    names: Sequence[Hashable], reference: Hashable | None
) -> list[tuple[int, int]]:
    if reference is None:
        return list(combinations(range(len(names)), 2))
    try:
        base = {name: position for position, name in enumerate(names)}[reference]
    except (KeyError, TypeError):
        raise InputError(
            "`reference` must be one of {names}, not {value}.",
            names=listed(names),
            value=quoted(reference),
        ) from None
    return [(other, base) for other in range(len(names)) if other != base]
