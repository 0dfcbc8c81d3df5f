"""Linear passes over rows in time order. `starts` gives where each stratum begins."""

import numpy as np

from concordant.inputs.columns import Array, Flags, Floats, Ints, Keys
from concordant.inputs.labels import CENSORED, EVENT
from concordant.pairs.runtime.compiling import kernel, unsigned


@kernel
def find_blocks(new_time: Flags, status: Ints, block_start: Ints, block_stop: Ints) -> None:
    """Write where each row's block starts and stops.

    A block is one time's events, or its other rows, which follow them.
    """
    start, was_event = 0, False
    for place in range(status.size):
        is_event = status[place] == EVENT
        start = max(start, place * (new_time[place] | (is_event != was_event)))
        block_start[place], was_event = start, is_event
    stop = status.size
    for place in range(status.size - 1, -1, -1):
        block_stop[unsigned(place)] = stop
        stop += (place - stop) * (block_start[unsigned(place)] == place)


@kernel
def split_by_stratum(rows: Ints, first: Flags, stratum: Ints, starts: Ints) -> tuple[Array, Array]:
    """An order gathered by stratum, and whether each row is its stratum's first with its value."""
    gathered, new_value = np.empty_like(rows), np.empty_like(first)
    cursor, last_level = starts.copy(), np.zeros_like(starts)
    level = 0
    for place in range(rows.size):
        level += first[place]
        code = unsigned(stratum[unsigned(rows[place])])
        gathered[unsigned(cursor[code])] = rows[place]
        new_value[unsigned(cursor[code])] = last_level[code] != level
        cursor[code] += 1
        last_level[code] = level
    return gathered, new_value


@kernel
def rank_in_strata(rows: Ints, first: Flags, starts: Ints, rank: Ints, levels: Ints) -> None:
    """Write rank[row] among its stratum's distinct values, and levels[stratum], their number.

    `rows` and `first` are as `split_by_stratum` gives them.
    """
    for stratum in range(levels.size):
        level = -1
        for place in range(starts[stratum], starts[stratum + 1]):
            level += first[unsigned(place)]
            rank[unsigned(rows[unsigned(place)])] = level
        levels[stratum] = level + 1


@kernel
def meet_entries(starts: Ints, time: Keys, entry: Keys, late_from: Ints, missed_to: Ints) -> None:
    """For each time, the first entry at or after it. For each entry, the first time after it.

    `time` and `entry` each ascend within a stratum, and the results are positions in them.
    """
    for stratum in range(starts.size - 1):
        at_time = at_entry = starts[stratum]
        stop = starts[stratum + 1]
        while at_time < stop and at_entry < stop:
            late_from[unsigned(at_time)], missed_to[unsigned(at_entry)] = at_entry, at_time
            entered = entry[unsigned(at_entry)] < time[unsigned(at_time)]
            at_entry += entered
            at_time += 1 - entered
        # Every entry precedes its own exit, so the entries run out first.
        for place in range(at_time, stop):
            late_from[place] = stop


@kernel
def weight_from(starts: Ints, weight: Floats, reach: Ints) -> Array:
    """For each row, its stratum's weight from position reach[row] on. `reach` never falls.

    Walking back, `total` is the weight from `added` on.
    """
    totals = np.empty(weight.size)
    for stratum in range(starts.size - 1):
        total, added = 0.0, starts[stratum + 1]
        for place in range(starts[stratum + 1] - 1, starts[stratum] - 1, -1):
            while added > reach[unsigned(place)]:
                added -= 1
                total += weight[unsigned(added)]
            totals[unsigned(place)] = total
    return totals


@kernel
def product_limit(
    starts: Ints, new_time: Flags, status: Ints, weight: Floats, at_risk: Floats, of_censoring: bool
) -> Array:
    """The Kaplan-Meier curve of events or of censoring, just before each row's time.

    Events leave the censoring curve's risk set before the rows censored at their time.
    """
    curve = np.empty(weight.size)
    for stratum in range(starts.size - 1):
        value, events, censored, exposed = 1.0, 0.0, 0.0, at_risk[starts[stratum]]
        for place in range(starts[stratum], starts[stratum + 1]):
            if new_time[place] and place > starts[stratum]:
                if of_censoring:
                    beyond = at_risk[place]  # exact, where subtracting the events would not be
                    value *= beyond / (beyond + censored) if beyond + censored > 0 else 1.0
                elif exposed > 0:
                    value *= max(0.0, 1 - events / exposed)
                events, censored, exposed = 0.0, 0.0, at_risk[place]
            curve[place] = value
            events += weight[place] * (status[place] != CENSORED)
            censored += weight[place] * (status[place] == CENSORED)
    return curve


@kernel
def count_tied_events(
    block_start: Ints, rank: Ints, weight: Floats, time_weight: Array, same_rank: Array
) -> tuple[float, float]:
    """The weight of pairs of different event rows at one time: with two scores, and with one.

    same_rank[r], at first zeros, is the weight of this block's earlier rows of rank r.
    `time_weight` is 0 for a row that leads no pair. The arrays may hold Python's integers.
    """
    tied_outcome = tied_both = block_weight = 0 * weight[0]
    cleared = 0
    for place in range(rank.size):
        if block_start[place] == place:
            for earlier in range(cleared, place):
                same_rank[rank[earlier]] = 0
            cleared, block_weight = place, 0 * block_weight
        alike = same_rank[rank[place]]
        tied_both += time_weight[place] * weight[place] * alike
        tied_outcome += time_weight[place] * weight[place] * (block_weight - alike)
        same_rank[rank[place]] += weight[place]
        block_weight += weight[place]
    return tied_outcome, tied_both


@kernel
def add_censoring_term(
    influence: Floats, stop: int, new_time: Flags, status: Ints, weight: Floats, at_risk: Floats
) -> None:
    """Add what estimating the censoring curve from the rows before `stop` does to an AUC.

    At each time u, `later` is the influence, as it was passed in, of the rows that outlast u. A row
    censored at u gains later / at_risk. Every row loses `drift`, the sum over the times up to its
    own of that gain times the share censored.
    """
    later = 0.0
    for place in range(influence.size):
        later += influence[place]
    drift, start = 0.0, 0
    while start < stop:
        end, censored = start, 0.0
        while end == start or (end < stop and not new_time[unsigned(end)]):
            later -= influence[unsigned(end)]
            censored += weight[unsigned(end)] * (status[unsigned(end)] == CENSORED)
            end += 1
        share = 1 / at_risk[unsigned(start)]
        jump = later * share
        drift += jump * censored * share
        for place in range(start, end):
            own = jump * (status[unsigned(place)] == CENSORED)
            influence[unsigned(place)] += weight[unsigned(place)] * (own - drift)
        start = end
    for place in range(stop, influence.size):
        influence[unsigned(place)] -= weight[unsigned(place)] * drift
