"""What a user's type checker sees."""

from mypy import api

PROGRAM = """
from collections.abc import Sequence
from typing import assert_type

import numpy as np
import polars as pl
from numpy.typing import NDArray

import concordant as cd
from concordant.dropin.sklearn import roc_auc_score

y, score = [0, 1], [0.1, 0.2]
assert_type(cd.auc(y, score), float)
assert_type(cd.auc(y, np.zeros(2)), float)
assert_type(cd.auc(y, pl.Series(score)), float)
columns: np.ndarray[tuple[int, int], np.dtype[np.float64]] = np.zeros((2, 3))
assert_type(cd.auc(y, columns), NDArray[np.float64])
assert_type(cd.auc(y, [score, score]), NDArray[np.float64])
assert_type(cd.auc(y, pl.DataFrame()), NDArray[np.float64])
assert_type(roc_auc_score(y, score), float)
assert_type(cd.c_index(y, predicted=score), float)
assert_type(cd.multiclass_auc(y, score, method="ovr", average=None), NDArray[np.float64])

curve, dynamic = cd.roc(y, score), cd.dynamic_auc(y, y, risk=score, times=[1])
assert_type(curve.se, float)
assert_type(curve.ci(), tuple[float, float])
assert_type(curve.best_threshold(), cd.OperatingPoint)
assert_type(curve.bootstrap(lambda again: again.ks), cd.Bootstrap)
assert_type(cd.concordance(y, predicted=score).pairs, cd.PairCounts)
assert_type(cd.compare(curve, curve, paired=True), cd.Comparison)
assert_type(cd.compare(dynamic, dynamic, paired=True), cd.TimeComparison)
assert_type(curve.estimate_sensitivity(specificity=0.9), cd.Estimate)
assert_type(cd.compare(dynamic.estimate_mean(), curve, paired=False), cd.Comparison)
assert_type(cd.compare_many([curve, curve], paired=True), cd.ManyComparison)
assert_type(cd.pool([curve, curve], across="samples"), cd.PooledEstimate)
assert_type(cd.pool({"a": curve}, across="imputations"), cd.Estimate)
assert_type(cd.adjusted_auc(y, score, covariates=columns), cd.Estimate)
assert_type(cd.reader_study(y, score, reader=y, case=y).compare(), cd.Comparison)
assert_type(cd.multiclass_roc(y, columns), cd.MulticlassRoc)
assert_type(cd.screen(y, columns), cd.Screen)
assert_type(cd.Accumulator().result(), cd.Roc)
assert_type(cd.Accumulator(classes=3).result(), cd.MulticlassRoc)
assert_type(cd.evaluate("rows.csv", outcome="y", scores="s"), cd.Report)


def in_any_container(values: Sequence[float], frame: pl.DataFrame, array: NDArray[np.int8]) -> None:
    for_each = values, frame, frame["a"], array, range(2), (1, 2), array.view(np.ma.MaskedArray)
    cd.c_index(for_each[0], True, risk=for_each[1], times=for_each[2], strata=for_each[3])
    cd.dynamic_auc(for_each[4], for_each[5], predicted=for_each[6], times=5)


def loosely_typed(score: NDArray[np.float64]) -> float:
    return cd.auc(y, score)


cd.auc(y, score, direction="up")  # type: ignore[call-overload]
cd.auc(y, 0.5)  # type: ignore[call-overload]
cd.roc(y, None)  # type: ignore[arg-type]
cd.roc("outcome", score)  # type: ignore[arg-type]
cd.roc(y, np.float64(0.5))  # type: ignore[arg-type]
cd.roc(y, {0.1, 0.2})  # type: ignore[arg-type]
cd.roc(y, score, sample_weight=2)  # type: ignore[arg-type]
cd.pool([curve, curve], across="centres")  # type: ignore[call-overload]
curve.best_threshold().ci("recall")  # type: ignore[arg-type]
cd.no_such_function  # type: ignore[attr-defined]
"""


def test_return_types_are_precise_and_a_column_must_be_a_container():
    output, _, status = api.run(
        ["--strict", "--config-file=", "--follow-imports=silent", "-c", PROGRAM]
    )
    assert status == 0, output
