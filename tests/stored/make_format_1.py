"""Writes format-1-more.pickle. It needs concordant 0.1.0, the last release with that format."""

import copy
import pickle
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
from concordant.tables import memory

import concordant as cd

row = np.arange(240)
y, time, index = row % 3 == 0, 1 + row * 5 % 9, pd.Index(row + 7)
a, b = row * 7 % 11 + 3 * y, row * 5 % 13 / 2 + y
table = {"y": y, "a": a, "b": b, "time": time, "site": row % 2, "user": row // 4, "w": 1 + b}
options = {"outcome": "y", "scores": ["a", "b"]}
first, second = cd.roc(y, a), cd.roc(y, b)
dynamic = cd.dynamic_auc(time, ~y, risk=a, times=[3, 6], cluster=row // 2, censoring=(time, y))
cut_offs = {"best": "youden", "sensitivity": 0.9, "prevalence": 0.1, "n_resamples": 9, "rng": 0}
results = {
    "indexed": cd.roc(pd.Series(y, index), pd.Series(a, index), counts=1 + row % 2),
    "decimals": cd.roc(y, [Decimal(int(each)) / 10 for each in a]),
    "empty accumulator": cd.Accumulator(pos_label="ill"),
    "dynamic": dynamic,
    "dynamic point": dynamic.roc(3).best_threshold(),
    "pairs": first.pairs,
    "size": cd.auc_sample_size(0.8),
    "one group": cd.grouped_auc(y, a, row * 0),
    "unpaired wald": cd.compare(first, second, paired=False, method="wald"),
    "margin": cd.compare(first, second, paired=False, margin=-0.1, alternative="greater"),
    "resampled": cd.compare(first, second, paired=True, method="bootstrap", n_resamples=9, rng=0),
    "many unpaired": cd.compare_many({"a": first, "b": second, "c": first}, paired=False),
    "cut-offs": cd.evaluate(table, **options, **cut_offs, partial_specificity=(0.8, 1), null=0.6),
    "clusters": cd.evaluate(table, **options, cluster="user", sample_weight="w", lower="b"),
    "many groups": cd.evaluate(table, **options, by=["user", "site"]),
    "survival": cd.evaluate(
        table, outcome="time", event="y", scores=["a", "b"], times=[3, 6], by="site"
    ),
}
memory.Budget.holds = lambda *_: False
pd.DataFrame(table).to_csv("rows.csv")
results["engine"] = cd.evaluate("rows.csv", **options)
results["engine"].sources = [Path("rows.csv")]
Path("rows.csv").unlink()
made = {
    name: (copy.deepcopy(result), result.to_dict() if hasattr(result, "to_dict") else None)
    for name, result in results.items()
}
Path(__file__).with_name("format-1-more.pickle").write_bytes(pickle.dumps(made, protocol=4))
