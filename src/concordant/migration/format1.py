"""Format 1's classes, and its states as the fields of today's results."""

import math
from dataclasses import fields
from hashlib import blake2b
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

import concordant as cd
from concordant.binary.grouped import MEAN_AUC
from concordant.binary.piles import Tallies
from concordant.binary.roc_analysis import AUC
from concordant.binary.scores import RowScores, Scores, SketchedScores, TalliedScores
from concordant.inference.evidence import Summarised
from concordant.inference.intervals import score_q
from concordant.inference.precision import Precision, Share
from concordant.inputs.errors import listed, quoted
from concordant.inputs.scales import Scale
from concordant.pairs.sorting.ordering import Ranks
from concordant.pairs.two_classes.summary import ClassSummary, Summary
from concordant.pairs.two_classes.tally import Tally
from concordant.survival.at_time import Cohort, TimeScores
from concordant.survival.counting import PairRule
from concordant.survival.dynamic import DYNAMIC_AUC
from concordant.survival.index import C_INDEX, Jackknife

State = dict[str, Any]


class _Pair(NamedTuple):
    first: Any
    second: Any


class _Record:
    """Takes whatever attributes a pickle sets."""


_PUBLIC = "Comparison Contrast ManyComparison OperatingPoint Report ThresholdBootstrap"

CLASSES: dict[str, Any] = {
    **{name: getattr(cd, name) for name in (*_PUBLIC.split(), "TimeComparison")},
    **{kept.__name__: kept for kept in (ClassSummary, Cohort, Ranks, Summary, Tally)},
    **dict.fromkeys(("Area", "Roc", "SketchedArea", "TalliedRoc", "TimeRoc"), cd.Roc),
    **dict.fromkeys(("Finding", "RankedRisk", "Request"), _Record),
    **dict.fromkeys(("Role", "Side"), _Pair),
}
"""What stands for each class of a module that is gone."""


def upgraded(result: object, state: State) -> State:
    old = SimpleNamespace(**(state["state"] if "format" in state else state))
    upgrade = _UPGRADES.get(type(result).__name__)
    new = vars(old) if upgrade is None else upgrade(old)
    if hasattr(result, "__dataclass_fields__"):  # a field that is new takes its default
        new = {f.name: new.get(f.name, f.default) for f in fields(result)}  # type: ignore[arg-type]
    return new


def _estimate(old: Any, measure: Any, evidence: Any, se_method: str, *options: str) -> State:
    state = {"_measure": measure, "_evidence": evidence, "_options": options}
    return state | {"se_method": se_method, "n": old.n, "dropped": old.dropped}


def _scale(old: Any) -> Scale:
    return Scale(old.dtype, old.categories, old.reversed)


def _roc(old: Any) -> State:
    scores: Scores
    measure, design = AUC, getattr(old, "_design", None)
    if hasattr(old, "_cohort"):
        measure, risk, at = DYNAMIC_AUC, old._risk, (int(old._ended), float(old._survivor_weight))
        scores = TimeScores(old._cohort, risk.ranks, risk.keys, old._design, *at)
    elif hasattr(old, "_keys"):
        scores = RowScores(old._keys, old._design)
    elif hasattr(old, "_tallied"):
        scores = TalliedScores(old._tallied, old._unit)
    else:
        scores = SketchedScores(old._given, old.curve.tally if hasattr(old, "curve") else None)
    options = (*getattr(old, "_options", ()), *(design.facts() if design else ()))
    state = _estimate(old, measure, scores, getattr(old, "se_method", "DeLong"), *options)
    return state | {"_scale": _scale(getattr(old, "_scale", Scale(np.dtype(np.int64))))}


def _concordance(old: Any) -> State:
    rule = old._rule
    rule = PairRule(rule.line, rule.leads, rule.weighting, rule.censoring, rule.competing)
    options = *old._options, *old._design.facts()
    return _estimate(old, C_INDEX, Jackknife(rule, old._design), "jackknife", *options)


def _dynamic(old: Any) -> State:
    state = {name: getattr(old, name) for name in ("times", "by_time", "n", "dropped", "se_method")}
    return state | {"_options": (dict(old._stated)["Options"],)}


