"""Linear passes over a tally: `weight[level, CONTROL]` and `weight[level, CASE]`, ascending."""

import numpy as np

from concordant.inputs.columns import Array, Floats
from concordant.pairs.runtime.compiling import AHEAD, kernel, prefetch, unsigned

CONTROL, CASE = 0, 1


@kernel
def count_levels(keys: Array, from_first: Array) -> tuple[int, int]:
    """How many distinct keys there are, and how many keys are `from_first`."""
    levels = firsts = 0
    for step in range(keys.size):
        levels += keys[step] != keys[unsigned(max(step - 1, 0))]
        firsts += from_first[step]
    return levels + (keys.size > 0), firsts


@kernel
def count_classes(merged: Array, is_case: Array, keys: Array, weight: Array) -> None:
    """The tally of rows in key order."""
    level, rows, cases = -1, 0, 0
    for step in range(merged.size):
        same = int((merged[step] == merged[unsigned(max(step - 1, 0))]) & (step > 0))
        level += 1 - same
        rows, cases = (rows & -same) + 1, (cases & -same) + is_case[step]
        keys[unsigned(level)] = merged[step]
        weight[unsigned(level), CONTROL], weight[unsigned(level), CASE] = rows - cases, cases


@kernel
def add_tallies(
    merged: Array, from_first: Array, keys: Array, weight: Array, first: Array, second: Array
) -> None:
    """The sum of two tallies, whose keys have been merged."""
    level, at_first, at_second = -1, 0, 0
    for level_ahead in range(len(weight)):
        weight[level_ahead, CONTROL] = weight[level_ahead, CASE] = 0.0
    for step in range(merged.size):
        level += (merged[step] != merged[unsigned(max(step - 1, 0))]) | (step == 0)
        keys[unsigned(level)] = merged[step]
        # Both sides are read and one is multiplied by 0, which spares a mispredicted branch.
        a, b = unsigned(min(at_first, len(first) - 1)), unsigned(min(at_second, len(second) - 1))
        at_first, at_second = at_first + from_first[step], at_second + 1 - from_first[step]
        share = np.float64(from_first[step])
        for side in CONTROL, CASE:
            weight[unsigned(level), side] += share * first[a, side] + (1 - share) * second[b, side]


@kernel
def count_binary_pairs(weight: Array) -> tuple[float, ...]:
    """Concordant, discordant and tied pairs, then the weight of controls and of cases."""
    concordant = discordant = tied = controls_below = cases_below = 0 * weight[0, 0]
    for level in range(len(weight)):
        controls, cases = weight[level, CONTROL], weight[level, CASE]
        concordant += cases * controls_below
        discordant += controls * cases_below
        tied += cases * controls
        controls_below += controls
        cases_below += cases
    return concordant, discordant, tied, controls_below, cases_below


@kernel
def measure_places(weight: Array, squares: Array) -> tuple[float, ...]:
    """Both classes' squares, pairs tied on both, then mean place and scatter for each class."""
    control_squares = case_squares = tied_both = control_mean = case_mean = 0.0
    controls_below = cases_below = 0.0
    for level in range(len(weight)):
        controls, cases = weight[level, CONTROL], weight[level, CASE]
        control_squares += squares[level, CONTROL]
        case_squares += squares[level, CASE]
        tied_both += (
            controls * controls - squares[level, CONTROL] + (cases * cases - squares[level, CASE])
        )
        control_mean += squares[level, CONTROL] * (cases_below + cases / 2)
        case_mean += squares[level, CASE] * (controls_below + controls / 2)
        controls_below += controls
        cases_below += cases
    control_mean = control_mean / control_squares if control_squares else 0.0
    case_mean = case_mean / case_squares if case_squares else 0.0
    control_scatter = case_scatter = controls_below = cases_below = 0.0
    for level in range(len(weight)):
        controls, cases = weight[level, CONTROL], weight[level, CASE]
        control_scatter += squares[level, CONTROL] * (cases_below + cases / 2 - control_mean) ** 2
        case_scatter += squares[level, CASE] * (controls_below + controls / 2 - case_mean) ** 2
        controls_below += controls
        cases_below += cases
    return (
        control_squares,
        case_squares,
        max(tied_both / 2, 0.0),
        control_mean,
        control_scatter,
        case_mean,
        case_scatter,
    )


@kernel
def measure_influence(weight: Floats, squares: Floats, influence: Floats, sums: Floats) -> None:
    """Moments of `influence[class, step]`, whose steps run from the highest level down.

    `sums[class]` gets the class's weight, its weighted total of influence, its squared weights,
    and the mean and the scatter of the influence under those squares.
    """
    top = len(weight) - 1
    for side in CONTROL, CASE:
        mass = total = square = mean = scatter = 0.0
        for step in range(len(weight)):
            level, value = unsigned(top - step), influence[side, unsigned(step)]
            mass += weight[level, side]
            total += weight[level, side] * value
            square += squares[level, side]
            mean += squares[level, side] * value
        mean = mean / square if square else 0.0
        for step in range(len(weight)):
            scatter += squares[unsigned(top - step), side] * (influence[side, step] - mean) ** 2
        sums[side, 0], sums[side, 1], sums[side, 2] = mass, total, square
        sums[side, 3], sums[side, 4] = mean, scatter


