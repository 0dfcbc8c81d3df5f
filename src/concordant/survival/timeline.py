"""Rows in time order within strata, with their risk sets and Kaplan-Meier curves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from concordant.inputs.columns import Array, Flags, Floats, Ints, Keys
from concordant.inputs.errors import UndefinedError
from concordant.inputs.labels import CENSORED, EVENT
from concordant.pairs.ordered import risk_sets as passes
from concordant.pairs.runtime.threads import cores, run_together
from concordant.pairs.sorting.gathering import gathered, scattered
from concordant.pairs.sorting.groups import Groups
from concordant.pairs.sorting.ordering import NO_FLAGS, Order, order_rows, rank_rows
from concordant.survival.sample import Followup


class Entries(NamedTuple):
    """The rows again, in order of entry within strata."""

    place: Ints
    """Each one's position in time order."""
    late_from: Ints
    """For each row in time order, the first that enters at or after its time."""
    missed_to: Ints
    """For each one, the first position in time order that lies after its entry."""


@dataclass(slots=True)
class Timeline:
    """A block is one time's events, or the other rows that end then, which follow them."""

    rows: Ints
    new_time: Flags
    starts: Ints
    status: Ints
    rank: Ints
    levels: Ints
    block_start: Ints
    block_stop: Ints
    entries: Entries | None = None

    def in_row_order(self, values: Array) -> Array:
        return scattered(values, self.rows)

    def at_risk(self, weight: Floats) -> Array:
        """The weight at risk at each row's time. It is meant for the first block of that time."""
        at_risk = passes.weight_from(self.starts, weight, self.block_start)
        if self.entries is not None:
            at_risk -= passes.weight_from(
                self.starts, weight[self.entries.place], self.entries.late_from
            )
        return at_risk

    def censoring_before(self, weight: Floats) -> Array:
        """G(t-) at each row's time. There must be no delayed entry."""
        return passes.product_limit(
            self.starts, self.new_time, self.status, weight, self.at_risk(weight), True
        )

    def survival_before(self, weight: Floats, at_risk: Floats) -> Floats:
        """S(t-) at each row's time."""
        times = self.starts, self.new_time, self.status
        curve = passes.product_limit(*times, weight, at_risk, False)
        if self.entries is not None:
            # The weight at risk is then a difference, whose rounding leaves a trace of a curve
            # that has fallen to 0. Counting the rows finds that point exactly.
            present = np.sign(weight)
            curve *= passes.product_limit(*times, present, self.at_risk(present), False) > 0
        return curve


def build_timeline(followup: Followup, keys: Keys | None, strata: Groups | None = None) -> Timeline:
    """Sort the times and rank the score `keys` side by side. Without keys, all ranks are 0."""
    size = followup.time.size
    counts = [size] if strata is None else np.bincount(strata.code)
    starts = np.concatenate(([0], np.cumsum(counts)))
    threads = max(1, cores() // 2) if keys is not None and size > 2**15 else None

    def ordered(values: Array, later: Flags = NO_FLAGS) -> Order:
        order = order_rows(values, later, threads)
        return (
            order
            if strata is None
            else Order(*passes.split_by_stratum(*order, strata.code, starts))
        )

    def ranked() -> tuple[Array, Array]:
        if keys is None:
            return np.zeros(size, np.int32), np.ones(len(counts), np.int64)
        if strata is None:
            ranks = rank_rows(keys, threads)
            return ranks.rank, np.array([ranks.levels])
        rank, levels = np.empty(size, np.int32), np.empty(len(counts), np.int64)
        passes.rank_in_strata(*ordered(keys), starts, rank, levels)
        return rank, levels

    jobs: list[Callable[[], Any]] = [
        ranked,
        lambda: ordered(followup.time, followup.status != EVENT),
    ]
    (rank, levels), (rows, new_time) = run_together(jobs, 2 * size)

    def arranged() -> Timeline:
        status, blocks = gathered(followup.status, rows), np.empty((2, size), np.int32)
        passes.find_blocks(new_time, status, *blocks)
        return Timeline(rows, new_time, starts, status, gathered(rank, rows), levels, *blocks)

    if (entry := followup.entry) is None:
        return arranged()

    def entering() -> tuple[Array, Array]:
        order = ordered(entry).rows
        return order, gathered(entry, order)

    jobs = [entering, arranged, partial(gathered, followup.time, rows)]
    (order, entered), line, exits = run_together(jobs, 2 * size)
    with_entries: Timeline = replace(line, entries=_entries(line, order, entered, exits))
    return with_entries


def _entries(line: Timeline, order: Array, entered: Array, exits: Array) -> Entries:
    """From the rows in order of entry, and the entry and exit times, each in its own order."""
    late_from, missed_to = np.empty((2, order.size), np.int32)
    jobs: list[Callable[[], Any]] = [
        partial(passes.meet_entries, line.starts, exits, entered, late_from, missed_to),
        lambda: gathered(line.in_row_order(np.arange(order.size, dtype=np.int32)), order),
    ]
    return Entries(run_together(jobs, 2 * order.size)[1], late_from, missed_to)


class CensoringCurve:
    """The chance of staying uncensored, from one unstratified set of rows. It ends flat."""

    def __init__(self, time: Keys, line: Timeline, weight: Floats) -> None:
        before = line.censoring_before(weight)
        final = slice(line.block_start[-1], None)
        censored = weight[final] @ (line.status[final] == CENSORED)
        self._times = time
        self._values = np.append(before, 0.0 if censored else before[-1])
        self.before_rows = self._values[:-1]

    @classmethod
    def of(cls, followup: Followup) -> "CensoringCurve":
        line = build_timeline(followup, None)
        return cls(followup.time.take(line.rows), line, np.ones(line.rows.size))

    def before(self, times: Array) -> Array:
        return self._values.take(self._times.searchsorted(times, "left"))

    def at(self, times: Array) -> Array:
        return self._values.take(self._times.searchsorted(times, "right"))


def inverse_censoring(curve: Array, needed: Array, remedy: str) -> Array:
    """1 / G where a weight is needed, and 0 elsewhere."""
    if curve.min(initial=1) > 0:
        inverse: Array = needed / curve
        return inverse
    if (needed & (curve == 0)).any():
        raise UndefinedError(
            f"The `censoring` curve has fallen to 0 where a row needs its weight. {remedy}"
        )
    return np.divide(needed, curve, out=np.zeros(curve.size), where=needed)
