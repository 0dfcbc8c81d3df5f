"""How often Mann-Whitney's p-values mislead on sparse columns. All data are simulated."""

import itertools
import math

import numpy as np
from harness import header, row
from scipy import sparse, stats

import concordant as cd

LEVELS = np.array([5e-2, 1e-2, 1e-3, 1e-4, 1e-5])
SIDES = ("two-sided", "greater", "less")
METHODS = {"default": "auto", "normal law": "asymptotic"}


def counts(rng, rows, columns, normalised=False):
    """Overdispersed counts, with about 0.1% to 50% of a column non-zero."""
    mean = np.geomspace(0.001, 1, columns)
    stored = rng.binomial(rows, mean / (1 + mean))
    indices = np.concatenate([rng.choice(rows, size, replace=False) for size in stored])
    data = rng.geometric(np.repeat(1 / (1 + mean), stored)).astype(np.float32)
    if normalised:
        data = np.log1p(data / rng.lognormal(0, 0.4, rows).astype(np.float32)[indices])
    return sparse.csc_array((data, indices, np.append(0, np.cumsum(stored))), (rows, columns))


def shuffled(rng, size, groups, reference):
    """Labels from 1 on, and 0 for the reference's rows."""
    return rng.permutation(np.repeat(np.arange(groups + 1), [reference, *[size] * groups]))


def shuffled_labels(rng):
    header(
        "Shuffled labels, 5,000 columns", "P-values", "Discoveries", "Groups with any",
        "p < 0.05", "p < 1e-3", "p < 1e-5", "One-sided, worst",
    )  # fmt: skip
    for size, groups, reference, normalised in [
        (36, 500, 2000, False),
        (36, 500, 2000, True),
        (3, 1000, 0, False),
        (3, 1000, 30, True),
        (100, 200, 100, False),
        (100, 200, 0, True),
    ]:
        scores = counts(rng, size * groups + reference, 5000, normalised)
        labels = shuffled(rng, size, groups, reference)
        name = (
            f"{groups:,} groups of {size} against {f'{reference:,}' if reference else 'the rest'}"
        )
        for title, method in METHODS.items():
            options = {"reference": 0 if reference else None, "method": method}
            results = [cd.screen(labels, scores, alternative=side, **options) for side in SIDES]
            two, *one = ([np.mean(r.pvalue < a) / a for a in LEVELS] for r in results)
            found = results[0].adjusted_pvalue <= 0.05
            row(
                name + (", normalised" if normalised else ""), title, f"{found.sum():,}",
                f"{found.any(axis=1).mean():.1%}", *map(times, two[::2]), times(np.max(one)),
            )  # fmt: skip


def times(ratio):
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2f}x"


def gamma_tail(excess, chance, side):
    """For comparison: a gamma law with the exact skew in the long tail, and else the normal."""
    sd = math.sqrt(chance @ excess**2)
    skew = chance @ excess**3 / sd**3
    upper, lower = (
        stats.pearson3.sf((sign * excess - 0.5) / sd, max(0, sign * skew)) for sign in (1, -1)
    )
    return {"greater": upper, "less": lower}.get(side, 2 * np.minimum(upper, lower))


def exact_levels():
    """Every draw of the cases from a column of -1, 0 and 1, with its exact chance."""
    header("Worst single column: P(p <= a) / a", "skew-corrected", "gamma law", "normal law")
    for cases, controls in (3, 30), (3, 5000), (10, 100), (36, 2000), (100, 100), (100, 1000):
        rows, worst = cases + controls, np.zeros(3)
        for share, below in itertools.product((0.0003, 0.003, 0.02, 0.07, 0.2), (0, 0.5, 0.99)):
            ends = math.ceil(below * share * rows), math.ceil((1 - below) * share * rows)
            ties = np.array([ends[0], rows - sum(ends), ends[1]])
            draws = np.ndindex(*np.minimum(ends, cases) + 1)
            draws = np.array([(a, cases - a - b, b) for a, b in draws if a + b <= cases])
            chance = stats.multivariate_hypergeom.pmf(draws, ties, cases)
            draws, chance = draws[chance > 1e-14], chance[chance > 1e-14]
            runs = np.hstack([draws, ties - draws])
            scores = np.array([np.repeat([-1.0, 0, 1] * 2, run) for run in runs]).T
            for side in SIDES:
                ours, normal = (
                    cd.screen(np.arange(rows) < cases, scores, alternative=side, method=method)
                    for method in ("skew-corrected", "asymptotic")
                )
                gamma = gamma_tail(ours.statistic[0] - cases * controls / 2, chance, side)
                laws = ours.pvalue[0], gamma, normal.pvalue[0]
                worst = np.maximum(worst, [worst_ratio(pvalues, chance) for pvalues in laws])
        row(f"{cases} against {controls:,}", *map(times, worst))


def worst_ratio(pvalues, chance):
    """Over every level a from 1e-5 to 0.1."""
    order = np.argsort(pvalues)
    ratios = np.cumsum(chance[order]) / np.maximum(pvalues[order], LEVELS[-1])
    return ratios[pvalues[order] <= 0.1].max(initial=0)


def power(rng, columns=20_000):
    header("100 + 100 at 5%", "Size", "Power", "Normal law's power", "Wald's power")
    is_case = np.arange(200) < 100
    kinds = {
        "no ties": lambda latent: latent,
        "five levels": lambda latent: np.digitize(latent, [-0.84, -0.25, 0.25, 0.84]),
        "two levels": lambda latent: latent > 0,
        **{
            f"{zeros:.0%} zeros": lambda latent, z=zeros: np.maximum(latent - stats.norm.ppf(z), 0)
            for zeros in (0.5, 0.8, 0.9, 0.95, 0.98)
        },
    }
    noise = rng.standard_normal((200, columns), np.float32)
    for name, kind in kinds.items():
        null, shifted = kind(noise), kind(noise + 0.45 * is_case[:, None])
        ours, normal = (cd.screen(is_case, shifted, method=method) for method in METHODS.values())
        rejected = (
            cd.screen(is_case, null).pvalue < 0.05,
            ours.pvalue < 0.05,
            normal.pvalue < 0.05,
            abs(ours.auc - 0.5) > stats.norm.isf(0.025) * ours.se,
        )
        row(name, *(f"{each.mean():.1%}" for each in rejected))


if __name__ == "__main__":
    shuffled_labels(np.random.default_rng(0))
    exact_levels()
    power(np.random.default_rng(1))
