"""The definitions in docs/methods.md, by brute force over all pairs. No code is shared."""

import math
from collections import defaultdict
from fractions import Fraction
from itertools import combinations

import numpy as np


def credit(a, b):
    return Fraction(int(a > b) * 2 + int(a == b), 2)


def exact(values):
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def binary(y, score, weight=None):
    """The AUC as a fraction, the five pair counts, and each row's influence."""
    y, score = exact(y), exact(score)
    weight = [Fraction(w) for w in exact([1] * len(y) if weight is None else weight)]
    counts = [Fraction(0)] * 5
    for i, j in combinations(range(len(y)), 2):
        if y[i] == y[j]:
            kind = 3 + (score[i] == score[j])
        else:
            case, control = (i, j) if y[i] else (j, i)
            kind = {1: 0, 0: 1}.get(credit(score[case], score[control]), 2)
        counts[kind] += weight[i] * weight[j]
    total = sum(counts[:3])
    auc = (counts[0] + counts[2] / 2) / total
    influence = [
        weight[i] / total * sum(
            weight[j] * ((credit(score[i], score[j]) if y[i] else credit(score[j], score[i])) - auc)
            for j in range(len(y)) if y[j] != y[i]
        )
        for i in range(len(y))
    ]  # fmt: skip
    return auc, counts, influence


def binary_covariance(y, first, second, cluster=None):
    """Obuchowski's, which is DeLong's when each row is its own cluster."""
    totals = defaultdict(lambda: [0, 0, 0, 0])
    holds = [set(), set()]
    for row, unit in enumerate(range(len(y)) if cluster is None else cluster):
        totals[unit][2 * int(y[row])] += first[row]
        totals[unit][2 * int(y[row]) + 1] += second[row]
        holds[int(y[row])].add(unit)
    f0, f1, f = (Fraction(len(units), len(units) - 1) for units in (*holds, totals))
    return float(
        sum(f1 * a * a2 + f0 * b * b2 + f * (a * b2 + b * a2) for b, b2, a, a2 in totals.values())
    )


def derivative(value, weight, step=1e-6):
    """Each row's weight times the derivative in it."""
    nudges = np.eye(weight.size) * step
    return np.array([value(weight * (1 + e)) - value(weight * (1 - e)) for e in nudges]) / step / 2


def ranked_auc(y, score):
    """For inputs too large for all pairs: wins by binary search."""
    cases, controls = score[y], np.sort(score[~y])
    twice = controls.searchsorted(cases, "left").sum() + controls.searchsorted(cases, "right").sum()
    return Fraction(int(twice), 2 * cases.size * controls.size)


def kaplan_meier(rows, t, of_censoring, inclusive=False):
    """The curve just before t, from rows of (entry, time, status, weight)."""
    value = 1.0
    for u in sorted({time for _, time, _, _ in rows if time < t or (inclusive and time == t)}):
        at_risk = sum(w for entry, time, _, w in rows if entry < u <= time)
        events = sum(w for _, time, status, w in rows if time == u and status)
        censored = sum(w for _, time, status, w in rows if time == u and not status)
        if not of_censoring:
            value *= 1 - events / at_risk
        elif censored:
            value *= 1 - censored / (at_risk - events)
    return value


def survival(
    time,
    status,
    risk,
    weighting="harrell",
    tau=math.inf,
    entry=None,
    strata=None,
    weight=None,
    censoring=None,
):
    """C, the five counts, influences, and who leads and follows. Status 2 is a competing event."""
    n = len(time)
    entry = [-math.inf] * n if entry is None else entry
    strata = [0] * n if strata is None else strata
    weight = [1] * n if weight is None else weight
    counts, pairs = [0.0] * 5, []
    for i in range(n):
        if status[i] != 1 or time[i] > tau:
            continue
        peers = [j for j in range(n) if strata[j] == strata[i]]
        own = [(entry[j], time[j], status[j], weight[j]) for j in peers]
        source = (
            own
            if censoring is None
            else [(-math.inf, t, s, 1) for t, s in zip(*censoring, strict=True)]
        )
        at_risk = sum(w for start, end, _, w in own if start < time[i] <= end)
        v = 1
        if weighting == "uno":
            v = 1 / kaplan_meier(source, time[i], True) ** 2
        elif weighting == "peto":
            v = sum(w for *_, w in own) * kaplan_meier(own, time[i], False) / at_risk
        elif weighting == "equal":
            v = 1 / at_risk
        for j in peers:
            size = weight[i] * weight[j] * v
            if status[j] == 2 and time[j] < time[i]:
                if weighting == "uno":
                    size *= kaplan_meier(source, time[i], True) / kaplan_meier(
                        source, time[j], True
                    )
            elif j == i or not entry[j] < time[i] <= time[j]:
                continue
            elif time[j] == time[i] and status[j] == 1:
                counts[3 + int(risk[i] == risk[j])] += size / 2
                continue
            k = float(credit(risk[i], risk[j]))
            counts[{1: 0, 0: 1}.get(k, 2)] += size
            pairs.append((i, j, size, k))
    total = sum(counts[:3])
    c = (counts[0] + counts[2] / 2) / total
    influence = np.zeros(n)
    for i, j, size, k in pairs:
        influence[[i, j]] += size * (k - c) / total
    sides = [{pair[role] for pair in pairs if pair[2] > 1e-12} for role in (0, 1)]
    return c, counts, influence, sides


def dynamic(time, status, risk, t, censoring=None):
    """The AUC at t and each row's influence, censoring term included."""
    n = len(time)
    rows = [(-math.inf, u, s, 1) for u, s in zip(*(censoring or (time, status)), strict=True)]
    b = [
        1 / kaplan_meier(rows, t, True, inclusive=True) if time[i] > t
        else 1 / kaplan_meier(rows, time[i], True) if status[i] else 0
        for i in range(n)
    ]  # fmt: skip
    is_case = [time[i] <= t and status[i] == 1 for i in range(n)]
    auc, _, influence = binary(is_case, risk, b)
    a = np.array(influence, float)
    phi = a.copy()
    for u in () if censoring else {time[i] for i in range(n) if not status[i] and time[i] <= t}:
        later, at_risk = a[np.asarray(time) > u].sum(), np.asarray(time) >= u
        censored = (np.asarray(time) == u) & (np.asarray(status) == 0)
        phi += later / at_risk.sum() * (censored - at_risk * censored.sum() / at_risk.sum())
    return float(auc), phi


def five(pairs):
    return [
        pairs.concordant,
        pairs.discordant,
        pairs.tied_score,
        pairs.tied_outcome,
        pairs.tied_both,
    ]
