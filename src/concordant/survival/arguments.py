"""What `c_index` and `concordance` were given, and the one place that picks how to count it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from concordant.inputs.columns import Column, Data, as_column, as_columns
from concordant.inputs.errors import InputError, quoted
from concordant.inputs.labels import COMPETING, EVENT
from concordant.inputs.options import check_choice
from concordant.inputs.plain import are_bare, are_plain
from concordant.inputs.rows import Rows, optional_column, usable_rows
from concordant.inputs.scales import as_keys, one_value
from concordant.inputs.spelling import readable
from concordant.pairs.counts import share_won
from concordant.pairs.ordered.harrell import count_plain_pairs
from concordant.pairs.sorting.groups import group_codes
from concordant.survival.counting import WEIGHTINGS, PairRule
from concordant.survival.curves import Curves, read_grid, select_columns
from concordant.survival.index import weigh
from concordant.survival.sample import Followup, event_column, follow_up, given_score
from concordant.survival.timeline import CensoringCurve, build_timeline


@dataclass(slots=True)
class Arguments:
    """As the caller gave them, and in the order of `c_index`'s signature."""

    outcome: Data
    event: Data | bool | None
    risk: Data | None
    predicted: Data | None
    times: Data | float | None
    weighting: str
    tau: Any
    entry: Data | None
    strata: Data | None
    cause: Any
    pos_label: Any
    censored: Any
    censoring: tuple[Data, Data] | None
    sample_weight: Data | None
    counts: Data | None
    nan_policy: str

    def c_index(self) -> float:
        """By the tree over bits where no option is set, and otherwise by the sweep."""
        if self._has_no_option() and (share := self._plain_c_index()) is not None:
            return share
        rule, rows, _ = self.prepare()
        return share_won(*weigh(rule, rows).count())

    def prepare(self, cluster: Column | None = None) -> tuple[PairRule, Rows, Followup]:
        """Check everything, and find which pairs are comparable."""
        time, events = as_column("outcome", self.outcome), event_column(self.event)
        name, score = given_score(self.risk, self.predicted)
        self._check_options()
        curves = Curves.read(name, score)
        grid = None if self.times is None else read_grid(self.times, curves, name)
        if grid is None and curves.shape[1] != 1:
            raise InputError(
                f"`{name}` must be one column, but has {curves.shape[1]:,}. If its rows are "
                "predicted curves, give the time of each column in `times`."
            )
        entry, strata = optional_column("entry", self.entry), optional_column("strata", self.strata)
        columns = [time, events, *curves.columns, entry, strata, cluster]
        rows = usable_rows(columns, self.sample_weight, self.counts, self.nan_policy)
        followup = follow_up(
            rows,
            time,
            events,
            cause=self.cause,
            pos_label=self.pos_label,
            censored=self.censored,
            entry=entry,
            censoring=self.censoring,
            horizons=None if self.tau is None else one_value("tau", self.tau),
        )
        reverse = name == "predicted"
        line = build_timeline(
            followup,
            None if grid else as_keys(curves.columns[0].take(rows.kept), reverse_order=reverse)[0],
            None if strata is None else group_codes(strata.take(rows.kept)),
        )
        rule = PairRule(line, line.status == EVENT, self.weighting)
        rule.competing = self.cause is not None and bool((line.status == COMPETING).any())
        if followup.horizons is not None:
            rule.leads &= (followup.time <= followup.horizons[0]).take(line.rows)
        if followup.training is not None:
            curve = CensoringCurve.of(followup.training)
            rule.censoring = curve.before(followup.time.take(line.rows))
        if grid:
            column = select_columns(time.take(rows.kept), grid, line.rows)
            rule.windows = curves.windows(rule, rows, column, reverse)
        return rule, rows, followup

    def described(self, rule: PairRule) -> tuple[str, ...]:
        """The options, as a result prints them."""
        meaning = "a larger outcome" if self.risk is None else "an earlier event"
        optional = [
            (self.times, "curves compared at each event's time"),
            (self.tau, f"events up to {readable(self.tau)}"),
            (self.entry, "delayed entry"),
            (self.strata, f"{rule.line.levels.size:,} strata"),
            (self.cause, f"cause {quoted(self.cause)} against competing events"),
            (self.censoring, "censoring curve from other rows"),
        ]
        return (
            f"{self.weighting.capitalize()} time weights",
            f"a higher score means {meaning}",
            *(words for given, words in optional if given is not None),
        )

    def _has_no_option(self) -> bool:
        return (
            self.times is self.tau is self.entry is self.strata is self.censoring is None
            and self.cause is self.pos_label is self.censored is None
            and self.sample_weight is self.counts is None
            and isinstance(self.weighting, str)
            and isinstance(self.nan_policy, str)
            and self.weighting == "harrell"
            and self.nan_policy in ("raise", "omit")
            and not (self.event is None and self.risk is not None)
        )

    def _plain_c_index(self) -> float | None:
        """Harrell's C, checked as it is read. None means that the full checks must have a look."""
        name, score = given_score(self.risk, self.predicted)
        time: Any = self.outcome
        event: Any = self.event
        earliest = 0.0
        if not type(time) is type(event) is type(score) is np.ndarray:
            time, event = as_column("outcome", time), event_column(event)
            if event is None:  # a measurement, which may be negative
                event, earliest = Column("event", np.ones(time.values.size, np.bool_)), -math.inf
            scores = as_columns(name, score)[0]
            if len(scores) != 1 or not are_bare(time, event, *scores):
                return None
            time, event, score = time.values, event.values, scores[0].values
        if not (are_plain(event, time) and are_plain(event, score)):
            return None
        won, lost, tied = count_plain_pairs(time, event, score, earliest)
        if not won + lost + tied:
            return None
        return share_won(won, lost, tied) if name == "risk" else share_won(lost, won, tied)

    def _check_options(self) -> None:
        weighting = self.weighting
        check_choice("weighting", weighting, WEIGHTINGS)
        if self.risk is not None and self.event is None:
            raise InputError("`risk` needs `event`. Pass event=True if no row is censored.")
        if self.entry is not None and weighting == "uno":
            raise InputError(
                '`entry` cannot be used with `weighting` "uno". Use "harrell" or "peto".'
            )
        if self.cause is not None and self.entry is not None:
            raise InputError(
                "`cause` cannot be used with `entry`: no such estimator is established."
            )
        if self.cause is not None and weighting not in ("harrell", "uno"):
            raise InputError(f'`cause` needs `weighting` "harrell" or "uno", not "{weighting}".')
        if self.censoring is not None and weighting != "uno":
            raise InputError(f'`censoring` is only used by `weighting` "uno", not "{weighting}".')
        for name, given in ("entry", self.entry), ("cause", self.cause):
            if self.times is not None and given is not None:
                raise InputError(
                    f"`{name}` cannot be used with predicted curves and their `times`. Give one "
                    "column, such as the curves' values at a time of interest."
                )
