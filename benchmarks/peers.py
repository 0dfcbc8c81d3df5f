"""Time concordant beside its peers in memory, and check that the answers agree.

Usage: python benchmarks/peers.py [TEXT ...]    (only the rows whose name holds one of the texts)
"""

import sys
from functools import partial

import fast_cindex
import numpy as np
import pauc
import polars as pl
import polars_ds
import rapidstats
import scipy.stats
import scors
import survival
from harness import best_time, binary_data, header, peak_bytes, row, seconds, size, survival_data
from sklearn import metrics
from sksurv.metrics import cumulative_dynamic_auc
from sksurv.util import Surv

import concordant as cd

M = 10**6


def auc(rows, share=0.5, dtype=np.float64, levels=None):
    y, score = binary_data(rows, share, dtype)
    if levels:
        score = np.floor(scipy.stats.norm.cdf(score, 0.5, 1.1) * levels) / levels
    frame = pl.DataFrame({"y": y.astype(np.uint32), "score": score})
    return lambda: cd.auc(y, score), {
        "scors": lambda: scors.roc_auc(y, score),
        "rapidstats": lambda: rapidstats.metrics.roc_auc(y, score),
        "polars-ds": lambda: frame.select(polars_ds.query_roc_auc("y", "score")).item(),
    }


def weighted():
    (y, score), weight = binary_data(M), np.random.default_rng(1).random(M)
    return lambda: cd.auc(y, score, sample_weight=weight), {
        "scors": lambda: scors.roc_auc(y, score, weight),
        "rapidstats": lambda: rapidstats.metrics.roc_auc(y, score, weight),
    }


def columns():
    y, _ = binary_data(10**4)
    scores = np.random.default_rng(1).normal(size=(10**4, 500)) + y[:, None]
    return lambda: cd.auc(y, scores), {"scors": lambda: [scors.roc_auc(y, s) for s in scores.T]}


def interval():
    y, score = binary_data(M)
    return lambda: cd.roc(y, score).ci(), {"pauc": lambda: pauc.ci_auc(pauc.ROC(y, score))}


def paired():
    y, a = binary_data(M)
    b = a + np.random.default_rng(1).normal(0, 0.5, M)

    def ours():
        found = cd.compare(cd.roc(y, a), cd.roc(y, b), paired=True).to_dict()
        return found["difference"] / found["se"]

    return ours, {"pauc": lambda: pauc.compare(pauc.ROC(y, a), pauc.ROC(y, b)).stat}


