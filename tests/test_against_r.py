"""Stored answers from R on simulated data. r/generate.R writes both."""

import json
from pathlib import Path

import oracles
import pandas as pd
import pytest

import concordant as cd

FOLDER = Path(__file__).parent / "r"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())["answers"]
d = pd.read_csv(FOLDER / "simulated.csv")


def curve(score="a", rows=d):
    return cd.roc(rows.y, rows[score])


def fields(result, *names):
    return [getattr(result, name) for name in names]


def index(**options):
    result = cd.concordance(d.time, d.event, risk=d.a, **options)
    return [result.estimate, result.se, *oracles.five(result.pairs)]


def over_time(event, **options):
    a, b = (
        cd.dynamic_auc(d.time, event, risk=risk, times=[4, 10, 20], **options)
        for risk in (d.a, d.b)
    )
    gap = cd.compare(a, b, paired=True)
    return [*a.estimate, *a.se, *gap.difference, *gap.se]


def unpaired():
    return cd.compare(
        curve("a", d[d.site == 1]), curve("a", d[d.site > 1]), paired=False, method="wald"
    )


def pooled(score):
    centres = [curve(rows=rows) for _, rows in d.assign(a=score).groupby("fold")]
    result = cd.pool(centres, across="samples")
    return [result.estimate, result.se, result.ci(method="wald")[0], result.tau2, result.i2]


OURS = {
    "pooled_alike": lambda: pooled(d.a),
    "pooled_apart": lambda: pooled(d.a - d.y * (d.fold % 2) * 1.5),
    "auc": lambda: [curve().auc, curve().se, *curve().ci(method="wald")],
    "paired": lambda: fields(
        cd.compare(curve(), curve("b"), paired=True, method="wald"), "statistic", "pvalue"
    ),
    "unpaired": lambda: fields(unpaired(), "statistic", "pvalue"),
    "partial": lambda: [
        curve().partial_auc(specificity=(0.7, 0.95)),
        curve().partial_auc(sensitivity=(0.8, 1), standardize=True),
    ],
    "youden": lambda: fields(curve("untied").best_threshold(), "sensitivity", "specificity"),
    "power": lambda: cd.auc_power(0.7, 30, 45),
    "mann_whitney": lambda: fields(
        curve("b").mann_whitney(method="asymptotic"), "statistic", "pvalue"
    ),
    "cv": lambda: fields(cd.cv_auc(d.y, d.untied, d.fold), "estimate", "se"),
    "cv_clusters": lambda: fields(cd.cv_auc(d.y, d.untied, d.fold, cluster=d.id), "estimate", "se"),
    "harrell": index,
    "uno": lambda: index(weighting="uno", tau=20),
    "peto": lambda: index(weighting="peto", strata=d.site, sample_weight=d.w),
    "equal": lambda: index(weighting="equal"),
    "entry": lambda: index(entry=d.entry, cluster=d.id),
    "dynamic": lambda: over_time(d.event),
    "competing": lambda: over_time(d.status, cause=1),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_we_match_r_to_rounding(name):
    assert OURS[name]() == pytest.approx(ANSWERS[name], rel=1e-9, abs=0)