@kernel
def add_rows(rank: Array, is_case: Array, amounts: Array, weight: Array) -> None:
    """Add each row's amount to the weight of its level and class."""
    for row in range(rank.size):
        weight[unsigned(rank[row]), unsigned(is_case[row])] += amounts[row]


@kernel
def read_rows(rank: Array, is_case: Array, by_level: Array, by_row: Array) -> None:
    """Give each row the value of its level and class."""
    for row in range(rank.size):
        by_row[row] = by_level[unsigned(rank[row]), unsigned(is_case[row])]


@kernel
def level_influence(weight: Array, influence: Array) -> float:
    """The AUC. `influence` gets that of a unit of weight at each level and class."""
    concordant, discordant, tied, all_controls, all_cases = count_binary_pairs(weight)
    auc = (concordant + tied / 2) / (concordant + discordant + tied)
    # Where all pairs are alike no row has influence, and rounding must not suggest otherwise.
    varied = (concordant > 0) + (discordant > 0) + (tied > 0) > 1
    scale = varied / (all_controls * all_cases)
    controls_below = cases_below = 0.0
    for level in range(len(weight)):
        controls, cases = weight[level, CONTROL], weight[level, CASE]
        influence[level, CONTROL] = ((1 - auc) * all_cases - (cases_below + cases / 2)) * scale
        influence[level, CASE] = (controls_below + controls / 2 - auc * all_controls) * scale
        controls_below += controls
        cases_below += cases
    return auc


@kernel
def count_resamples(
    rank: Array, is_case: Array, counts: Array, scratch: Array, aucs: Array
) -> None:
    """The AUC under each row of `counts`. `scratch` has the shape of a tally."""
    for resample in range(aucs.size):
        for level in range(len(scratch)):
            scratch[level, CONTROL] = scratch[level, CASE] = 0.0
        add_rows(rank, is_case, counts[resample], scratch)
        concordant, discordant, tied, _, _ = count_binary_pairs(scratch)
        aucs[resample] = (concordant + tied / 2) / (concordant + discordant + tied)


@kernel
def accumulate(weight: Floats, controls: float, cases: float, reached: Floats) -> None:
    """`reached[class, p]`: the weight in the p highest levels, on top of that given."""
    reached[CONTROL, 0], reached[CASE, 0] = controls, cases
    for point in range(1, len(weight) + 1):
        controls += weight[unsigned(len(weight) - point), CONTROL]
        cases += weight[unsigned(len(weight) - point), CASE]
        reached[CONTROL, unsigned(point)], reached[CASE, unsigned(point)] = controls, cases


@kernel
def measure_groups(starts: Array, weight: Array, squares: Array, sums: Array) -> None:
    """`count_binary_pairs` and `measure_places` for tallies laid end to end."""
    for group in range(len(sums)):
        levels = slice(starts[group], starts[group + 1])
        for column, value in enumerate(count_binary_pairs(weight[levels])):
            sums[group, column] = value
        for column, value in enumerate(measure_places(weight[levels], squares[levels])):
            sums[group, 5 + column] = value


@kernel
def place_in_groups(starts: Array, weight: Array, places: Array) -> None:
    """The other class's weight below each level within its group, with ties as half."""
    for group in range(starts.size - 1):
        controls_below = cases_below = 0.0
        for level in range(starts[group], starts[group + 1]):
            places[level, CONTROL] = cases_below + weight[level, CASE] / 2
            places[level, CASE] = controls_below + weight[level, CONTROL] / 2
            controls_below += weight[level, CONTROL]
            cases_below += weight[level, CASE]


@kernel
def add_in_order(
    rows: Array, first: Array, case_bits: Array, amounts: Array, weight: Array
) -> None:
    """Sum amounts by level. Classes come as bits, which stay in cache, and `first` as bytes."""
    level, controls, cases = -1, 0.0, 0.0
    for place in range(rows.size):
        prefetch(amounts, rows[unsigned(min(place + AHEAD, rows.size - 1))])
        row = unsigned(rows[place])
        is_case = case_bits[row >> unsigned(3)] >> (row & unsigned(7)) & unsigned(1)
        level += first[place]
        carried, to_cases = (
            np.float64(1 - first[place]),
            amounts[row] * np.float64(np.int32(is_case)),
        )
        controls, cases = controls * carried + (amounts[row] - to_cases), cases * carried + to_cases
        weight[unsigned(level), CONTROL], weight[unsigned(level), CASE] = controls, cases
