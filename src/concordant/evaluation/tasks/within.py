"""Two classes, with pairs formed only within groups such as users."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from concordant.binary.grouped import AVERAGES, Average
from concordant.binary.ranged.columns import UNIT
from concordant.binary.ranged.within import GroupMeans, Within
from concordant.engines.stores import HeldRows, Store
from concordant.evaluation.checking import CheckedRows
from concordant.evaluation.encoding import RowEncoder
from concordant.evaluation.measured import GroupResult, Labels, Results, attempt
from concordant.evaluation.options import Name, check_names, optional_roles
from concordant.evaluation.tasks.task import RangedTask
from concordant.inference.comparison import Comparison
from concordant.inputs.errors import InputError, UndefinedError, quoted
from concordant.inputs.options import check_choice
from concordant.reading.selection import Role
from concordant.report.text import visible

_WEIGHED = {
    "equal": "equally",
    "rows": "by their rows",
    "positives": "by their cases",
    "pairs": "by their case-control pairs",
}


@dataclass(frozen=True)
class WithinTask(RangedTask):
    within: Name
    average: Average

    measure = "Mean AUC"

    def __post_init__(self) -> None:
        self._check_grades()
        check_names("within", self.within)
        check_choice("average", self.average, AVERAGES)
        if self.variables.cluster is not None:
            raise InputError("`cluster` cannot go with `within`, whose groups are the clusters.")

    def roles(self) -> dict[str, Role]:
        return self.variables.roles("label") | optional_roles("name", within=self.within)

    @property
    def row_bytes(self) -> int:
        return 100 + 20 * len(self.roles()) + 16 * len(self.variables.pairs)

    @property
    def first_key(self) -> str:
        return UNIT

    @property
    def quicker_in_ranges(self) -> bool:
        return not self.variables.by

    def measure_rows(self, checked: CheckedRows) -> Results:
        encoder = self.new_encoder()
        return self.measure_store(HeldRows(encoder.encode(checked, alone=True)), encoder)

    def _measure_ranges(
        self, store: Store, encoder: RowEncoder, groups: dict[Labels, int]
    ) -> tuple[list[GroupResult], int]:
        variables, grouped = self.variables, () not in groups
        pairs = self._pairs(grouped)
        within = Within(variables.score_keys, pairs, self.average, encoder.weight_unit)
        found = within.measure(store, grouped=grouped)
        results = [
            self._from_means(labels, found.get(code), encoder.dropped_in(labels), pairs)
            for labels, code in groups.items()
        ]
        return results, sum(means.used + means.skipped for means in found.values())

    def _from_means(
        self, labels: Labels, found: GroupMeans | None, dropped: int, pairs: list[tuple[int, int]]
    ) -> GroupResult:
        means, scores = found or GroupMeans(0, 0, 0, 0, 0, 0, [], []), len(self.variables.scores)
        sizes = {"n": means.cases + means.controls, "dropped": dropped}
        sizes |= {"cases": means.cases, "controls": means.controls, "groups": means.used}
        sizes |= {"skipped": means.skipped, "skipped_rows": means.skipped_rows}
        if not means.used:
            error = UndefinedError(
                "No group of `within` holds both classes, so there is no pair within a group."
            )
            return self._undefined(labels, sizes, error)
        estimates: list[Any] = [means.estimate(score, dropped) for score in range(scores)]

        def compared(number: int, a: int, b: int) -> Comparison:
            estimates[a].se  # noqa: B018  raises if there is only one group
            return self._from_se(estimates[a], estimates[b], means.standard_error(scores + number))

        comparisons = [attempt(compared, number, *pair) for number, pair in enumerate(pairs)]
        return GroupResult(labels, sizes, estimates, comparisons)

    def title(self) -> str:
        return f"Mean AUC of {self._scores_in_words()} within each {visible(self.within)}"

    def summary(self) -> str:
        return (
            "A group's AUC is the share of its own case-control pairs that the score puts in the "
            "right order."
        )

    def error_method(self) -> str:
        return "the variation between groups"

    def definition(self) -> Iterator[str]:
        yield (
            "Discrimination was measured by the area under the ROC curve (AUC) within each group "
            f"of {quoted(self.within)}. The groups that held both classes were averaged, weighted "
            f"{_WEIGHED[self.average]}."
        )
        yield from self._who_are_cases()

    def footnotes(self) -> Iterator[str]:
        yield f"cases are {self._cases_in_words()}"
        yield f"within {quoted(self.within)}, weighted {_WEIGHED[self.average]}"
