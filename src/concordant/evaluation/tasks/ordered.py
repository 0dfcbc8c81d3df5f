"""A measurement or grade that is not censored."""

from collections.abc import Iterator
from dataclasses import dataclass

from concordant.evaluation.checking import CheckedRows
from concordant.evaluation.measured import GroupResult, Labels, Results
from concordant.evaluation.options import Name, as_tuple, check_names, optional_roles
from concordant.evaluation.tasks.task import Columns, Task, count_rows
from concordant.inputs.columns import Column
from concordant.inputs.errors import quoted
from concordant.inputs.scales import as_keys
from concordant.reading.selection import Role
from concordant.report.text import visible
from concordant.survival.concordance import concordance
from concordant.survival.index import Concordance


@dataclass(frozen=True)
class OrderedTask(Task):
    strata: Name | None

    measure = "C-index"

    def __post_init__(self) -> None:
        check_names("strata", *as_tuple(self.strata, whole=True))
        graded = tuple(name for name in self.variables.grades if name != self.variables.outcome)
        self.variables.check_among_scores("grades", graded)

    def roles(self) -> dict[str, Role]:
        graded = self.variables.outcome in self.variables.grades
        roles = self.variables.roles("name" if graded else "number")
        return roles | optional_roles("name", strata=self.strata)

    @property
    def needing_rows(self) -> str:
        return "An ordered outcome"

    @property
    def row_bytes(self) -> int:
        return 60 + 12 * len(self.roles()) + 70 * len(self.variables.scores)

    def measure_rows(self, checked: CheckedRows) -> Results:
        return self._by_group(checked, checked.kept, self._measure_group)

    def _measure_group(self, labels: Labels, columns: Columns, dropped: int) -> list[GroupResult]:
        def index(score: Column, lower: bool) -> Concordance:
            return concordance(
                columns["outcome"],
                predicted=as_keys(score, reverse_order=lower)[0],
                strata=columns.get("strata"),
                sample_weight=columns.get("sample_weight"),
                counts=columns.get("counts"),
                cluster=columns.get("cluster"),
            )

        sizes = {"n": count_rows(columns), "dropped": dropped}
        return [self._result(labels, sizes, self._each_score(columns, index))]

    def title(self) -> str:
        return f"Concordance of {self._scores_in_words()} with {visible(self.variables.outcome)}"

    def summary(self) -> str:
        return (
            "The C-index is the share of pairs with different outcomes that the score puts in the "
            "right order."
        )

    def error_method(self) -> str:
        return "the infinitesimal jackknife"

    def definition(self) -> Iterator[str]:
        yield (
            f"Discrimination for {quoted(self.variables.outcome)} was measured by the concordance "
            "index: the share of pairs with different outcomes that a score ranks correctly."
        )
        yield self._direction("a higher outcome")
        if self.strata is not None:
            yield f"Pairs were formed within strata of {quoted(self.strata)}."

    def footnotes(self) -> Iterator[str]:
        yield "higher scores point to higher outcomes"
        if self.strata is not None:
            yield f"strata: {quoted(self.strata)}"
