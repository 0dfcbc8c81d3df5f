"""Findings as the plain rows of a report."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, TypeGuard

from concordant.binary.operating import OperatingPoint
from concordant.binary.roc_analysis import Roc
from concordant.evaluation.measured import Finding
from concordant.evaluation.options import Request
from concordant.inference.estimate import Estimate
from concordant.inference.many import adjusted_pvalues, unpaired_omnibus
from concordant.inputs.errors import InputError, UndefinedError

Row = dict[str, Any]

_MISSING_GROUP = "These rows have no group, and were dropped."
_TOO_FEW_GROUPS = "Fewer than two groups have an interval."
_SHARED_CLUSTERS = "Clusters span the groups, so those are not separate samples."


def in_group_order(findings: list[Finding], from_text: bool, presorted: bool) -> list[Finding]:
    """Groups ascending, with rows that have none last. Names that are all integers become so."""
    columns = list(zip(*(finding.group for finding in findings), strict=True))
    whole = [
        from_text
        and all(label is None or re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in column)
        for column in columns
    ]
    if any(whole):
        for finding in findings:
            pairs = zip(finding.group, whole, strict=True)
            finding.group = tuple(
                int(label) if convert and label else label for label, convert in pairs
            )
    elif presorted:
        return findings
    return sorted(findings, key=lambda finding: (None in finding.group, finding.group))


class Tabulator:
    def __init__(self, request: Request) -> None:
        self.request, self._terms = request, request.terms()
        self._reasons: dict[str, str] = {}

    def results(self, finding: Finding) -> Iterator[Row]:
        request = self.request
        for score, result in zip(request.scores, finding.estimates, strict=True):
            row = {"score": score, **self._where(finding)}
            row |= {"estimate": None, "se": None, "low": None, "high": None, **finding.sizes}
            if isinstance(result, str):
                yield row | {"reason": self._reason(result, finding)}
                continue
            row["estimate"] = result.estimate
            if finding.time is not None and isinstance(result, Roc):
                row |= {"cases": result.cases, "controls": result.controls}
            elif not request.survival:
                row["gini"] = result.somers_d
            try:
                row["se"] = result.se
                row["low"], row["high"] = result.ci(request.level, request.interval)
                if "gini" in row:
                    row |= {f"gini_{end}": 2 * row[end] - 1 for end in ("low", "high")}
                if request.null is not None:
                    test = result.test(request.null, request.alternative, request.interval)
                    row |= {"null": test.null, "statistic": test.statistic, "pvalue": test.pvalue}
            except UndefinedError as error:
                row["reason"] = self._reason(str(error), finding)
            yield row | (self._curve_values(result) if isinstance(result, Roc) else {})

    def comparisons(self, finding: Finding) -> list[Row]:
        rows: list[Row] = []
        scores = self.request.scores
        for (a, b), comparison in zip(self.request.pairs, finding.comparisons, strict=True):
            row = {"a": scores[a], "b": scores[b], **self._where(finding)}
            if isinstance(comparison, str):
                row |= dict.fromkeys(("difference", "se", "low", "high", "statistic", "pvalue"))
                rows.append(
                    row | {"adjusted_pvalue": None, "reason": self._reason(comparison, finding)}
                )
            else:
                rows.append(row | comparison.to_dict(self.request.level))
        tested = [row for row in rows if row["pvalue"] is not None]
        pvalues = [row["pvalue"] for row in tested]
        adjusted = adjusted_pvalues(pvalues) if len(pvalues) > 1 else pvalues
        for row, pvalue in zip(tested, adjusted, strict=True):
            row["adjusted_pvalue"] = pvalue
        return rows

    def group_tests(self, findings: list[Finding], separate: bool) -> Iterator[Row]:
        """For each score and time, whether the groups that have an interval differ."""
        times = list(dict.fromkeys(finding.time for finding in findings))
        for (number, score), time in product(enumerate(self.request.scores), times):
            results = (finding.estimates[number] for finding in findings if finding.time == time)
            usable = list(filter(_has_interval, results))
            when = {} if time is None else {"time": time}
            row: Row = {"score": score, **when, "groups": len(usable)}
            if separate and len(usable) > 1:
                estimates, spreads = zip(*((r.estimate, r.spread) for r in usable), strict=True)
                yield row | unpaired_omnibus(estimates, spreads)._asdict()
            else:
                reason = _TOO_FEW_GROUPS if separate else _SHARED_CLUSTERS
                yield row | {"statistic": None, "df": None, "pvalue": None, "reason": reason}

    def _where(self, finding: Finding) -> Row:
        by, where = self.request.by, {}
        if by:
            where["group"] = (
                finding.group[0] if len(by) == 1 else dict(zip(by, finding.group, strict=True))
            )
        return where if finding.time is None else where | {"time": finding.time}

    def _reason(self, message: str, finding: Finding) -> str:
        if not finding.sizes["n"]:
            return _MISSING_GROUP if None in finding.group else "No rows are left in this group."
        if message not in self._reasons:
            self._reasons[message] = str(InputError(message).reworded(self._terms))
        return self._reasons[message]

    def _curve_values(self, result: Roc) -> Row:
        request, values = self.request, Row()
        for axis in "specificity", "sensitivity":
            if (bounds := getattr(request, f"partial_{axis}")) is not None:
                try:
                    raw, standard = (
                        result.partial_auc(**{axis: bounds}, standardize=s) for s in (False, True)
                    )
                except InputError as error:
                    raise error.renamed({axis: f"partial_{axis}"}) from None
                area = {
                    "axis": axis,
                    "from": bounds[0],
                    "to": bounds[1],
                    "area": raw,
                    "standardized": standard,
                }
                values.setdefault("partial_auc", []).append(area)
        for rule, choose in self._cutoff_rules().items():
            values.setdefault("cutoffs", []).append(
                {"rule": rule} | self._cutoff(result, choose, rule != "threshold")
            )
        return values

    def _cutoff_rules(self) -> dict[str, Callable[[Roc], OperatingPoint]]:
        request, rules = self.request, dict[str, Callable[[Roc], OperatingPoint]]()
        if request.threshold is not None:
            rules["threshold"] = partial(Roc.at, threshold=request.threshold)
        for rate in "sensitivity", "specificity":
            if (bound := getattr(request, rate)) is not None:
                rules[f"{rate} >= {bound}"] = partial(Roc.at, **{rate: bound})
        if request.best is not None:
            prevalence = 0.5 if request.prevalence is None else request.prevalence
            rules[request.best] = partial(
                Roc.best_threshold, method=request.best, cost=request.cost, prevalence=prevalence
            )
        return rules

    def _cutoff(self, result: Roc, choose: Callable[[Roc], OperatingPoint], chosen: bool) -> Row:
        request, point = self.request, choose(result)
        row = {"positive_when": "<=" if point.lower else ">="} | point.to_dict(request.level)
        try:
            if chosen and request.n_resamples is not None:
                again = result.bootstrap_threshold(
                    choose, n_resamples=request.n_resamples, rng=request.rng
                )
                row["threshold_low"], row["threshold_high"] = again.ci(request.level)
                row |= {
                    "out_of_bag_sensitivity": again.sensitivity,
                    "out_of_bag_specificity": again.specificity,
                }
            if request.prevalence is not None:
                row["ppv_at_prevalence"], row["npv_at_prevalence"] = point.predictive_values(
                    request.prevalence
                )
        except UndefinedError as error:
            row["reason"] = str(error)
        return row


def _has_interval(result: Estimate | str) -> TypeGuard[Estimate]:
    try:
        return not isinstance(result, str) and result.spread > 0
    except UndefinedError:
        return False
