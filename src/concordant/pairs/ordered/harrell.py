"""Harrell's pair counts when no option is set, in about half the time of the general sweep.

Every row weighs 1, so the tree's leaves can be bits, and the whole tree stays in cache.
"""

from typing import Any

import numpy as np

from concordant.inputs.columns import Array, Flags, Ints, Keys
from concordant.pairs.runtime.compiling import AHEAD, add_to_node, kernel, prefetch, unsigned
from concordant.pairs.runtime.threads import ROWS_PER_THREAD, cores, map_slices, map_threads
from concordant.pairs.sorting.ordering import NO_FLAGS, order_rows

_FEW_ROWS = 160
"""Up to here, comparing every pair is quicker than sorting."""

_CACHED_ROWS = 2**19
_FAN_BITS = 4
_FAN = 1 << _FAN_BITS
_AFTER = (np.arange(2 * _FAN) > _FAN).astype(np.int32)


def count_plain_pairs(
    time: Keys, event: Array, risk: Keys, earliest: float
) -> tuple[int, int, int]:
    """Concordant, discordant and tied pairs. All are 0 if `_read` finds a fault."""
    size = time.size
    censored = np.empty(size, np.bool_)
    if not _read(time, event, risk, earliest, censored):
        return 0, 0, 0
    if size <= _FEW_ROWS:
        return _compare_all(time, censored, risk)
    scratch = np.empty((2, size), np.int32)
    if size < ROWS_PER_THREAD:
        return _rank_and_count(*order_rows(time, censored), *order_rows(risk), censored, scratch)
    threads, (by_row, ranks) = max(1, cores() // 2), scratch
    jobs = (time, censored), (risk, NO_FLAGS)
    by_time, by_risk = map_threads(lambda job: order_rows(*job, threads), jobs, 2 * size)
    levels = sum(map_slices(lambda part: _rank_rows(*by_risk, part.start, part.stop, by_row), size))
    map_slices(lambda part: _mark_events(censored[part], by_row[part]), size)
    map_slices(lambda part: _in_time_order(by_time.rows[part], by_row, ranks[part]), size)
    return _count(ranks, levels, by_time.first, by_row, by_risk.rows)


@kernel
def _read(time: Keys, event: Array, risk: Keys, earliest: float, censored: Flags) -> bool:
    """Fill `censored`. False if a key is NaN, a time before `earliest`, or an event not 0 or 1."""
    invalid = False
    for row in range(time.size):
        censored[row] = event[row] == 0
        invalid |= (
            ((event[row] != 0) & (event[row] != 1))
            | (not time[row] >= earliest)
            | (risk[row] != risk[row])
        )
    return not invalid


@kernel
def _compare_all(time: Keys, censored: Flags, risk: Keys) -> tuple[int, int, int]:
    """Concordant, discordant and tied pairs, straight from the definition."""
    won = lost = pairs = 0
    for lead in range(time.size):
        if not censored[lead]:
            end, score = time[lead], risk[lead]
            for row in range(time.size):
                follows = (time[row] > end) | ((time[row] == end) & censored[row])
                pairs += follows
                won += follows & (score > risk[row])
                lost += follows & (score < risk[row])
    return won, lost, pairs - won - lost


@kernel
def _ones(word: int) -> int:
    """The compiler turns this into one instruction."""
    ones = 0
    while word:
        word &= word - 1
        ones += 1
    return ones


@kernel
def _rank_and_count(
    time_rows: Ints,
    new_time: Flags,
    risk_rows: Ints,
    new_risk: Flags,
    censored: Flags,
    scratch: Ints,
) -> tuple[int, int, int]:
    """The steps that threads would share, in one call from Python."""
    by_row, ranks = scratch[0], scratch[1]
    levels = _rank_rows(risk_rows, new_risk, np.int64(0), risk_rows.size, by_row)
    _mark_events(censored, by_row)
    _in_time_order(time_rows, by_row, ranks)
    return _count(ranks, levels, new_time, by_row, risk_rows)


@kernel
def _rank_rows(rows: Ints, new_risk: Flags, start: Any, stop: int, by_row: Ints) -> int:
    """Write by_row[row] for rows[start:stop], which ascend by risk. Returns the new risks met.

    A row's rank is the first position of its risk, doubled to leave a bit for the event.
    """
    rank, levels = start, 0
    while not new_risk[rank]:
        rank -= 1
    for place in range(start, stop):
        prefetch(by_row, rows[unsigned(min(place + AHEAD, stop - 1))])
        rank = max(rank, place * new_risk[unsigned(place)])
        levels += new_risk[unsigned(place)]
        by_row[unsigned(rows[unsigned(place)])] = 2 * rank
    return levels


@kernel
def _mark_events(censored: Flags, by_row: Ints) -> None:
    """Set the low bit of each event's rank."""
    for row in range(censored.size):
        by_row[row] += 1 - censored[row]


@kernel
def _in_time_order(rows: Ints, by_row: Ints, ranks: Ints) -> None:
    """ranks[k] = by_row[rows[k]]."""
    for place in range(rows.size):
        prefetch(by_row, rows[unsigned(min(place + AHEAD, rows.size - 1))])
        ranks[place] = by_row[unsigned(rows[place])]


@kernel
def _count(
    ranks: Ints, levels: int, flush: Flags, taken: Ints, seats: Ints
) -> tuple[int, int, int]:
    """Concordant, discordant and tied pairs, from 2 * rank + event for the rows in time order.

    Events come first within a time. `flush` marks each new time, and becomes the places after which
    the rows passed may be seated. `taken` and `seats` are scratch space.
    """
    for place in range(ranks.size):  # events at one time are not compared, so are seated together
        flush[place] |= ranks[place] & 1 == 0
    tied = _seat_ties(ranks, flush, taken, seats) if levels < ranks.size else 0
    won, pairs = _count_below(ranks, seats if levels < ranks.size else ranks, flush)
    return won, pairs - won - tied, tied


@kernel
def _seat_ties(ranks: Ints, flush: Flags, taken: Ints, seats: Ints) -> int:
    """Give each row a seat of its own, and count the pairs with equal risks.

    A bit cannot hold two rows, so the k rows of one rank take the seats from that rank to rank + k
    - 1, doubled as ranks are. Walking back in time, the rows from `seated` on are those that
    outlast this one, and taken[rank] is how many of them have that rank.
    """
    for place in range(ranks.size):
        taken[place] = 0
    tied, seated = 0, ranks.size
    for place in range(ranks.size - 1, -1, -1):
        tied += taken[unsigned(ranks[unsigned(place)] >> 1)] * (ranks[unsigned(place)] & 1)
        while flush[unsigned(place)] and seated > place:
            seated -= 1
            rank = ranks[unsigned(seated)] >> 1
            seats[unsigned(seated)] = 2 * (rank + taken[unsigned(rank)])
            taken[unsigned(rank)] += 1
    return tied


@kernel
def _count_below(ranks: Ints, seats: Ints, flush: Flags) -> tuple[int, int]:
    """The concordant pairs, and all the comparable ones.

    Walking back in time, the rows from `seated` on are those that outlast this one. Each has its
    seat's bit set in `present`. `tree` is tiers of nodes of 16 slots, the lowest tier first, with a
    slot for each word of `present`. A slot counts the seats under the earlier slots of its node, so
    the seats below a rank are the lower bits of its word plus one slot from each tier.
    """
    size = seated = ranks.size
    present, tree = np.zeros(size // 64 + 1, np.int64), np.zeros(size // 60 + 8 * _FAN, np.int32)
    won = pairs = 0
    for place in range(size - 1, -1, -1):
        rank, is_event = ranks[unsigned(place)] >> 1, ranks[unsigned(place)] & 1
        if size > _CACHED_ROWS:
            coming = ranks[unsigned(max(place - AHEAD, 0))] >> 7
            prefetch(present, coming)
            prefetch(tree, coming)
        word, words, tier = rank >> 6, size >> 6, 0
        below = _ones(present[unsigned(word)] & ((1 << (rank & 63)) - 1)) + tree[unsigned(word)]
        while words >= _FAN:
            tier += (words | _FAN - 1) + 1
            word, words = word >> _FAN_BITS, words >> _FAN_BITS
            below += tree[unsigned(tier + word)]
        won += below * is_event
        pairs += (size - seated) * is_event
        while flush[unsigned(place)] and seated > place:
            seated -= 1
            seat = seats[unsigned(seated)] >> 1
            word, words, tier = seat >> 6, size >> 6, 0
            present[unsigned(word)] |= 1 << (seat & 63)
            add_to_node(tree, word & -_FAN, _AFTER, _FAN - (word & _FAN - 1), 1)
            while words >= _FAN:
                tier += (words | _FAN - 1) + 1
                word, words = word >> _FAN_BITS, words >> _FAN_BITS
                add_to_node(tree, tier + (word & -_FAN), _AFTER, _FAN - (word & _FAN - 1), 1)
    return won, pairs
