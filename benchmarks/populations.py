"""Populations with a known answer. Each draws correlated scores, and gives their estimates."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

import concordant as cd

SHAPES = "binormal", "wider cases", "five levels", "exponential"
_CUTS = np.array([-1.5, -0.5, 0.5, 1.5])
_GRID = special.ndtri((np.arange(40_000) + 0.5) / 40_000)
_TRUTH_ROWS = 2 * 10**6
"""Where no closed form exists, the truth is the estimate on this many rows."""


@cache
def _shift(shape, auc):
    if shape != "five levels":
        return special.ndtri(auc) * np.sqrt(5 if shape == "wider cases" else 2)

    def excess(shift):
        high, low = (np.diff([0, *special.ndtr(_CUTS + s * shift / 2), 1]) for s in (-1, 1))
        return high @ (np.cumsum(low) - low / 2) - auc

    return optimize.brentq(excess, -1, 10)


def scores(shape, auc, y, noise):
    """Standard normal noise as scores that have exactly this AUC."""
    if shape == "exponential":
        return -special.log_ndtr(-noise) * np.where(y, auc / (1 - auc), 1)
    if shape == "five levels":
        return _CUTS.searchsorted(noise + _shift(shape, auc) * (y - 0.5))
    return noise * (1 + y * (shape == "wider cases")) + _shift(shape, auc) * y


def correlated(rng, count, size, correlation):
    noise = rng.normal(size=(count + 1, size))
    return np.sqrt(correlation) * noise[0] + np.sqrt(1 - correlation) * noise[1:]


@cache
def true_scores(shape, auc):
    """Controls' and cases' scores at evenly spaced quantiles, ascending."""
    return [scores(shape, auc, np.full(_GRID.size, side), _GRID) for side in (False, True)]


@cache
def true_curve(shape, auc, prevalence):
    y = np.repeat([False, True], _GRID.size)
    weight = np.where(y, prevalence, 1 - prevalence)
    return cd.roc(y, np.concatenate(true_scores(shape, auc)), sample_weight=weight)


def fixed_threshold(shape, auc):
    return true_scores(shape, auc)[0][int(0.8 * _GRID.size)]


OF_CURVE = {
    "AUC": lambda curve, _: curve,
    "area at specificity 0.8 to 1": lambda c, _: c.estimate_partial_auc(specificity=(0.8, 1)),
    "area at specificity 0.95 to 1": lambda c, _: c.estimate_partial_auc(specificity=(0.95, 1)),
    "area at sensitivity 0.9 to 1": lambda c, _: c.estimate_partial_auc(sensitivity=(0.9, 1)),
    "average precision": lambda curve, _: curve.estimate_average_precision(),
    "sensitivity": lambda curve, cut: curve.estimate_sensitivity(threshold=cut),
    "sensitivity at 0.8": lambda curve, _: curve.estimate_sensitivity(specificity=0.8),
    "sensitivity at 0.95": lambda curve, _: curve.estimate_sensitivity(specificity=0.95),
    "specificity at 0.9": lambda curve, _: curve.estimate_specificity(sensitivity=0.9),
}


class Binary(NamedTuple):
    """`aucs` has one entry for each score.

    In "clusters" five rows of one class share half of their noise, in "mixed clusters" five rows
    of each class do, and in "uneven clusters" from one to nine rows of either. In "tight clusters"
    ten rows of one class share 85% of theirs.
    """

    kind: str
    shape: str
    aucs: tuple
    cases: int
    controls: int
    design: str = "rows"
    correlation: float = 0.6

    def rows(self, rng, random_prevalence=False):
        """The outcome, each score, and the design's options."""
        size, count, options = self.cases + self.controls, len(self.aucs), {}
        position = np.arange(size)
        y, noise = position < self.cases, correlated(rng, count, size, self.correlation)
        if "clusters" in self.design:
            tight = self.design == "tight clusters"
            cluster, alike = position // (10 if tight else 5), 0.85 if tight else 0.5
            if self.design == "mixed clusters":
                cluster = position % (self.cases // 5)
            elif self.design == "uneven clusters":
                sizes = np.resize([1, 9, 3, 7, 5], size // 5)
                cluster = rng.permutation(np.arange(size // 5).repeat(sizes))
            shared = correlated(rng, count, cluster.max() + 1, self.correlation)
            noise = np.sqrt(1 - alike) * noise + np.sqrt(alike) * shared[:, cluster]
            options = {"cluster": cluster}
        elif self.design == "weights":
            options = {"sample_weight": rng.lognormal(0, 0.7, size)}
        if random_prevalence:
            y = rng.random(size) < self.cases / size
        values = [scores(self.shape, a, y, e) for a, e in zip(self.aucs, noise, strict=True)]
        return y, values, options

    def estimates(self, rng):
        y, values, options = self.rows(rng, self.kind == "average precision")
        position = np.arange(y.size)
        if self.kind in OF_CURVE:
            cuts = [fixed_threshold(self.shape, auc) for auc in self.aucs]
            curves = [cd.roc(y, score, **options) for score in values]
            return list(map(OF_CURVE[self.kind], curves, cuts))
        if self.kind == "folds":
            fold = options.get("cluster", position) % 5
            return [cd.cv_auc(y, score, fold, **options) for score in values]
        if self.kind.startswith("strata of"):
            strata = position % (self.cases // int(self.kind.split()[-1]))
            return [
                cd.adjusted_auc(y, score + strata, strata=strata, **options) for score in values
            ]
        covariates = rng.normal(y[:, None] * 0.8, size=(y.size, int(self.kind.split()[0])))
        values = [score + covariates.sum(axis=1) for score in values]
        return [cd.adjusted_auc(y, score, covariates=covariates, **options) for score in values]

    def truths(self):
        prevalence = self.cases / (self.cases + self.controls)
        return [_true_value(self.kind, self.shape, auc, prevalence) for auc in self.aucs]


@cache
def _true_value(kind, shape, auc, prevalence):
    if kind == "AUC" or kind not in OF_CURVE:
        return auc
    curve = true_curve(shape, auc, prevalence)
    return OF_CURVE[kind](curve, fixed_threshold(shape, auc)).estimate


class Users(NamedTuple):
    """Groups whose true AUCs vary by `spread` on the normal scale, with random cases."""

    aucs: tuple
    groups: int
    rows: int
    prevalence: float
    spread: float
    average: str = "equal"

    def estimates(self, rng):
        size, count = self.groups * self.rows, len(self.aucs)
        y, group = rng.random(size) < self.prevalence, np.arange(size) // self.rows
        own = self.spread * correlated(rng, count, self.groups, 0.6)
        shifts = special.ndtri(self.aucs)[:, None] * np.hypot(np.sqrt(2), self.spread) + own
        values = correlated(rng, count, size, 0.6) + y * shifts[:, group]
        return [cd.grouped_auc(y, score, group, average=self.average) for score in values]

    def truths(self):
        return self.aucs


class Classes(NamedTuple):
    """Each class's column has this AUC against any other class. Classes are drawn at random."""

    aucs: tuple
    sizes: tuple
    method: str
    average: str

    def estimates(self, rng):
        size, classes = sum(self.sizes), len(self.sizes)
        marks = np.eye(classes)[rng.choice(classes, size, p=np.divide(self.sizes, size))]
        if self.method == "multilabel":
            marks = rng.random((size, classes)) < np.divide(self.sizes, size)
        noise = correlated(rng, len(self.aucs), marks.size, 0.6).reshape(-1, *marks.shape)
        if classes == 2:  # two probabilities that sum to one
            noise[..., 1] = -noise[..., 0]
        options = {"average": self.average, "method": "ovo" if self.method == "ovo" else "ovr"}
        return [
            cd.multiclass_roc(marks, e + _shift("binormal", auc) * marks, **options)
            for auc, e in zip(self.aucs, noise, strict=True)
        ]

    def truths(self):
        return self.aucs


class Cohort(NamedTuple):
    """Proportional hazards and independent censoring. Each score is the risk with `blurs` noise."""

    kind: str
    blurs: tuple
    rows: int
    effect: float
    censoring_rate: float
    horizon: float = 1.0
    clustered: bool = False

    def estimates(self, rng):
        size, options = self.rows, {}
        risk, chance = rng.normal(size=(2, size))
        if self.clustered:
            options["cluster"] = cluster = np.arange(size) // 5
            shared = rng.normal(size=(2, cluster[-1] + 1))[:, cluster]
            risk, chance = (np.array([risk, chance]) + shared) / np.sqrt(2)
        time = -special.log_ndtr(chance) * np.exp(-self.effect * risk)
        lost = rng.exponential(1 / self.censoring_rate, size) if self.censoring_rate else np.inf
        outcome = np.minimum(time, lost), time <= lost
        values = [risk + blur * rng.normal(size=size) for blur in self.blurs]
        return [self._estimate(*outcome, score, options) for score in values]

    def _estimate(self, time, event, risk, options):
        grid = self.horizon * np.array([0.25, 0.5, 1])
        if self.kind == "Harrell":
            return cd.concordance(time, event, risk=risk, **options)
        if self.kind == "Uno":
            return cd.concordance(time, event, risk=risk, weighting="uno", tau=grid[-1], **options)
        if self.kind == "curves":
            curves = np.exp(-np.exp(risk[:, None]) * grid ** np.exp(np.sin(9 * risk[:, None]) / 3))
            return cd.concordance(time, event, predicted=curves, times=grid, **options)
        if self.kind == "ordinal":
            return cd.concordance(np.searchsorted(grid, time), predicted=-risk, **options)
        if self.kind == "dynamic mean":
            return cd.dynamic_auc(time, event, risk=risk, times=grid, **options).estimate_mean()
        curve = cd.dynamic_auc(time, event, risk=risk, times=self.horizon, **options).by_time[0]
        return OF_CURVE[self.kind](curve, 0.5)

    def truths(self):
        """Only Harrell's C and that from curves depend on the censoring."""
        censored = self.kind in ("Harrell", "curves")
        large = self._replace(rows=_TRUTH_ROWS, clustered=False)
        large = large._replace(censoring_rate=self.censoring_rate * censored)
        return [_on_many_rows(large._replace(blurs=(blur,))) for blur in self.blurs]


@cache
def _on_many_rows(cohort):
    return cohort.estimates(np.random.default_rng(0))[0].estimate


class Readers(NamedTuple):
    """Roe and Metz's model: readers differ in skill, and cases in how hard they are."""

    aucs: tuple
    readers: int
    cases: int
    controls: int
    skill_sd: float
    correlation: float
    random: str = "both"

    def study(self, rng, standalone=False):
        """A standalone algorithm is the second modality, as read by one reader of mean skill."""
        size, count = self.cases + self.controls, len(self.aucs)
        y, shape = np.arange(size) < self.cases, (count, self.readers, size)
        of_case = correlated(rng, count, size, 0.5)[:, None]
        of_reading = correlated(rng, count, self.readers * size, 0.5).reshape(shape)
        noise = np.sqrt(self.correlation) * of_case + np.sqrt(1 - self.correlation) * of_reading
        shifts = special.ndtri(self.aucs)[:, None] * np.hypot(np.sqrt(2), self.skill_sd)
        shifts = shifts + self.skill_sd * correlated(rng, count, self.readers, 0.5)
        modality, reader, case = np.indices(shape).reshape(3, -1)
        rows, options = slice(None), {"modality": modality}
        if standalone:
            shifts[1] = _shift("binormal", self.aucs[1])
            rows, options = slice((self.readers + 1) * size), {"standalone": -1}
            reader = np.where(modality, -1, reader)
        ratings = (noise + y * shifts[..., None]).ravel()[rows]
        options |= {"reader": reader[rows], "case": case[rows], "random": self.random}
        return cd.reader_study(y[case[rows]], ratings, **options)

    def estimates(self, rng):
        return list(self.study(rng).means.values())

    def truths(self):
        return self.aucs


class Centres(NamedTuple):
    """Centres of 10 to `most_cases` cases, whose true AUCs vary by `spread` on the normal scale."""

    auc: float
    centres: int
    most_cases: int
    spread: float

    def shifts(self, rng, count):
        middle = special.ndtri(self.auc) * np.hypot(np.sqrt(2), self.spread)
        return rng.normal(middle, self.spread, count)

    def estimates(self, rng):
        cases = np.geomspace(10, self.most_cases, self.centres).astype(int)
        outcomes = [np.arange(3 * m) < m for m in cases]
        shifts = self.shifts(rng, self.centres)
        curves = [cd.roc(y, rng.normal(y * s)) for y, s in zip(outcomes, shifts, strict=True)]
        return [cd.pool(curves, across="samples")]

    def truths(self):
        return [self.auc]


class Imputed(NamedTuple):
    """Scores that are missing at random, and drawn from their class's normal posterior."""

    auc: float
    cases: int
    missing: float
    imputations: int

    def estimates(self, rng):
        y = np.arange(3 * self.cases) < self.cases
        score, lost = (
            rng.normal(y * _shift("binormal", self.auc)),
            rng.random(y.size) < self.missing,
        )
        curves = []
        for _ in range(self.imputations):
            filled = score.copy()
            for side in y, ~y:
                seen = score[side & ~lost]
                sd = np.sqrt(seen.var() * seen.size / rng.chisquare(seen.size - 1))
                mean = rng.normal(seen.mean(), sd / np.sqrt(seen.size))
                filled[side & lost] = rng.normal(mean, sd, np.count_nonzero(side & lost))
            curves.append(cd.roc(y, filled))
        return [cd.pool(curves, across="imputations")]

    def truths(self):
        return [self.auc]


class Images(NamedTuple):
    """Masks in an accumulator. Each image has its own brightness, contrast and share of cases."""

    auc: float
    images: int
    batch: int
    classes: int = 0

    def estimates(self, rng):
        shape, own = (self.images, 8, 8), rng.normal(size=(3, self.images, 1, 1))
        y = rng.random(shape) < special.expit(own[0] / 2 - 1)
        shift = special.ndtri(self.auc) * np.sqrt(2.75) + own[1] / 2
        score = rng.normal(size=shape) + own[2] / 2 + y * shift
        seen = cd.Accumulator(**({"classes": 2} if self.classes else {}))
        if self.classes:
            score = np.stack([-score, score], axis=1)
        for start in range(0, self.images, self.batch):
            seen.update(*(array[start : start + self.batch] for array in (1 * y, score)))
        return [seen.result()]

    def truths(self):
        return [self.auc]
