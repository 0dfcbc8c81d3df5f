"""A time to an event, which may be censored."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from concordant.binary.roc_analysis import Roc
from concordant.evaluation.checking import CheckedRows
from concordant.evaluation.measured import GroupResult, Labels, Results
from concordant.evaluation.options import Name, as_tuple, check_names, optional_roles, refuse_given
from concordant.evaluation.tasks.task import Columns, Task, count_rows
from concordant.inputs.columns import Column, Data
from concordant.inputs.errors import InputError, UndefinedError, quoted
from concordant.inputs.labels import CENSORED, EVENT
from concordant.inputs.options import check_choice, check_single
from concordant.inputs.scales import as_keys, one_value
from concordant.reading.labels import resolve_label
from concordant.reading.selection import Role
from concordant.survival.concordance import Weighting, concordance
from concordant.survival.counting import WEIGHTINGS
from concordant.survival.dynamic import dynamic_auc
from concordant.survival.index import Concordance
from concordant.survival.sample import follow_up

_INDEXES = {
    "harrell": "Harrell's concordance index",
    "uno": "Uno's concordance index, which weights pairs by the inverse chance of being uncensored",
    "peto": "the concordance index with Peto's time weights",
    "equal": "the concordance index with equal weight for each event",
}
_SENTENCES = {
    "pos_label": "Events were the rows marked {}.",
    "censored": "Censored rows were those marked {}.",
    "tau": "Only events up to time {} were counted.",
    "cause": "Events other than cause {} were treated as competing risks.",
    "entry": "Rows were at risk from the time in {}.",
    "strata": "Pairs were formed within strata of {}.",
}


@dataclass(frozen=True)
class SurvivalTask(Task):
    event: Name | Literal[True]
    pos_label: Any
    censored: Any
    cause: Any
    weighting: Weighting
    tau: Any
    entry: Name | None
    strata: Name | None
    censoring: tuple[Data, Data] | None
    times: tuple[Any, ...]

    measure = "C-index"

    def __post_init__(self) -> None:
        self._check_grades()
        for name, column in self._columns().items():
            check_names(name, *as_tuple(column, whole=True))
        check_choice("weighting", self.weighting, WEIGHTINGS)
        for time in self.times:
            check_single("times", time)
        if len(set(self.times)) < len(self.times):
            raise InputError("`times` has one time twice.")
        if self.times:
            others = {"entry": self.entry, "strata": self.strata, "counts": self.variables.counts}
            for name, value in others.items():
                refuse_given(f"cannot go with `{name}`", times=value is not None)

    def _columns(self) -> dict[str, Name | None]:
        event = None if self.event is True else self.event
        return {"event": event, "entry": self.entry, "strata": self.strata}

    def roles(self) -> dict[str, Role]:
        return (
            self.variables.roles("amount")
            | optional_roles("label", event=self._columns()["event"])
            | optional_roles("amount", entry=self.entry)
            | optional_roles("name", strata=self.strata)
        )

    @property
    def needing_rows(self) -> str:
        return "A survival outcome"

    @property
    def row_bytes(self) -> int:
        per_score = 70 + 60 * bool(self.times)
        return 60 + 12 * len(self.roles()) + per_score * len(self.variables.scores)

    @property
    def group_bytes(self) -> int:
        return super().group_bytes * (1 + len(self.times))

    def measure_rows(self, checked: CheckedRows) -> Results:
        """Event labels are read once for all rows, since one group may lack some of them."""
        event = checked.given.get("event")
        labels = {"cause": self.cause, "pos_label": self.pos_label, "censored": self.censored}
        if event is not None:
            labels = {name: resolve_label(label, event) for name, label in labels.items()}
        followup = follow_up(
            checked.rows,
            checked.given["outcome"],
            event,
            entry=checked.given.get("entry"),
            horizons=None if self.tau is None else one_value("tau", self.tau),
            censoring=self.censoring,
            **labels,
        )
        counted = followup.status == EVENT
        if followup.horizons is not None:
            counted &= followup.time <= followup.horizons[0]
        censoring = None
        if self.censoring is not None and followup.training is not None:
            censoring = self.censoring[0], followup.training.status
        read = {"event": Column("event", followup.status), "counted": Column("counted", counted)}
        return self._by_group(checked, checked.kept | read, partial(self._measure_group, censoring))

    def _measure_group(
        self, censoring: tuple[Data, Data] | None, labels: Labels, columns: Columns, dropped: int
    ) -> list[GroupResult]:
        time, status = columns["outcome"], columns["event"]
        shared: dict[str, Any] = {key: columns.get(key) for key in ("sample_weight", "cluster")}
        if self.cause is not None:
            shared |= {"cause": EVENT, "censored": CENSORED}

        def risks(score: Column, lower: bool) -> Data:
            if self.cause is not None and not (status.values == EVENT).any():
                raise UndefinedError("No event has `cause` {value}.", value=quoted(self.cause))
            return as_keys(score, reverse_order=lower)[0]

        def index(score: Column, lower: bool) -> Concordance:
            return concordance(
                time,
                status,
                risk=risks(score, lower),
                weighting=self.weighting,
                tau=self.tau,
                entry=columns.get("entry"),
                strata=columns.get("strata"),
                counts=columns.get("counts"),
                censoring=None if self.times and self.weighting != "uno" else censoring,
                **shared,
            )

        def curves(times: Sequence[Any], score: Column, lower: bool) -> Sequence[Roc]:
            risk = risks(score, lower)
            options = {"times": list(times), "censoring": censoring, **shared}
            return dynamic_auc(time, status, risk=risk, **options).by_time

        sizes = {"n": count_rows(columns), "dropped": dropped}
        sizes["events"] = count_rows(columns, columns["counted"].values)
        results = [self._result(labels, sizes, self._each_score(columns, index))]
        together = self._each_score(columns, partial(curves, self.times)) if self.times else []
        for number, when in enumerate(self.times):
            # In a group, one time may lack cases while the others are fine.
            apart = isinstance(together[0], UndefinedError)
            found = self._each_score(columns, partial(curves, [when])) if apart else together
            at = [c if isinstance(c, UndefinedError) else c[0 if apart else number] for c in found]
            results.append(result := self._result(labels, sizes, at, when))
            result.details = [
                {} if isinstance(c, UndefinedError) else {"cases": c.cases, "controls": c.controls}
                for c in at
            ]
        return results

    def title(self) -> str:
        return f"Concordance of {self._scores_in_words()} with the time to an event"

    def summary(self) -> str:
        return (
            "The C-index is the share of comparable pairs in which the score gives the higher risk "
            "to the one whose event came first."
        )

    def error_method(self) -> str:
        return "the infinitesimal jackknife"

    def _stated(self) -> dict[str, str]:
        values = {name: getattr(self, name) for name in _SENTENCES}
        return {name: quoted(value) for name, value in values.items() if value is not None}

    def definition(self) -> Iterator[str]:
        outcome = quoted(self.variables.outcome)
        yield f"Discrimination for {outcome} was measured by {_INDEXES[self.weighting]}."
        yield self._direction("an earlier event")
        yield from (_SENTENCES[name].format(value) for name, value in self._stated().items())
        if self.censoring is not None:
            yield "The censoring curve was estimated from separate rows."

    def further_methods(self) -> Iterator[str]:
        if self.times:
            yield (
                "The cumulative/dynamic AUC was weighted by the inverse chance of being "
                "uncensored, and its standard error came from its influence function."
            )

    def footnotes(self) -> Iterator[str]:
        yield f"{self.weighting.capitalize()} time weights"
        if self.times:
            yield "dynamic AUCs by censoring weights and their influence function"
        for name, value in self._stated().items():
            yield f"{name.replace('pos_label', 'events')}: {value}"
