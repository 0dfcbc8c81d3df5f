"""Which pairs are comparable and what each weighs, as input to the one sweep."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from concordant.inference.design import dot
from concordant.inputs.columns import EXACT_FLOATS, Array
from concordant.inputs.errors import UndefinedError
from concordant.inputs.labels import COMPETING, EVENT
from concordant.pairs.counts import as_integers, share_won
from concordant.pairs.ordered.risk_sets import count_tied_events
from concordant.pairs.ordered.sweep import NO_PLACES, NO_TOTALS, RowTotals, Side, sweep
from concordant.pairs.ordered.windows import Windows
from concordant.pairs.runtime.compiling import interpreted, zeroed
from concordant.pairs.runtime.threads import map_threads
from concordant.pairs.sorting.gathering import gathered
from concordant.survival.timeline import Timeline, inverse_censoring

WEIGHTINGS = ("harrell", "uno", "peto", "equal")
_ROUNDING = 2.0**-48


@dataclass(slots=True)
class PairRule:
    """What stays the same from one resample to the next. Arrays are in time order."""

    line: Timeline
    leads: Array
    """The events, up to tau."""
    weighting: str = "harrell"
    censoring: Array | None = None
    """G(t-) from other rows."""
    competing: bool = False
    windows: Windows | None = None
    """For predicted curves, in place of the ranks of `line`."""


class _PairSet(NamedTuple):
    """Pairs of a leading and a following row. Each side's reach bounds its partners."""

    leaders: Side
    followers: Side
    leader_reach: Array
    follower_reach: Array
    followers_later: bool = True
    sign: int = 1
    across: Windows | None = None
    """If given, the pairs are those across these windows, and the reaches play no part."""

    def mirrored(self) -> "_PairSet":
        """The same pairs, seen from the other row."""
        reaches = self.follower_reach, self.leader_reach
        return _PairSet(
            self.followers, self.leaders, *reaches, not self.followers_later, self.sign, self.across
        )


class RowInfluence(NamedTuple):
    """In time order."""

    influence: Array
    leads: Array
    follows: Array