def _mean(old: Any) -> State:
    """These held no rows, so they keep the interval that they had."""
    count, mean = old.values.size, min(1.0, float(np.average(old.values, weights=old.weights)))
    if hasattr(old, "_error"):
        se, size = old._error, old._smaller_class
        widened = se * math.sqrt(size / max(size - count, 1))
    else:
        scatter = float(np.sum((old.weights * (old.values - mean)) ** 2))
        se = widened = math.sqrt(scatter * count / (count - 1)) if count > 1 else math.nan
        size = 1 / float(np.sum(old.weights**2))
    known: Precision | str = "A standard error or interval needs at least two groups, or more rows."
    if not math.isnan(se):
        known = Precision(se, score_q(mean, widened, size), size, test_df=max(1, size - 1))
    evidence, average = Summarised(mean, known), f"average: {old.average}"
    kept = {n: getattr(old, n) for n in ("groups", "values", "weights", "skipped", "average")}
    return _estimate(old, MEAN_AUC, evidence, old.se_method, average) | kept | {"skipped_rows": 0}


def _comparison(old: Any) -> State:
    if old.sides is None:
        return vars(old)  # type: ignore[no-any-return]
    errors = np.sqrt(np.diag(old.covariance)).tolist()
    sides = zip(old.sides, errors, strict=True)
    shares = tuple(Share(value, Precision(se, q, 1 / q)) for (value, q), se in sides)
    return {**vars(old), "_shares": shares}


def _many(old: Any) -> State:
    return {**vars(old), "method": "wald" if old.paired else "score", "error_df": None}


def _point(old: Any) -> State:
    sizes = dict(old.sizes or {})
    sizes |= {"accuracy": sizes["sensitivity"] + sizes["specificity"]} if sizes else {}
    precisions = {rate: Precision(math.nan, 1 / size, size) for rate, size in sizes.items()}
    return {**vars(old), "_position": old.position, "_precisions": precisions}


def _accumulator(old: Any) -> State:
    state = cd.Accumulator(direction=old._direction, nan_policy=old._nan_policy)._fields()
    state |= {"_labels": old._labels, "_dropped": old._dropped}
    if (tally := old._tally) is not None:
        # Its copies have the same rows, so those serve as the mark that keeps them from merging.
        mark = blake2b(tally.keys.tobytes() + tally.weight.tobytes(), digest_size=16).digest()
        piles = {(-1, 0): Tallies((tally,), old._unit)}
        state |= {"_piles": piles, "_scale": _scale(old._scale), "_sources": [mark]}
    return state


def _report(old: Any) -> State:
    asked = old.request
    survival, prevalence = asked.event is not None, asked.prevalence
    for row in old.results if prevalence is not None else ():
        for cutoff in row.get("cutoffs", ()):
            cutoff["prevalence"] = prevalence
    errors = "DeLong et al. (1988)" if asked.cluster is None else "Obuchowski (1997)"
    facts = [
        f"{asked.interval.capitalize()} intervals",
        f"errors by {'the infinitesimal jackknife' if survival else 'the method of ' + errors}",
        f"{asked.weighting.capitalize()} time weights"
        if survival
        else f"cases are {quoted(1 if asked.pos_label is None else asked.pos_label)}",
        *["paired Wald tests"] * bool(old.comparisons),
        *["groups compared by a chi-square score test"] * bool(old.group_tests),
        *["Wilson intervals at cut-offs, taken as fixed"] * ("cutoffs" in old.results[0]),
        *[f"reversed: {listed(asked.lower, 50)}"] * bool(asked.lower),
        *[f"alternative: {asked.alternative}"] * (asked.null is not None),
        *["censoring curve from other rows"] * (asked.censoring is not None),
    ]
    for name in "sample_weight", "counts", "cluster", "entry", "strata", "tau", "cause":
        if (value := getattr(asked, name)) is not None:
            facts.append(f"{name.removeprefix('sample_')}: {quoted(value)}")
    measure, footer = "C-index" if survival else "AUC", "; ".join(facts) + "."
    about = {
        "title": f"The {measure} of {listed(asked.scores)} for {quoted(asked.outcome)}",
        "summary": f"The {measure} is the share of pairs that a score puts in the right order.",
        "methods": f"{footer} Analyses used concordant 0.1.0.",
        "footer": footer,
        "measure": measure,
        **{name: getattr(asked, name) for name in ("level", "interval", "null", "by")},
        "period": None,
    }
    found = (each for finding in old.findings for each in finding.estimates)
    estimates = [None if isinstance(each, str) else each for each in found]
    return {**vars(old), "overall": [], "_about": about, "_estimates": estimates}


_UPGRADES = {
    "Accumulator": _accumulator,
    "Comparison": _comparison,
    "Concordance": _concordance,
    "CrossValidatedAuc": _mean,
    "DynamicAuc": _dynamic,
    "GroupedAuc": _mean,
    "ManyComparison": _many,
    "OperatingPoint": _point,
    "PairCounts": lambda old: {"_scaled": old.scaled, "_unit": old.unit},
    "Report": _report,
    "Roc": _roc,
}
