"""What a release pickled opens whole in every later one.

A new format gets a new file beside the old ones: python tests/test_stored.py
"""

import copy
import pickle
import pickletools
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import concordant as cd
from concordant import storage

FOLDER = Path(__file__).parent / "stored"
ROW = np.arange(24)
Y, SCORE, OTHER, TIME = ROW % 3 == 0, ROW * 7 % 11, ROW * 5 % 13 / 2, 1 + ROW * 5 % 9
TABLE = {"y": Y, "score": SCORE, "other": OTHER, "time": TIME, "site": ROW % 2}
COLUMNS = np.column_stack([SCORE, OTHER, TIME])


def results():
    a, b = cd.roc(Y, SCORE), cd.roc(pd.Series(Y), pd.Series(OTHER))
    dynamic = cd.dynamic_auc(TIME, ~Y, risk=SCORE, times=[3, 6])
    seen, masks = cd.Accumulator(), cd.Accumulator(classes=3)
    seen.update(Y, SCORE, 1 + OTHER)
    masks.update(ROW.reshape(4, 2, 3) % 3, np.moveaxis(COLUMNS.reshape(4, 2, 3, 3), 3, 1))
    scores = {"outcome": "y", "scores": ["score", "other"]}
    return {
        "roc": a,
        "indexed": b,
        "clustered": cd.roc(Y, SCORE, sample_weight=1 + OTHER, cluster=ROW // 2, direction="lower"),
        "concordance": cd.concordance(TIME, ~Y, risk=SCORE, entry=TIME - 3, strata=ROW % 2),
        "uno": cd.concordance(TIME, ROW % 3, risk=SCORE, cause=1, weighting="uno", tau=6),
        "curves": cd.concordance(TIME, ~Y, risk=COLUMNS, times=[1, 3, 6]),
        "dynamic": dynamic,
        "dynamic mean": dynamic.estimate_mean(),
        "accumulator": seen,
        "accumulated": seen.result(),
        "masks": masks,
        "accumulated classes": masks.result(),
        "paired": cd.compare(a, b, paired=True),
        "unpaired": cd.compare(a, b, paired=False),
        "over time": cd.compare(dynamic, dynamic, paired=True),
        "many": cd.compare_many([a, b], paired=True),
        "many over time": cd.compare_many([dynamic, dynamic], paired=True),
        "test": a.test(),
        "mann_whitney": a.mann_whitney(),
        "pairs": a.pairs,
        "size": cd.auc_sample_size(0.8),
        "point": a.best_threshold(),
        "target": a.at(specificity=0.8),
        "partial": a.estimate_partial_auc(specificity=(0.6, 1)),
        "rate": a.estimate_sensitivity(threshold=4),
        "bootstrap": a.bootstrap(n_resamples=20, rng=0),
        "threshold": a.bootstrap_threshold(n_resamples=20, rng=0),
        "grouped": cd.grouped_auc(Y, SCORE, ROW % 2),
        "folds": cd.cv_auc(Y, SCORE, ROW % 2),
        "classes": cd.multiclass_roc(ROW % 3, COLUMNS),
        "screen": cd.screen(ROW % 3, COLUMNS),
        "readers": cd.reader_study(Y, SCORE, reader=ROW // 6, case=ROW % 6, standalone=3),
        "adjusted": cd.adjusted_auc(Y, SCORE, covariates=OTHER),
        "pooled": cd.pool([a, b], across="samples"),
        "breakdown": cd.auc_breakdown(Y, SCORE, ROW % 2),
        "explanation": cd.explain(Y, SCORE),
        "report": cd.evaluate(TABLE, **scores, by="site"),
        "full report": cd.evaluate(TABLE, **scores, best="youden", partial_specificity=(0.5, 1)),
        "many groups": cd.evaluate(
            {key: np.tile(TABLE[key], 15) for key in TABLE} | {"site": np.arange(360) // 6},
            **scores,
            by="site",
        ),
        "within": cd.evaluate(TABLE, **scores, within="site"),
    }


def printed(result):
    return repr(result.result() if isinstance(result, cd.Accumulator) else result)


def stored(name):
    return pickle.loads((FOLDER / f"format-{name}.pickle").read_bytes())


def figures(text):
    return re.findall(r"-?\d+\.\d{3}\b", text)


def holds(new, old):
    """Whether the new values hold all the old ones."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (approx(old, rel=1e-12) if isinstance(old, float) else old)


def test_the_last_format_prints_as_it_was_stored():
    for name, (result, text) in stored(storage.FORMAT).items():
        assert printed(result) == text, name


def test_format_1_keeps_the_numbers_that_it_printed():
    """Where there are rows, intervals that missed their level are worked out anew."""
    for name, (result, text) in stored(1).items():
        kept = figures(text)
        if name in ("clustered", "point"):
            kept = re.findall(r"(-?\d+\.\d{3}) \(", text)
        elif name == "report":  # whose errors are printed with other digits
            kept = re.findall(r"\S+ to \S+", text)
        assert [figure for figure in kept if figure not in printed(result)] == [], name
        assert printed(pickle.loads(pickle.dumps(result))) == printed(result), name


def test_every_other_kind_of_format_1_keeps_its_values():
    for name, (result, values) in stored("1-more").items():
        if name in ("dynamic", "dynamic point"):
            values = {key: values[key] for key in values if not key.endswith(("low", "high"))}
        if name == "one group":
            values.pop("reason")
        assert values is None or holds(result.to_dict(), values), name
        again = pickle.loads(pickle.dumps(result))
        if isinstance(result, cd.Report):
            assert "concordant 0.1.0" in again.to_html()
        assert name == "empty accumulator" or repr(again) == repr(result)


@pytest.mark.parametrize("number", range(1, storage.FORMAT + 1))
def test_stored_results_go_on_working(number):
    old, new = {name: result for name, (result, _) in stored(number).items()}, results()
    for name in "roc", "clustered", "concordance", "uno":
        assert old[name].influence == approx(new[name].influence)
        assert old[name].pairs == new[name].pairs
        assert cd.compare(old[name], new[name], paired=True).pvalue == 1
        assert old[name].bootstrap(n_resamples=9, rng=1).se > 0
    assert old["roc"].at(threshold=4).to_dict() == new["roc"].at(threshold=4).to_dict()
    assert old["dynamic"].roc(3).tpr == approx(new["dynamic"].roc(3).tpr)
    assert old["dynamic"].estimate_mean().se == approx(new["dynamic mean"].se)
    assert old["report"].plot() is not None
    with pytest.raises(cd.InputError, match="count twice"):
        old["accumulator"].merge(stored(number)["accumulator"][0])
    old["accumulator"].update(Y, OTHER)
    both = cd.auc([*Y, *Y], [*SCORE, *OTHER], sample_weight=[*(1 + OTHER), *ROW * 0 + 1])
    assert old["accumulator"].result().auc == approx(both)


def test_plain_pickle_opens_format_1_in_a_new_process():
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb'))['report'][0].results)"
    done = subprocess.run(
        [sys.executable, "-c", code, FOLDER / "format-1.pickle"], capture_output=True, text=True
    )
    assert done.stdout.strip() == str(stored(1)["report"][0].results), done.stderr


def named_in(content):
    return {arg for _, arg, _ in pickletools.genops(content) if isinstance(arg, str)}


def test_a_pickle_names_one_function_and_the_fields_of_its_format():
    names = named_in(pickle.dumps(made(), protocol=4))
    assert {name for name in names if re.match(r"(concordant|pandas)\.", name)} == {
        "concordant.storage"
    }
    then = named_in((FOLDER / f"format-{storage.FORMAT}.pickle").read_bytes())
    assert {name for name in names ^ then if name.isidentifier() and name[0] == "_"} <= {
        "_frombuffer",
        "_reconstruct",
    }
    kinds = {name for name in cd.__all__ if isinstance(getattr(cd, name), type)}
    assert kinds - names == {"InputError", "UndefinedError"}


def test_a_later_format_is_refused(monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(storage, "FORMAT", storage.FORMAT + 1)
        content = pickle.dumps(cd.roc(Y, SCORE))
    with pytest.raises(cd.InputError, match="later release"):
        pickle.loads(content)


def made():
    return {name: (copy.deepcopy(result), printed(result)) for name, result in results().items()}


if __name__ == "__main__":
    with (FOLDER / f"format-{storage.FORMAT}.pickle").open("xb") as file:
        pickle.dump(made(), file, protocol=4)