class WeightedPairs:
    """The comparable pairs when each row, in time order, weighs `mass`."""

    def __init__(self, rule: PairRule, mass: Array | None) -> None:
        self.rule, self.line, self._alike = rule, rule.line, mass is None
        self.mass = np.ones(rule.leads.size, np.bool_) if mass is None else mass
        self.time_weight, self.stretch = _time_weights(rule, self.mass)
        if (windows := rule.windows) is not None:  # the sweep takes each window as a stratum
            self.line = replace(
                rule.line, starts=windows.starts, levels=windows.levels, rank=windows.rank
            )

    def _pair_sets(self) -> Iterator[_PairSet]:
        line, mass = self.line, self.mass
        lead = self.time_weight if mass.dtype == np.bool_ else self.time_weight * mass
        leaders = Side(line.rank, lead)
        followers = Side(line.rank, mass if lead.dtype == mass.dtype else mass.astype(np.float64))
        at_risk = _PairSet(leaders, followers, line.block_stop, line.block_start)
        yield at_risk
        if self.rule.windows is not None:
            yield at_risk._replace(across=self.rule.windows)
        if line.entries is not None:  # take back the rows that had not yet entered
            place, late_from, missed_to = line.entries
            weight = followers.weight if self._alike else gathered(followers.weight, place)
            late = Side(gathered(line.rank, place), weight, place)
            yield _PairSet(leaders, late, late_from, missed_to, sign=-1)
        if self.rule.competing:  # add the rows that had a competing event before
            gone = followers.weight * (line.status == COMPETING)
            if self.stretch is not None:
                gone *= self.stretch
                leaders = Side(line.rank, self.stretch * self.rule.leads * mass)
            yield _PairSet(leaders, Side(line.rank, gone), line.block_start, line.block_stop, False)

    def _sweep(self, pair_set: _PairSet, totals: RowTotals) -> tuple[float, float, float, int]:
        if pair_set.across is not None:
            weights = pair_set.leaders.weight, pair_set.followers.weight
            return pair_set.across.tally(*weights, pair_set.followers_later, totals)
        line, sides = self.line, (pair_set.leaders, pair_set.followers, pair_set.leader_reach)
        return sweep(
            line.starts,
            line.levels,
            *sides,
            backward=pair_set.followers_later,
            sign=pair_set.sign,
            totals=totals,
        )

    def count(
        self, totals: RowTotals = NO_TOTALS, may_be_none: bool = False
    ) -> tuple[float, float, float]:
        """Concordant, discordant and tied pairs, seen from the leading row."""

        def count_set(pair_set: _PairSet) -> list[float]:
            return [pair_set.sign * count for count in self._sweep(pair_set, totals)]

        # Two threads must not add to the same rows' totals.
        counted = map_threads(
            count_set, list(self._pair_sets()), 0 if totals.above.size else self.mass.size
        )
        won, lost, tied, pairs = map(sum, zip(*counted, strict=True))
        # Taking back late entries leaves a trace of rounding where a kind of pair is absent.
        exact = self.line.entries is None or not any(count % 1 for count in counted[0])
        trace = 0.0 if exact else _ROUNDING * sum(counted[0][:3])
        counts = _above(won, trace), _above(lost, trace), _above(tied, trace)
        if not may_be_none and not (pairs > 0 and 0 < sum(counts) < np.inf):
            raise no_pairs(self.rule, pairs > 0)
        return counts

    def count_with_influence(self) -> tuple[tuple[float, float, float], RowInfluence]:
        """The counts, and the influence of each row's whole mass."""
        totals = _zero_totals(self.mass.size)
        counts = self.count(totals)
        won, lost, tied, partners = totals
        leads = partners > 0
        partners[:] = 0
        for pair_set in self._pair_sets():  # a follower's pair is concordant when it scores below
            self._sweep(pair_set.mirrored(), RowTotals(lost, won, tied, partners))
        # Where all pairs are alike no row has influence, and rounding must not suggest otherwise.
        share, scale = share_won(*counts), (counts.count(0) < 2) / sum(counts)
        won *= (1 - share) * scale
        won -= np.multiply(lost, share * scale, out=lost)
        won += np.multiply(tied, (0.5 - share) * scale, out=tied)
        return counts, RowInfluence(won, leads, partners > 0)

    def five_counts(
        self, counts: tuple[float, float, float], squares: Array | None
    ) -> tuple[float, ...]:
        """With the tied events too. `squares` is None where rows are only counted."""
        line, time_weight = self.line, self.time_weight.astype(np.float64)
        mass = self.mass.astype(np.float64)
        whole = squares is None and self.rule.weighting == "harrell"
        if whole and mass.sum() ** 2 >= EXACT_FLOATS:
            return self._five_large_counts(mass)
        scratch = np.zeros(line.levels.max())
        tied_outcome, tied_both = count_tied_events(
            line.block_start, line.rank, mass, time_weight, scratch
        )
        tied_both += dot(time_weight, mass * mass - (mass if squares is None else squares)) / 2
        five = (*counts, max(tied_outcome, 0.0), max(tied_both, 0.0))
        return tuple(map(int, five)) if whole else five

    def _five_large_counts(self, mass: Array) -> tuple[float, ...]:
        """Each row's partners are still an exact float, but their total needs Python's integers."""
        line, totals = self.line, _zero_totals(mass.size)
        once = Side(line.rank, self.rule.leads.astype(np.float64), NO_PLACES)
        for pair_set in self._pair_sets():
            self._sweep(pair_set._replace(leaders=once), totals)
        copies, leads = as_integers(mass), as_integers(self.rule.leads)
        scratch = np.zeros(line.levels.max(), object)
        tied_outcome, tied_both = interpreted(count_tied_events)(
            line.block_start, line.rank, copies, leads, scratch
        )
        tied_both += (leads * copies) @ (copies - 1) // 2
        return (
            *(int(copies @ as_integers(partners)) for partners in totals[:3]),
            tied_outcome,
            tied_both,
        )


def _above(count: float, trace: float) -> float:
    return 0.0 if count <= trace else count


def _zero_totals(size: int) -> RowTotals:
    return RowTotals(zeroed(size), zeroed(size), zeroed(size), zeroed(size, np.int32))


def _time_weights(rule: PairRule, mass: Array) -> tuple[Array, Array | None]:
    """v(t) for each leading row and 0 for the others. Under competing risks, also 1 / G(t-)."""
    line = rule.line
    if rule.weighting == "harrell":
        return rule.leads, None
    mass = mass.astype(np.float64, copy=False)
    leads = rule.leads & (mass > 0)
    if rule.weighting == "uno":
        curve = line.censoring_before(mass) if rule.censoring is None else rule.censoring
        inverse = inverse_censoring(curve, leads, "Set `tau` below its last time.")
        stretch = inverse_censoring(curve, curve > 0, "") if rule.competing else None
        return np.square(inverse, out=inverse), stretch
    at_risk = line.at_risk(mass)
    weights = np.divide(leads, at_risk, out=np.zeros(mass.size), where=at_risk > 0)
    if rule.weighting == "peto":
        weights *= line.survival_before(mass, at_risk)
        weights *= np.repeat(np.add.reduceat(mass, line.starts[:-1]), np.diff(line.starts))
    return weights, None


def no_pairs(rule: PairRule, weightless: bool = False) -> UndefinedError:
    if weightless:
        cause = "their weights are too extreme to compute with. Check `sample_weight`"
    elif not (rule.line.status == EVENT).any():
        cause = "all rows are censored. At least one event is needed"
    elif not rule.leads.any():
        cause = "no event happens up to `tau`. Raise it"
    elif rule.weighting == "peto" and rule.line.entries is not None:
        cause = "no row outlasts an event while the survival curve is above 0. Change `weighting`"
    else:
        within = " in its stratum" if rule.line.levels.size > 1 else ""
        cause = f"no row{within} is known to outlast an event. The outcomes must differ"
    return UndefinedError(f"There are no comparable pairs: {cause}.")
