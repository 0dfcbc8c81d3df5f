"""The scores and cut-offs of a drawn curve, which may be a coarse one, as short text."""

from collections.abc import Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from concordant.binary.scores import SketchedScores
from concordant.inputs.spelling import readable

if TYPE_CHECKING:
    from concordant.binary.roc_analysis import Roc

Cutoff: TypeAlias = Mapping[str, Any]
"""As `OperatingPoint.to_dict` gives it. In a report it also has a "rule"."""

_SHORT = 8


def is_coarse(result: "Roc") -> bool:
    return isinstance(result._evidence, SketchedScores)


def score_at(result: "Roc", point: int) -> Any:
    """The threshold at a point past the first."""
    keys = result._evidence.outline.tally.keys
    return result._scale.values(keys[keys.size - point :][:1])[0]


def brief(score: Any) -> str:
    """Rounded, for an axis."""
    if not isinstance(score, float | np.floating):
        return readable(score)
    return f"{score:z.3g}" if abs(float(score)) < 1000 else f"{score:.5g}"


def _in_full(score: Any) -> str:
    return (
        str(score).removesuffix(".0") if isinstance(score, float | np.floating) else readable(score)
    )


def shortest(result: "Roc", point: int) -> str:
    """A point's threshold, without digits that are not needed to part it from the next score."""
    text = _in_full(score := score_at(result, point))
    if len(text) <= _SHORT or is_coarse(result) or not isinstance(score, np.floating):
        return text
    is_last = point == result._evidence.outline.tally.keys.size
    beyond = None if is_last else Decimal(str(score_at(result, point + 1)))
    for digits in range(4, 16):
        short = Context(digits, ROUND_CEILING if result.lower else ROUND_FLOOR).plus(Decimal(text))
        if beyond is None or (short < beyond if result.lower else short > beyond):
            return _in_full(float(short))
    return text


def point_of_cutoff(result: "Roc", cutoff: Cutoff) -> int:
    """On a coarse curve, the next point."""
    curve, called = result._evidence.outline, (1 - cutoff["specificity"], cutoff["sensitivity"])
    return max(
        int(reached.searchsorted((share - 1e-12) * reached[-1]))
        for reached, share in zip(curve.reached, called, strict=True)
    )


def condition(result: "Roc", point: int, threshold: Any = None) -> str:
    """Which scores are positive at a point, with its `threshold` as given if that is short."""
    sign = "\N{LESS-THAN OR EQUAL TO}" if result.lower else "\N{GREATER-THAN OR EQUAL TO}"
    if threshold is not None:
        text = _in_full(threshold)
        if (
            len(text) <= _SHORT
            or not point
            or is_coarse(result)
            or not isinstance(threshold, float)
        ):
            return f"{sign} {text}"
    return f"{sign} {shortest(result, point)}"


def rule_name(cutoff: Cutoff) -> str:
    rule = str(cutoff.get("rule", ""))
    named = {"threshold": "stated cut-off", "closest": "closest to the corner"}.get(rule, rule)
    return named.replace(">=", "\N{GREATER-THAN OR EQUAL TO}").capitalize()
