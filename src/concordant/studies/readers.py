"""`reader_study`: several readers rate the same cases, perhaps under several modalities."""

from typing import Any, Literal

import numpy as np

from concordant.binary.roc_analysis import roc
from concordant.binary.sample import binary_sample, check_classes
from concordant.inference.joint import Joint
from concordant.inputs.columns import Data, as_column
from concordant.inputs.errors import UndefinedError
from concordant.inputs.options import (
    Direction,
    check_choice,
)
from concordant.inputs.rows import optional_column
from concordant.studies.reader_results import FEW_READERS, RANDOM, Random, ReaderStudy
from concordant.studies.readings import arranged


def reader_study(
    y_true: Data,
    rating: Data,
    *,
    reader: Data,
    case: Data,
    modality: Data | None = None,
    standalone: Any = None,
    random: Random = "both",
    method: Literal["auto", "wald"] = "auto",
    pos_label: Any = None,
    direction: Direction = "higher",
) -> ReaderStudy:
    """Analyse a study in which every reader rates every case under every modality.

    Parameters
    ----------
    y_true, rating : array-like of shape (n,)
        For each reading, the case's truth and the rating. Tied ratings count half.
    reader, case : array-like of shape (n,)
        Who read what. A missing or repeated reading is refused.
    modality : array-like of shape (n,), optional
        The way of reading, such as with and without an aid.
    standalone : optional
        The name in `reader` of an algorithm that is set against the others.
    random : {"both", "readers", "cases"}
        Whether the results should carry over to new readers, to new cases, or to both.
    method : {"auto", "wald"}
        With two or three readers, the published tests reject too often, and "auto" widens them.
        "wald" never does.
    pos_label, direction
        As in `auc`.

    Returns
    -------
    ReaderStudy

    References
    ----------
    Obuchowski and Rockette (1995), Communications in Statistics - Simulation and Computation 24,
    285-308. Hillis (2007), Statistics in Medicine 26, 596-619.

    Examples
    --------
    >>> truth, ratings = [0, 0, 1, 1] * 2, [1, 2, 3, 4, 1, 3, 2, 4]
    >>> study = reader_study(truth, ratings, reader=[*"AAAABBBB"], case=[1, 2, 3, 4] * 2)
    >>> study.auc[None, "B"], study.means[None].estimate
    (0.75, 0.875)
    """
    check_choice("random", random, tuple(RANDOM))
    check_choice("method", method, ("auto", "wald"))
    columns = as_column("reader", reader), as_column("case", case)
    modalities = optional_column("modality", modality)
    sample = binary_sample(
        as_column("y_true", y_true),
        as_column("rating", rating),
        pos_label=pos_label,
        direction=direction,
        nan_policy=None,
        others=(*columns, modalities),
    )
    check_classes(sample.is_case, sample.rows)
    grid = arranged(sample, *columns, modalities, standalone)
    if len(grid.readers) < 2 and random != "cases":
        raise UndefinedError('One reader says nothing of others. Use `random="cases"`.')
    curves = [roc(grid.is_case, keys) for keys in grid.keys.reshape(-1, grid.is_case.size)]
    alone = [
        roc(grid.is_case, keys) for keys in (() if grid.standalone is None else grid.standalone)
    ]
    joint = Joint(curves + alone)
    return ReaderStudy(
        grid.modalities,
        grid.readers,
        standalone,
        random,
        method == "auto" and random == "both" and len(grid.readers) <= FEW_READERS,
        (curves[0].cases, curves[0].controls),
        np.array([curve.estimate for curve in joint.estimates]),
        joint.covariance,
        tuple(curve._summarised() for curve in alone),
    )
