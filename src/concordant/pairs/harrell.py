"""Harrell's pair counts when no option is set, in about half the time of the general sweep.

Every row weighs 1, so the tree's leaves can be bits, and the whole tree stays in cache.
"""

import numpy as np

from concordant.inputs.columns import Array
from concordant.pairs.compiling import AHEAD, add_to_node, kernel, prefetch, unsigned
from concordant.pairs.ordering import order_rows
from concordant.pairs.threads import ROWS_PER_THREAD, cores, map_threads

_FEW_ROWS = 160
"""Up to here, comparing every pair is quicker than sorting."""

_CACHED_ROWS = 2**19
_FAN_BITS = 4
_FAN = 1 << _FAN_BITS
_AFTER = (np.arange(2 * _FAN) > _FAN).astype(np.int32)


def count_plain_pairs(time: Array, event: Array, risk: Array) -> tuple[int, int, int]:
    """Concordant, discordant and tied pairs. All are 0 if a key is NaN or an event not 0 or 1."""
    size = time.size
    censored = np.empty(size, np.bool_)
    if not _read(time, event, risk, censored):
        return 0, 0, 0
    if size <= _FEW_ROWS:
        return _compare_all(time, censored, risk)
    if size < ROWS_PER_THREAD:
        by_time, by_risk = order_rows(time, censored), order_rows(risk)
    else:
        threads = max(1, cores() // 2)
        jobs = (time, censored), (risk, censored[:0])
        by_time, by_risk = map_threads(lambda job: order_rows(*job, threads), jobs, 2 * size)
    return _count(*by_time, *by_risk, censored, np.empty((2, size), np.int32))


@kernel
def _read(time: Array, event: Array, risk: Array, censored: Array) -> bool:
    invalid = False
    for row in range(time.size):
        censored[row] = event[row] == 0
        invalid |= (
            ((event[row] != 0) & (event[row] != 1))
            | (time[row] != time[row])
            | (risk[row] != risk[row])
        )
    return not invalid


@kernel
def _compare_all(time: Array, censored: Array, risk: Array) -> tuple[int, int, int]:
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
def _count(
    time_rows: Array,
    new_time: Array,
    risk_rows: Array,
    new_risk: Array,
    censored: Array,
    scratch: Array,
) -> tuple[int, int, int]:
    # A row's rank is the first position of its risk. Its lowest bit carries the event along.
    size, by_row, ranks = time_rows.size, scratch[0], scratch[1]
    rank = levels = 0
    for place in range(size):
        prefetch(by_row, risk_rows[unsigned(min(place + AHEAD, size - 1))])
        rank = max(rank, place * new_risk[place])
        levels += new_risk[place]
        by_row[unsigned(risk_rows[place])] = 2 * rank
    for row in range(size):
        by_row[row] += 1 - censored[row]
    for place in range(size):
        prefetch(by_row, time_rows[unsigned(min(place + AHEAD, size - 1))])
        ranks[place] = by_row[unsigned(time_rows[place])]
    for place in range(size):  # events at one time are not compared, so they are seated together
        new_time[place] |= ranks[place] & 1 == 0
    tied = _seat_ties(ranks, new_time, by_row, risk_rows) if levels < size else 0
    won, pairs = _count_below(ranks, risk_rows if levels < size else ranks, new_time)
    return won, pairs - won - tied, tied


@kernel
def _seat_ties(ranks: Array, flush: Array, taken: Array, seats: Array) -> int:
    """Give rows of one risk the seats from their rank on, and count the pairs that they tie."""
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
def _count_below(ranks: Array, seats: Array, flush: Array) -> tuple[int, int]:
    """From the last time back: the seats taken below each event's rank, and all those taken."""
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
