"""The manual's recipes, taken from its pages, do what it says of them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import concordant as cd

DOCS = Path(__file__).parents[1] / "docs"


def recipe(page, words):
    blocks = re.findall(r"^```python\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.M | re.S)
    (block,) = (block for block in blocks if words in block)
    return block


def one_study(rng, survival, effect):
    """(apparent, corrected, on new rows) for a linear model of 10 predictors on 150 rows."""
    names = {}
    exec(recipe("optimism.md", "def corrected"), names)
    x = rng.normal(size=(5150, 10))
    life = rng.exponential(np.exp(-effect * x[:, 0]))
    lost = rng.exponential(2, life.size)
    time, event = np.minimum(life, lost), life <= lost
    target = -np.log(time) if survival else 1.0 * (life < 0.5)

    def fit(rows):
        return x @ np.linalg.lstsq(x[rows], target[rows] - target[rows].mean())[0]

    def measure(rows, scores):
        if survival:
            return cd.c_index(time[rows], event[rows], risk=scores[rows])
        return cd.auc(target[rows], scores[rows])

    on_new_rows = measure(np.arange(150, 5150), fit(np.arange(150)))
    return *names["corrected"](fit, measure, 150, resamples=40), on_new_rows


@pytest.mark.parametrize("survival", [False, True], ids=["AUC", "C-index"])
@pytest.mark.parametrize("effect", [0, 0.7], ids=["noise", "signal"])
def test_the_correction_removes_most_of_the_optimism(rng, survival, effect):
    apparent, corrected, true = np.mean([one_study(rng, survival, effect) for _ in range(30)], 0)
    assert (true == approx(0.5, abs=0.01)) == (effect == 0)
    assert apparent - true > 0.02
    assert abs(corrected - true) < (apparent - true) / 2.5


WORKER = """
import json, sys
import numpy as np
import concordant as cd

rank, folder = int(sys.argv[1]), sys.argv[2]
dist.init_process_group("gloo", f"file://{folder}/meeting", rank=rank, world_size=2)
y, score = np.load(f"{folder}/rows.npy")[:, rank::2]
seen = cd.Accumulator()
seen.update(y, score)
print(json.dumps(gathered(seen).to_dict()))
dist.destroy_process_group()
"""


@pytest.mark.heavy
def test_each_worker_gathers_the_auc_of_all_rows(rng, tmp_path):
    y = rng.random(1001) < 0.3
    score = (y + rng.normal(size=y.size) + np.arange(y.size) % 2).round(1)
    np.save(tmp_path / "rows.npy", [y, score])
    program = recipe("machine-learning.md", "def gathered") + WORKER
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    workers = [
        subprocess.Popen(
            [sys.executable, "-c", program, rank, tmp_path], stdout=subprocess.PIPE, env=loopback
        )
        for rank in "01"
    ]
    try:
        printed = [worker.communicate(timeout=300)[0] for worker in workers]
    finally:
        for worker in workers:
            worker.kill()
    whole = cd.roc(y, score)
    for result in (json.loads(text.splitlines()[-1]) for text in printed):
        assert (result["estimate"], result["n"]) == (whole.auc, y.size)
        assert result["se"] == approx(whole.se)
