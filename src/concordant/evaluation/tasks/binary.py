"""Two classes: the AUC, and whatever else is asked of the ROC curve."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from concordant.binary.ranged.score import AUC, Score
from concordant.binary.ranged.scores import GroupScores, measure_scores
from concordant.binary.roc_analysis import Roc, roc
from concordant.binary.sample import one_class
from concordant.engines.stores import HeldRows, Store
from concordant.evaluation.checking import CheckedRows
from concordant.evaluation.encoding import RowEncoder
from concordant.evaluation.measured import (
    GroupResult,
    Labels,
    Results,
    Row,
    attempt,
    comparison_values,
)
from concordant.evaluation.options import Name
from concordant.evaluation.tasks.curve import CurveRequest, Question
from concordant.evaluation.tasks.task import Columns, RangedTask, count_rows
from concordant.inference.comparison import Comparison
from concordant.inference.estimate import Estimate
from concordant.inputs.columns import Column
from concordant.reading.selection import Role
from concordant.report.text import visible

_GROUPS_WITH_CURVES = 50
"""Past this many groups no one draws each curve, and summarising all at once is far quicker."""


@dataclass(frozen=True)
class BinaryTask(RangedTask):
    curve: CurveRequest

    measure = "AUC"

    def __post_init__(self) -> None:
        self._check_grades()

    def roles(self) -> dict[str, Role]:
        roles = self.variables.roles("label")
        for key in self.variables.score_keys:
            if roles[key].kind == "number" and roles[key].column in self.curve.thresholds:
                roles[key] = roles[key]._replace(kind="amount")
        return roles

    @property
    def needing_rows(self) -> str | None:
        return None if self.curve.n_resamples is None else "`n_resamples`"

    @property
    def row_bytes(self) -> int:
        per_score = 70 if len(self.roles()) > 2 else 48
        if self.curve.asked or self.variables.cluster is not None:
            per_score += 40 if self.curve.n_resamples is None else 200
        per_score *= 2 if self.variables.by else 1
        return 12 * len(self.roles()) + per_score * len(self.variables.scores)

    @property
    def group_bytes(self) -> int:
        return super().group_bytes * 3 if self.curve.asked else super().group_bytes // 2

    @property
    def first_key(self) -> str | None:
        return None if self.variables.pairs[1:] else self.variables.score_keys[0]

    @property
    def quicker_in_ranges(self) -> bool:
        return len(self.roles()) == 2 and not self.curve.asked

    def measure_rows(self, checked: CheckedRows) -> Results:
        encoder = self.new_encoder()
        if len(checked.groups) > _GROUPS_WITH_CURVES and not self.curve.asked:
            return self.measure_store(HeldRows(encoder.encode(checked, alone=True)), encoder)
        marked = {"outcome": Column("outcome", encoder.mark_cases(checked))}
        return self._by_group(checked, checked.kept | marked, self._measure_group)

    def _measure_group(self, labels: Labels, columns: Columns, dropped: int) -> list[GroupResult]:
        def area(score: Column, lower: bool) -> Roc:
            return roc(
                columns["outcome"],
                score,
                sample_weight=columns.get("sample_weight"),
                counts=columns.get("counts"),
                cluster=columns.get("cluster"),
                direction="lower" if lower else "higher",
            )

        rows, cases = count_rows(columns), count_rows(columns, columns["outcome"].values)
        curves = self._each_score(columns, area)
        result = self._result(labels, _sizes(cases, rows - cases, dropped), curves)
        usable = [curve for curve in curves if isinstance(curve, Roc)]
        if self.curve.asked and usable:
            answers = [
                {name: ask(curve) for name, ask in self._questions(score, bool(labels)).items()}
                for score, curve in zip(self.variables.scores, usable, strict=True)
            ]
            self._add_details(
                result,
                usable,
                answers,
                lambda a, b, name: self._compare(answers[a][name], answers[b][name]),
            )
        return [result]

    def _questions(self, score: Name, grouped: bool) -> dict[str, Question]:
        return self.curve.questions(score, compared=bool(self._pairs(grouped)))

    def _add_details(
        self,
        result: GroupResult,
        curves: list[Roc],
        answers: list[dict[str, Estimate]],
        compared: Callable[[int, int, str], Comparison],
    ) -> None:
        each = zip(curves, answers, self.variables.scores, strict=True)
        result.details = [self.curve.values(*found, self.inference) for found in each]
        measures: dict[tuple[int, int], list[Row]] = {
            p: [] for p in self._pairs(bool(result.labels))
        }
        for name in dict.fromkeys(name for found in answers for name in found):
            pairs = [(a, b) for a, b in measures if name in answers[a] and name in answers[b]]
            family = [attempt(compared, a, b, name) for a, b in pairs]
            for pair, row in zip(pairs, comparison_values(family, self.inference), strict=True):
                measures[pair].append({"measure": name} | row)
        result.compared_details = [{"measures": rows} if rows else {} for rows in measures.values()]

    def _measure_ranges(
        self, store: Store, encoder: RowEncoder, groups: dict[Labels, int]
    ) -> tuple[list[GroupResult], int]:
        grouped = () not in groups
        scores = [
            Score(
                key, encoder.scales[key], self.curve.landmarks(name), self._questions(name, grouped)
            )
            for key, name in zip(self.variables.score_keys, self.variables.scores, strict=True)
        ]
        found = measure_scores(
            store,
            scores,
            self._pairs(grouped),
            encoder.weight_unit,
            grouped=grouped,
            sketched=len(groups) <= _GROUPS_WITH_CURVES,
        )
        sampled = (each.scores[0].clustered for each in found.values())
        clusters = sum(int(sampling.units) for sampling in sampled if sampling)
        return [
            self._from_ranges(labels, found.pop(code, None), encoder.dropped_in(labels))
            for labels, code in groups.items()
        ], clusters

    def _from_ranges(self, labels: Labels, found: GroupScores | None, dropped: int) -> GroupResult:
        controls, cases = (0, 0) if found is None else found.scores[0].rows
        sizes = _sizes(cases, controls, dropped)
        if found is None or not (cases and controls):
            return self._undefined(labels, sizes, one_class(cases > 0, dropped > 0))
        answers = [score.estimates(dropped) for score in found.scores]

        def compared(a: int, b: int, name: str) -> Comparison:
            return self._from_se(
                answers[a][name], answers[b][name], found.difference_se(a, b, name)
            )

        comparisons = [attempt(compared, a, b, AUC) for a, b in self._pairs(bool(labels))]
        result = GroupResult(labels, sizes, [each[AUC] for each in answers], comparisons)
        if self.curve.asked:
            curves = [score.exact_curve() for score in found.scores]
            others = [{name: each[name] for name in each if name != AUC} for each in answers]
            self._add_details(result, curves, others, compared)
        return result

    def title(self) -> str:
        outcome = visible(self.variables.outcome)
        return f"ROC analysis of {self._scores_in_words()} for predicting {outcome}"

    def summary(self) -> str:
        return "The AUC is the share of case-control pairs that the score puts in the right order."

    def error_method(self) -> str:
        clustered = self.variables.cluster is not None
        return "the method of " + ("Obuchowski (1997)" if clustered else "DeLong et al. (1988)")

    def definition(self) -> Iterator[str]:
        yield (
            "Discrimination was measured by the area under the ROC curve (AUC): the share of "
            "case-control pairs that a score ranks correctly."
        )
        yield from self._who_are_cases()

    def further_methods(self) -> Iterator[str]:
        return self.curve.methods(self.inference, compared=bool(self.variables.pairs))

    def footnotes(self) -> Iterator[str]:
        yield from self.curve.footnotes(self.inference)
        yield f"cases are {self._cases_in_words()}"


def _sizes(cases: int, controls: int, dropped: int) -> dict[str, int]:
    return {"n": cases + controls, "dropped": dropped, "cases": cases, "controls": controls}
