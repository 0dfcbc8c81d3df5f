"""Write simulated_markers.csv and simulated_readers.csv. Nobody in them exists; see README.md."""

import csv
from pathlib import Path

import numpy as np

CENTRES = {"Ash": 220, "Beech": 180, "Cedar": 150, "Elm": 120, "Fir": 90, "Oak": 40}
CASES, READERS = 120, "ABCDEF"


def markers():
    rng = np.random.default_rng(2027)
    centre = np.repeat(list(CENTRES), list(CENTRES.values()))
    age = rng.normal(60, 12, centre.size).round().astype(int)
    ill = 0.07 * (age - 60) + rng.logistic(size=centre.size) > 1
    effect = np.repeat(rng.normal(1.4, 0.3, len(CENTRES)), list(CENTRES.values()))
    shared, new, old, culture = rng.normal(size=(4, centre.size))
    new = 20 * np.exp(0.4 * (effect * ill + 0.6 * shared + 0.8 * new))
    old = 50 + 10 * (0.7 * ill + 0.06 * (age - 60) + 0.6 * shared + 0.8 * old)
    culture = (1.1 * ill + 0.6 * shared + 0.8 * culture).round(2)
    skipped = rng.random(centre.size) < np.where(age < 60, 0.35, 0.1)
    return {
        "centre": centre,
        "age": age,
        "ill": ill.astype(int),
        "new": new.round(1),
        "old": old.round(1),
        "culture": np.where(skipped, "", culture.astype(str)),
    }


def readings():
    rng = np.random.default_rng(2027)
    ill, look = np.arange(CASES) % 5 < 2, rng.normal(0, 0.7, CASES)
    rows = []
    for reader in READERS:
        skill, view = rng.normal(1.3, 0.25), rng.normal(0, 0.5, CASES)
        for modality, gain in (("unaided", 0), ("aided", rng.normal(0.45, 0.12))):
            seen = (skill + gain) * ill + look + view + rng.normal(0, 0.5, CASES)
            rows.append((reader, modality, np.digitize(seen, [-0.5, 0.3, 1, 1.8]) + 1))
    logit = 1.25 * ill + look + rng.normal(0, 0.7, CASES) - 1
    rows.append(("algorithm", "unaided", (1 / (1 + np.exp(-logit))).round(3)))
    names, modalities, ratings = zip(*rows, strict=True)
    return {
        "reader": np.repeat(names, CASES),
        "modality": np.repeat(modalities, CASES),
        "case": np.tile(np.arange(1, CASES + 1), len(rows)),
        "ill": np.tile(ill.astype(int), len(rows)),
        "rating": [f"{rating:g}" for rating in np.concatenate(ratings)],
    }


if __name__ == "__main__":
    for name, columns in (("markers", markers()), ("readers", readings())):
        with Path(__file__).with_name(f"simulated_{name}.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(
                [columns, *zip(*columns.values(), strict=True)]
            )
