"""Every public function at three sizes, and each kind of container, beside a user's likely pick.

A cell is our time, and in brackets the peer's time over ours.
Usage: python benchmarks/everything.py [functions] [containers] [commands]
"""

import sys
import tempfile
import timeit
from pathlib import Path

import lifelines.utils
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import sksurv.metrics
import torch
from harness import best_time, binary_data, header, row, run_process, seconds, survival_data
from matplotlib.figure import Figure
from scipy import stats
from sklearn import metrics

import concordant as cd
from concordant.dropin import lifelines as our_lifelines
from concordant.dropin import sklearn as our_sklearn
from concordant.dropin import sksurv as our_sksurv

SIZES = 100, 10**4, 10**7


def timed(call, rows):
    return best_time(call, 0.2) if rows < 10**7 else min(timeit.repeat(call, number=1, repeat=2))


def cell(rows, ours, peer=None):
    mine = timed(ours, rows)
    return seconds(mine) + (f" ({timed(peer, rows) / mine:.3g}x)" if peer else "")


def drawn(plot):
    figure = Figure()
    plot(ax=figure.subplots())
    figure.draw_without_rendering()


def accumulated(y, score):
    seen = cd.Accumulator()
    seen.update(y, score)
    return seen.result().auc


def work(rows):
    (y, s), (time, event, risk), rng = (
        binary_data(rows, 0.3, seed=9),
        survival_data(rows, seed=9),
        np.random.default_rng(9),
    )
    other, w, fold, user = (
        s + rng.normal(size=rows),
        rng.random(rows),
        np.arange(rows) % 5,
        np.arange(rows) // 20,
    )
    grade, chances = rng.integers(3, size=rows), rng.dirichlet([1, 1, 1], rows)
    table, small = pl.DataFrame({"y": y, "s": s, "other": other, "fold": fold}), rows < 10**7
    times, case = np.quantile(time, [0.25, 0.5, 0.75]), np.arange(rows) // 5

    def sklearn():
        return metrics.roc_auc_score(y, s)

    def curve():
        return metrics.roc_curve(y, s)

    def by_fold():
        return [metrics.roc_auc_score(y[fold == k], s[fold == k]) for k in range(5)]

    def harrell():
        return lifelines.utils.concordance_index(time, risk, event)

    def three():
        return [cd.roc(y, score) for score in (s, other, w)]

    return {
        "`auc`; scikit-learn": (lambda: cd.auc(y, s), sklearn),
        "weighted `roc().ci()`; scikit-learn's AUC": (
            lambda: cd.roc(y, s, sample_weight=w).ci(),
            sklearn,
        ),
        "clustered `roc().ci()`; scikit-learn's AUC": (
            lambda: cd.roc(y, s, cluster=user).ci(),
            sklearn,
        ),
        "`roc().influence`": (lambda: cd.roc(y, s).influence,),
        "`roc().best_threshold()`; `roc_curve`": (lambda: cd.roc(y, s).best_threshold(), curve),
        "`roc().at()`; `roc_curve`": (lambda: cd.roc(y, s).at(threshold=0.5), curve),
        "`roc().ks`; SciPy": (
            lambda: cd.roc(y, s).ks,
            lambda: stats.ks_2samp(s[y], s[~y], method="asymp"),
        ),
        "`roc().bootstrap()`, 20 resamples": (lambda: cd.roc(y, s).bootstrap(n_resamples=20),),
        "`roc().bootstrap_threshold()`, 20": (
            lambda: cd.roc(y, s).bootstrap_threshold(n_resamples=20),
        ),
        "`roc().band()`, 20": (lambda: cd.roc(y, s).band(n_resamples=20),),
        "`roc().plot()`; `RocCurveDisplay`": (
            lambda: drawn(cd.roc(y, s).plot),
            lambda: drawn(lambda ax: metrics.RocCurveDisplay.from_predictions(y, s, ax=ax)),
        ),
        "`roc().plot_lattice()`": (lambda: drawn(cd.roc(y, s).plot_lattice),),
        "`compare_many`, 3 paired": (lambda: cd.compare_many(three(), paired=True),),
        "`mann_whitney`; SciPy, which is not exact": (
            lambda: cd.mann_whitney(s[y], s[~y]),
            lambda: stats.mannwhitneyu(s[y], s[~y]),
        ),
        "`explain`": (lambda: cd.explain(y, s),),
        "`multiclass_auc`; scikit-learn": (
            lambda: cd.multiclass_auc(grade, chances),
            lambda: metrics.roc_auc_score(grade, chances, multi_class="ovo"),
        ),
        "`grouped_auc`, 20 rows a group": (lambda: cd.grouped_auc(y, s, user).ci(),),
        "`cv_auc`; scikit-learn by fold": (lambda: cd.cv_auc(y, s, fold), by_fold),
        "average precision with `ci()`; scikit-learn's value": (
            lambda: cd.roc(y, s).estimate_average_precision().ci(),
            lambda: metrics.average_precision_score(y, s),
        ),
        "sensitivity at a specificity with `ci()`; `roc_curve`": (
            lambda: cd.roc(y, s).estimate_sensitivity(specificity=0.9).ci(),
            curve,
        ),
        "`multiclass_roc().ci()`; scikit-learn's value": (
            lambda: cd.multiclass_roc(grade, chances).ci(),
            lambda: metrics.roc_auc_score(grade, chances, multi_class="ovo"),
        ),
        "`adjusted_auc` in 5 strata; scikit-learn by stratum": (
            lambda: cd.adjusted_auc(y, s, strata=fold).ci(),
            by_fold,
        ),
        "`adjusted_auc` for a covariate; scikit-learn's AUC": (
            lambda: cd.adjusted_auc(y, s, covariates=w).ci(),
            sklearn,
        ),
        "`reader_study` of 5 readers; scikit-learn by reader": (
            lambda: cd.reader_study(y[case], s, reader=fold, case=case).means,
            by_fold,
        ),
        "`pool` of 5 centres; scikit-learn by centre": (
            lambda: cd.pool([cd.roc(y[k::5], s[k::5]) for k in range(5)], across="samples").ci(),
            by_fold,
        ),
        "`auc_breakdown`": (lambda: cd.auc_breakdown(y, s, fold),),
        "`Accumulator`; scikit-learn": (lambda: accumulated(y, s), sklearn),
        "`evaluate` by 5 groups; scikit-learn by group": (
            lambda: cd.evaluate(table, outcome="y", scores="s", by="fold"),
            by_fold,
        ),
        "`c_index`; lifelines": (lambda: cd.c_index(time, event, risk=risk), small and harrell),
        "`concordance().ci()`; lifelines' C": (
            lambda: cd.concordance(time, event, risk=risk).ci(),
            small and harrell,
        ),
        "`concordance().bootstrap()`, 20": (
            lambda: cd.concordance(time, event, risk=risk).bootstrap(n_resamples=20),
        ),
        "`dynamic_auc().ci()`, 3 times": (
            lambda: cd.dynamic_auc(time, event, risk=risk, times=times).ci(),
        ),
        "drop-in `roc_auc_score`": (lambda: our_sklearn.roc_auc_score(y, s), sklearn),
        "drop-in `roc_curve`": (lambda: our_sklearn.roc_curve(y, s), curve),
        "drop-in `average_precision_score`": (
            lambda: our_sklearn.average_precision_score(y, s),
            lambda: metrics.average_precision_score(y, s),
        ),
        "drop-in `concordance_index`": (
            lambda: our_lifelines.concordance_index(time, risk, event),
            small and harrell,
        ),
        "drop-in `concordance_index_censored`": (
            lambda: our_sksurv.concordance_index_censored(event, time, risk),
            small and (lambda: sksurv.metrics.concordance_index_censored(event, time, risk)),
        ),
    }


