"""What a release pickled opens whole in every later one.

A new format gets a new file beside the old ones: python tests/test_stored.py
"""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import concordant as cd
from concordant import storage as stored

FOLDER = Path(__file__).parent / "stored"
ROW = np.arange(24)
Y, SCORE, OTHER, TIME = ROW % 3 == 0, ROW * 7 % 11, ROW * 5 % 13 / 2, 1 + ROW * 5 % 9
TABLE = {"y": Y, "score": SCORE, "other": OTHER, "time": TIME, "site": ROW % 2}


def results():
    a, b = cd.roc(Y, SCORE), cd.roc(Y, OTHER)
    dynamic = cd.dynamic_auc(TIME, ~Y, risk=SCORE, times=[3, 6])
    seen = cd.Accumulator()
    seen.update(Y, SCORE, 1 + OTHER)
    return {
        "roc": a,
        "clustered": cd.roc(Y, SCORE, sample_weight=1 + OTHER, cluster=ROW // 2, direction="lower"),
        "concordance": cd.concordance(TIME, ~Y, risk=SCORE, entry=TIME - 3, strata=ROW % 2),
        "uno": cd.concordance(TIME, ROW % 3, risk=SCORE, cause=1, weighting="uno", tau=6),
        "dynamic": dynamic,
        "accumulator": seen,
        "accumulated": seen.result(),
        "paired": cd.compare(a, b, paired=True),
        "unpaired": cd.compare(a, b, paired=False),
        "over time": cd.compare(dynamic, dynamic, paired=True),
        "many": cd.compare_many([a, b], paired=True),
        "test": a.test(),
        "mann_whitney": a.mann_whitney(),
        "point": a.best_threshold(),
        "bootstrap": a.bootstrap(n_resamples=20, rng=0),
        "threshold": a.bootstrap_threshold(n_resamples=20, rng=0),
        "grouped": cd.grouped_auc(Y, SCORE, ROW % 2),
        "folds": cd.cv_auc(Y, SCORE, ROW % 2),
        "breakdown": cd.auc_breakdown(Y, SCORE, ROW % 2),
        "explanation": cd.explain(Y, SCORE),
        "report": cd.evaluate(TABLE, outcome="y", scores=["score", "other"], by="site"),
    }


def printed(result):
    return repr(result.result() if isinstance(result, cd.Accumulator) else result)


@pytest.mark.parametrize("number", range(1, stored.FORMAT + 1))
def test_stored_results_open_whole(number):
    old, new = pickle.loads((FOLDER / f"format-{number}.pickle").read_bytes()), results()
    for name, (result, text) in old.items():
        assert printed(result) == text, name
    old = {name: result for name, (result, _) in old.items()}
    for name in "roc", "clustered", "concordance", "uno":
        assert old[name].influence == approx(new[name].influence)
        assert old[name].pairs == new[name].pairs
        assert cd.compare(old[name], new[name], paired=True).pvalue == 1
        assert old[name].bootstrap(n_resamples=9, rng=1).se > 0
    assert old["dynamic"].roc(3).tpr == approx(new["dynamic"].roc(3).tpr)
    assert old["report"].to_html() == new["report"].to_html()
    old["accumulator"].update(Y, OTHER)
    both = cd.auc([*Y, *Y], [*SCORE, *OTHER], sample_weight=[*(1 + OTHER), *ROW * 0 + 1])
    assert old["accumulator"].result().auc == approx(both)


def test_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(stored, "FORMAT", stored.FORMAT + 1)
        content = pickle.dumps(cd.roc(Y, SCORE))
    with pytest.raises(cd.InputError, match="later release"):
        pickle.loads(content)


if __name__ == "__main__":
    made = {name: (copy.deepcopy(result), printed(result)) for name, result in results().items()}
    with (FOLDER / f"format-{stored.FORMAT}.pickle").open("xb") as file:
        pickle.dump(made, file, protocol=4)