def mann_whitney():
    a, b = np.random.default_rng(0).normal(size=(2, M // 2))
    return lambda: cd.mann_whitney(a, b).pvalue, {
        "SciPy": lambda: scipy.stats.mannwhitneyu(a, b).pvalue
    }


def bootstrap():
    y, score = binary_data(10**4)
    return lambda: cd.roc(y, score).bootstrap(rng=0).ci(), {
        "rapidstats": lambda: rapidstats.Bootstrap(2000, seed=0).roc_auc(y, score)[::2]
    }


def grouped(groups, dominant=0.0):
    (y, score), rng = binary_data(M), np.random.default_rng(1)
    group = np.where(rng.random(M) < dominant, 0, rng.integers(groups, size=M))
    frame = pl.DataFrame({"y": y, "score": score, "group": group})
    cases, rows = pl.col("y").sum().cast(pl.Float64), pl.len()
    u = (pl.col("score").rank() * pl.col("y")).sum() - cases * (cases + 1) / 2
    by_rank = (u / (cases * (rows - cases))).alias("auc")
    return lambda: cd.grouped_auc(y, score, group).estimate, {
        "Polars": lambda: frame.group_by("group").agg(by_rank)["auc"].drop_nans().mean()
    }


def c_index(rows, days=False):
    time, event, risk = survival_data(rows, days)
    lasting = -risk
    return lambda: cd.c_index(time, event, risk=risk), {
        "fast-cindex": lambda: fast_cindex.cindex(time, lasting, event)
    }


def jackknife(weighting, timewt, days=False):
    time, event, risk = survival_data(M, days)
    outcome = survival.Surv(time, event)

    def theirs():
        fit = survival.r.concordancefit(outcome, risk, timewt=timewt, reverse=True, timefix=False)
        return np.sqrt(np.ravel(fit.var)[0])

    return lambda: cd.concordance(time, event, risk=risk, weighting=weighting).se, {
        "survival": theirs
    }


def dynamic(days=False):
    time, event, risk = survival_data(10**5, days)
    times, outcome = np.quantile(time, np.linspace(0.1, 0.8, 20)), Surv.from_arrays(event, time)

    def ours():
        result = cd.dynamic_auc(time, event, risk=risk, times=times)
        return (result.estimate, result.se)[0]

    return ours, {
        "scikit-survival": lambda: cumulative_dynamic_auc(outcome, outcome, risk, times)[0]
    }


def toolbox(ours, theirs):
    y, score = binary_data(M)
    return lambda: ours(cd.roc(y, score)), {"scikit-learn": lambda: theirs(y, score)}


def multiclass(method):
    rng = np.random.default_rng(0)
    y = rng.integers(5, size=M)
    scores = scipy.special.softmax(rng.normal(size=(M, 5)) + np.eye(5)[y], axis=1)
    return lambda: cd.multiclass_auc(y, scores, method=method), {
        "scikit-learn": lambda: metrics.roc_auc_score(y, scores, multi_class=method)
    }


def with_interval(result):
    return (result.estimate, result.ci())[0]


def curve_points(result):
    return (result.fpr, result.tpr, result.thresholds)[1]


# Name, set-up, target ratio, and how far the answers may differ. They are wider where the peer
# estimates something slightly different: a Wald interval, other resamples or another tie rule.
ROWS = [
    ("`auc`, 100 rows", partial(auc, 100), 1, 1e-9),
    ("`auc`, 1e3 rows", partial(auc, 1000), 2, 1e-9),
    ("`auc`, 1e6 float64", partial(auc, M), 6, 1e-9),
    ("`auc`, 1e7 float64", partial(auc, 10 * M), 10, 1e-9),
    ("`auc`, 1e7 float32, 2% positive", partial(auc, 10 * M, 0.02, np.float32), 15, 1e-9),
    ("`auc`, 1e6, 100 distinct scores", partial(auc, M, levels=100), 2, 1e-9),
    ("`auc`, 1e6, weighted", weighted, 3, 1e-9),
    ("`auc`, 500 columns of 1e4", columns, 5, 1e-9),
    ("`roc().ci()`, 1e6", interval, 10, 1e-5),
    ("two `roc` and paired `compare`, 1e6", paired, 10, 1e-6),
    ("`mann_whitney`, 1e6", mann_whitney, 10, 1e-9),
    ("`roc().bootstrap()`, 2,000 of 1e4", bootstrap, 20, 2e-3),
    ("`grouped_auc`, 1e6 in 1e4 groups", partial(grouped, 10**4), 3, 1e-9),
    ("`grouped_auc`, 1e6 in 3e5 groups", partial(grouped, 3 * 10**5), 1, 1e-9),
    ("`grouped_auc`, 1e6, 90% in one group", partial(grouped, 10**4, 0.9), 1, 1e-9),
    ("`c_index`, 1e3", partial(c_index, 1000), 2, 1e-9),
    ("`c_index`, 1e3, whole days", partial(c_index, 1000, True), 2, 1e-9),
    ("`c_index`, 1e6", partial(c_index, M), 10, 1e-9),
    ("`c_index`, 1e6, whole days", partial(c_index, M, True), 10, 1e-9),
    ("`concordance().se`, 1e6", partial(jackknife, "harrell", "n"), 10, 1e-9),
    ("`concordance().se`, 1e6, whole days", partial(jackknife, "harrell", "n", True), 10, 1e-9),
    ("`concordance().se`, Uno, 1e6", partial(jackknife, "uno", "n/G2"), 8, 1e-9),
    ("`concordance().se`, Uno, whole days", partial(jackknife, "uno", "n/G2", True), 8, 1e-9),
    ("`dynamic_auc` with se, 1e5 at 20 times", dynamic, 10, 1e-6),
    ("`dynamic_auc` with se, whole days", partial(dynamic, True), 10, 1e-4),
    (
        "ROC curve, 1e6",
        partial(
            toolbox, curve_points, lambda y, s: metrics.roc_curve(y, s, drop_intermediate=False)[1]
        ),
        8, 1e-9,
    ),
    (
        "average precision, 1e6",
        partial(toolbox, lambda r: r.average_precision, metrics.average_precision_score),
        8, 1e-9,
    ),
    (
        "partial AUC, 1e6",
        partial(
            toolbox, lambda r: r.partial_auc(specificity=(0.8, 1), standardize=True),
            partial(metrics.roc_auc_score, max_fpr=0.2),
        ),
        8, 1e-9,
    ),
    (
        "average precision with its interval",
        partial(
            toolbox, lambda r: with_interval(r.estimate_average_precision()),
            metrics.average_precision_score,
        ),
        5, 1e-9,
    ),
    (
        "partial AUC with its interval",
        partial(
            toolbox,
            lambda r: with_interval(r.estimate_partial_auc(specificity=(0.8, 1), standardize=True)),
            partial(metrics.roc_auc_score, max_fpr=0.2),
        ),
        5, 1e-9,
    ),
    ("`multiclass_auc`, 1e6 by 5, ovo", partial(multiclass, "ovo"), 8, 1e-9),
    ("`multiclass_auc`, 1e6 by 5, ovr", partial(multiclass, "ovr"), 8, 1e-9),
]  # fmt: skip


def main(wanted):
    header("Work", "Fastest peer", "Its time", "Ours", "Ratio", "Target", "Our peak memory")
    for name, set_up, target, tolerance in ROWS:
        if wanted and not any(text in name for text in wanted):
            continue
        ours, peers = set_up()
        for peer, call in peers.items():
            np.testing.assert_allclose(ours(), call(), rtol=tolerance, err_msg=f"{name}: {peer}")
        theirs, peer = min((best_time(call), peer) for peer, call in peers.items())
        mine = best_time(ours)
        ratio = f"{theirs / mine:.1f}x" + ("" if theirs / mine >= target else " (short)")
        memory = size(peak_bytes(ours))
        row(name, peer, seconds(theirs), seconds(mine), ratio, f"{target}x", memory)


if __name__ == "__main__":
    main(sys.argv[1:])