def held_in(rows):
    y, s = binary_data(rows, 0.3, seed=9)
    words = np.where(y, "ill", "well")
    pairs = {
        "lists": (y.tolist(), s.tolist()),
        "NumPy, -1 and 1": (2 * y - 1, s),
        "NumPy, integer scores": (y, (s * 1e6).astype(np.int32)),
        "NumPy, text labels": (words, s),
        "pandas": (pd.Series(y * 1), pd.Series(s)),
        "pandas, nullable": (pd.Series(y, dtype="boolean"), pd.Series(s, dtype="Float64")),
        "pandas, text labels": (pd.Series(words), pd.Series(s)),
        "pandas, categorical labels": (pd.Series(words, dtype="category"), pd.Series(s)),
        "Polars": (pl.Series(y), pl.Series(s)),
        "Polars, text labels": (pl.Series(words), pl.Series(s)),
        "Arrow": (pa.array(y), pa.array(s)),
        "PyTorch": (torch.tensor(y), torch.tensor(s, dtype=torch.float32)),
    }

    def calls(name, labels, scores):
        positive = "ill" if "labels" in name else None
        return lambda: cd.auc(labels, scores, pos_label=positive), lambda: metrics.roc_auc_score(
            labels, scores
        )

    return {f"`auc` on {name}": calls(name, *pair) for name, pair in pairs.items()}


def print_table(cases):
    columns = [{name: cell(rows, *calls) for name, calls in cases(rows).items()} for rows in SIZES]
    for name in columns[0]:
        row(name, *(column[name] for column in columns))


def commands():
    jobs = {
        "auc": "auc --outcome y --score s",
        "auc, two scores and --report": "auc --outcome y --score s --score time --report {}/a.html",
        "auc --by, 100 rows a group": "auc --outcome y --score s --by user --format csv",
        "auc --within, 100 rows a group": "auc --outcome y --score s --within user",
        "cindex": "cindex --time time --event y --risk s",
        "explain": "explain --outcome y --score s",
    }
    with tempfile.TemporaryDirectory() as folder:
        for rows in SIZES:
            time, y, s = survival_data(rows, seed=9)
            table = pl.DataFrame({"time": time, "y": y, "s": s, "user": np.arange(rows) // 100})
            table.write_parquet(Path(folder, f"{rows}.parquet"))
        for name, job in jobs.items():
            command = sys.executable, "-m", "concordant", *job.format(folder).split()
            paths = [Path(folder, f"{rows}.parquet") for rows in SIZES]
            row(
                f"`concordant {name}`",
                *(seconds(min(run_process(*command, path)[0] for _ in range(2))) for path in paths),
            )


if __name__ == "__main__":
    header("Work; peer", "100 rows", "1e4 rows", "1e7 rows")
    parts = {
        "functions": lambda: print_table(work),
        "containers": lambda: print_table(held_in),
        "commands": commands,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
