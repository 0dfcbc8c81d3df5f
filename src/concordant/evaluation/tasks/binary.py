"""Two classes: the AUC, and whatever else is asked of the ROC curve."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from concordant.binary.ranges import GroupAreas, measure_areas
from concordant.binary.roc_analysis import Roc, roc
from concordant.binary.sample import one_class
from concordant.engines.stores import HeldRows, Store
from concordant.evaluation.checking import CheckedRows
from concordant.evaluation.encoding import RowEncoder
from concordant.evaluation.measured import GroupResult, Labels, Results
from concordant.evaluation.tasks.curve import CurveRequest
from concordant.evaluation.tasks.task import Columns, RangedTask, count_rows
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
        return "`cluster`" if self.variables.cluster is not None else self.curve.asked or None

    @property
    def row_bytes(self) -> int:
        per_score = 70 if len(self.roles()) > 2 else 48
        if self.curve.asked or self.variables.cluster is not None:
            per_score += 40 if self.curve.n_resamples is None else 200
        per_score *= 2 if self.variables.by else 1
        return 12 * len(self.roles()) + per_score * len(self.variables.scores)

    @property
    def group_bytes(self) -> int:
        return super().group_bytes if self.curve.asked else super().group_bytes // 2

    @property
    def first_key(self) -> str | None:
        return None if self.variables.pairs else self.variables.score_keys[0]

    @property
    def quicker_in_ranges(self) -> bool:
        return len(self.roles()) == 2 and not self.curve.asked

    def measure_rows(self, checked: CheckedRows) -> Results:
        encoder = self.new_encoder()
        if len(checked.groups) > _GROUPS_WITH_CURVES and not self.needing_rows:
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
        result = self._result(
            labels, _sizes(cases, rows - cases, dropped), self._each_score(columns, area)
        )
        result.details = [
            self.curve.values(curve, name, self.inference) if isinstance(curve, Roc) else {}
            for name, curve in zip(self.variables.scores, result.estimates, strict=True)
        ]
        return [result]

    def measure_store(self, store: Store, encoder: RowEncoder) -> Results:
        variables, unit = self.variables, encoder.weight_unit
        found = measure_areas(
            store, variables.score_keys, variables.pairs, unit, bool(variables.by)
        )
        results = Results([], levels=encoder.levels)
        for labels, code in encoder.groups.items():
            results.groups.append(self._from_ranges(labels, found.get(code), encoder.dropped[code]))
        if variables.by:
            overall = measure_areas(store, variables.score_keys, [], unit, False)[0]
            results.overall.append(self._from_ranges((), overall, encoder.dropped.total()))
        return results

    def _from_ranges(self, labels: Labels, found: GroupAreas | None, dropped: int) -> GroupResult:
        cases, controls = (0, 0) if found is None else found.rows
        sizes = _sizes(cases, controls, dropped)
        if found is not None and cases and controls:
            return GroupResult(labels, sizes, *found.results(dropped))
        error: Any = one_class(cases > 0, dropped > 0)
        if not self.variables.by:
            raise error
        scores, pairs = len(self.variables.scores), len(self.variables.pairs) * bool(labels)
        return GroupResult(labels, sizes, [error] * scores, [error] * pairs)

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
        return self.curve.methods()

    def footnotes(self) -> Iterator[str]:
        yield f"cases are {self._cases_in_words()}"


def _sizes(cases: int, controls: int, dropped: int) -> dict[str, int]:
    return {"n": cases + controls, "dropped": dropped, "cases": cases, "controls": controls}
