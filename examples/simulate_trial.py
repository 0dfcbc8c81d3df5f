"""Write simulated_trial.csv. No patient in it exists; see README.md in this folder."""

import csv
from pathlib import Path

import numpy as np

PATIENTS = 400


def simulate():
    rng = np.random.default_rng(2027)
    age = rng.normal(62, 10, PATIENTS).round()
    stage = rng.choice([1, 2, 3], PATIENTS, p=[0.35, 0.4, 0.25])
    marker = rng.normal(size=PATIENTS)
    treated = rng.random(PATIENTS) < 0.5
    clinical = 0.03 * (age - 62) + 0.55 * (stage - 2) - 0.35 * treated
    full = clinical + 0.6 * marker
    death = 48 * rng.weibull(1.3, PATIENTS) * np.exp(-full / 1.3)
    last_seen = np.minimum(rng.uniform(36, 72, PATIENTS), rng.exponential(150, PATIENTS))
    return {
        "patient": np.arange(1, PATIENTS + 1),
        "arm": np.where(treated, "treated", "control"),
        "stage": stage,
        "months": np.ceil(np.minimum(death, last_seen) * 10) / 10,
        "died": (death <= last_seen).astype(int),
        "clinical_risk": clinical.round(3),
        "marker_risk": full.round(3),
    }


if __name__ == "__main__":
    columns = simulate()
    with Path(__file__).with_name("simulated_trial.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [columns, *zip(*columns.values(), strict=True)]
        )
