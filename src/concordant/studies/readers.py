"""`reader_study`: several readers rate the same cases, perhaps under several modalities."""

import math
from contextlib import suppress
from itertools import combinations
from typing import Any, Literal, TypeAlias

import numpy as np

from concordant.binary.roc_analysis import roc
from concordant.binary.sample import binary_sample, check_classes
from concordant.inference.comparison import Comparison
from concordant.inference.display import Printed
from concordant.inference.estimate import Estimate, Measure
from concordant.inference.evidence import Summarised
from concordant.inference.intervals import ROUNDING, finite_or_none, score_q
from concordant.inference.joint import Joint
from concordant.inference.omnibus import f_test
from concordant.inference.precision import Precision
from concordant.inference.several import ManyComparison, contrasts_from
from concordant.inputs.columns import Array, Data, as_column
from concordant.inputs.errors import InputError, UndefinedError, listed, quoted
from concordant.inputs.options import (
    Alternative,
    Direction,
    check_alternative,
    check_choice,
    number_between,
)
from concordant.inputs.rows import optional_column
from concordant.storage import Stored, lazy
from concordant.studies.readings import arranged

Random: TypeAlias = Literal["both", "readers", "cases"]

METHOD = "Obuchowski-Rockette-Hillis"
_READERS_MEAN = Measure("Readers' mean AUC")
_RANDOM = {"both": "readers and cases", "readers": "readers", "cases": "cases"}


class ReaderTable(dict[tuple[Any, Any], float]):
    """AUCs by (modality, reader). As an array it has a row for each modality."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(list(self.values()), dtype).reshape(len({key[0] for key in self}), -1)


class ReaderStudy(Stored, Printed):
    """The analysis of a reader study. Made by `reader_study`.

    Attributes
    ----------
    modalities, readers : list
        Their sorted labels. Without `modality` there is one modality, None.
    standalone
        The standalone reader's name, if there is one. It is not among `readers`.
    random : str
        What the results are meant to carry over to.
    cases, controls : int
        How many cases have the condition, and how many do not.
    """

    def __init__(
        self,
        modalities: list[Any],
        readers: list[Any],
        standalone: Any,
        random: Random,
        sizes: tuple[int, int],
        areas: Array,
        covariance: Array,
        alone: tuple[Estimate, ...],
    ) -> None:
        self.modalities, self.readers, self.standalone = modalities, readers, standalone
        self.random, (self.cases, self.controls) = random, sizes
        # By modality and then by reader, with the standalone reader's at the end.
        self._areas, self._covariance, self._alone = areas, covariance, alone

    @property
    def auc(self) -> dict[tuple[Any, Any], float]:
        """Each AUC, by the labels ``[modality, reader]``. A standalone reader comes last."""
        table = ReaderTable()
        for at, modality in enumerate(self.modalities):
            areas = (self._pick(at) @ self._areas).tolist()
            table |= {(modality, name): a for name, a in zip(self.readers, areas, strict=True)}
            if self._alone:
                table[modality, self.standalone] = self._alone[at % len(self._alone)].estimate
        return table

    @lazy
    def means(self) -> dict[Any, Estimate]:
        """The readers' mean AUC as an `Estimate`, by modality."""
        size, options = min(self.cases, self.controls), (f"random: {_RANDOM[self.random]}",)
        means = {}
        for at, modality in enumerate(self.modalities):
            mean, se, df = self._mean_of(self._pick(at))
            precision = Precision(se, score_q(mean, se, size), size, df, df)
            evidence, rows = Summarised(mean, precision, df), self.cases + self.controls
            means[modality] = Estimate(_READERS_MEAN, evidence, METHOD, rows, 0, options)
        return means

    def compare(
        self,
        a: Any = None,
        b: Any = None,
        margin: float = 0,
        alternative: Alternative = "two-sided",
    ) -> Comparison:
        """Test the readers' mean AUC under one modality against another, or against an algorithm.

        Parameters
        ----------
        a, b
            Two modalities. With a standalone reader, leave out `b` to subtract that reader's AUC,
            and `a` too if there is one modality.
        margin : float
            The difference under the null. That a is at most 0.05 worse than b is
            ``margin=-0.05, alternative="greater"``. That the standalone reader is at most 0.05
            worse than the readers is ``margin=0.05, alternative="less"``.
        alternative : {"two-sided", "greater", "less"}
            "greater" means that the difference exceeds `margin`.

        Returns
        -------
        Comparison
        """
        check_alternative(alternative)
        margin, first = number_between("margin", margin, -1, 1), self._position("a", a)
        if self._alone and (b is None or (b == self.standalone and b not in self.modalities)):
            picks = self._pick(first), self._pick(first, alone=True)
        elif len(self.modalities) < 2:
            raise InputError("A comparison needs a `modality` with two labels, or `standalone`.")
        elif (second := self._position("b", b)) == first:
            raise InputError("`a` and `b` must be different modalities.")
        else:
            picks = self._pick(first), self._pick(second)
        difference, se, df = self._mean_of(picks[0] - picks[1])
        own = [self._mean_of(pick)[1] ** 2 for pick in picks]
        shared = (sum(own) - se * se) / 2
        covariance = np.array([[own[0], shared], [shared, own[1]]])
        return Comparison(
            difference, se, covariance, True, METHOD, alternative, margin, finite_or_none(df)
        )

    def test(self) -> ManyComparison:
        """Test whether the modalities' mean AUCs are all equal, and contrast every two.

        Returns
        -------
        ManyComparison
            An F test, or a chi-square if only the cases are random.
        """
        count = len(self.modalities)
        if count < 2:
            raise InputError("A test of all modalities needs a `modality` with two labels or more.")
        pairs = list(combinations(range(count), 2))
        comparisons = [self.compare(*(self.modalities[at] for at in pair)) for pair in pairs]
        # Obuchowski and Rockette's mean squares are the means of those of all contrasts.
        picks = [self._pick(a) - self._pick(b) for a, b in pairs]
        means, *parts = np.array([self._moments(pick) for pick in picks]).T
        variance, df = self._variance(*(float(part.mean()) for part in parts))
        square = float(np.mean(means * means))
        ratio = square / variance if variance > ROUNDING**2 else 0.0
        mean_picks = np.array([self._pick(at).mean(axis=0) for at in range(count)])
        covariance = mean_picks @ self._covariance @ mean_picks.T
        omnibus = f_test(ratio, count - 1, df * (count - 1), METHOD)
        contrasts = contrasts_from(self.modalities, pairs, comparisons, "holm")
        return ManyComparison(*omnibus, contrasts, covariance, True, "holm")

    def to_dict(self, level: float = 0.95) -> dict[str, Any]:
        """Give plain values for JSON.

        Parameters
        ----------
        level : float
            The level of the intervals.

        Returns
        -------
        dict
            "readers", "means" and "comparisons" are lists of rows.
        """
        several = len(self.modalities) > 2
        return {
            "readers": [{"modality": m, "reader": r, "auc": a} for (m, r), a in self.auc.items()],
            "means": [{"modality": m} | mean.to_dict(level) for m, mean in self.means.items()],
            "comparisons": [
                {"a": a, "b": b} | compared.to_dict(level) | {"df": compared.df}
                for a, b, compared in self._comparisons()
            ],
            **({"test": self.test().to_dict()} if several else {}),
            "cases": self.cases,
            "controls": self.controls,
            "random": self.random,
        }

    def _comparisons(self, **options: Any) -> list[tuple[Any, Any, Comparison]]:
        """Every two modalities, and each with the standalone reader. Those that are defined."""
        asked = list(combinations(self.modalities, 2))
        asked += [(modality, None) for modality in self.modalities if self._alone]
        found = []
        for a, b in asked:
            with suppress(UndefinedError):
                found.append(
                    (a, self.standalone if b is None else b, self.compare(a, b, **options))
                )
        return found

    def _position(self, name: str, modality: Any) -> int:
        if not any(modality is each or np.array_equal(modality, each) for each in self.modalities):
            if modality is None and len(self.modalities) == 1:
                return 0
            raise InputError(
                "`{name}` must be one of the modalities {labels}, not {value}.",
                name=name,
                labels=listed(self.modalities),
                value=quoted(modality),
            )
        return self.modalities.index(modality)

    def _pick(self, modality: int, *, alone: bool = False) -> Array:
        """A row for each reader that picks its AUC, or the standalone one, from all of them."""
        readers = len(self.readers)
        columns = modality * readers + np.arange(readers)
        if alone:
            columns[:] = len(self.modalities) * readers + modality % len(self._alone)
        return np.asarray(1.0 * (columns[:, None] == np.arange(self._areas.size)))

    def _moments(self, pick: Array) -> tuple[float, float, float, float]:
        """Of one value for each reader: their mean, their scatter, and the cases' doing.

        That is the mean covariance of two readers, and the mean of all covariances.
        """
        values, covariance, readers = (
            pick @ self._areas,
            pick @ self._covariance @ pick.T,
            len(pick),
        )
        scatter = between = 0.0
        if readers > 1:
            scatter = float(values.var(ddof=1))
            between = float(covariance.sum() - covariance.trace()) / (readers * (readers - 1))
        return float(values.mean()), scatter, between, float(covariance.mean())

    def _variance(self, scatter: float, between: float, overall: float) -> tuple[float, float]:
        """That of the readers' mean, and its degrees of freedom."""
        readers = len(self.readers)
        if self.random == "cases":
            return max(overall, 0), math.inf
        total = scatter + readers * max(between, 0) * (self.random == "both")
        df = (readers - 1) * (total / scatter) ** 2 if scatter > ROUNDING**2 else math.inf
        return total / readers, df

    def _mean_of(self, pick: Array) -> tuple[float, float, float]:
        mean, *parts = self._moments(pick)
        variance, df = self._variance(*parts)
        return mean, math.sqrt(variance), df

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        def name(modality: Any) -> str:
            return "Readers" if modality is None else quoted(modality)

        facts = [(name(modality), mean._headline()) for modality, mean in self.means.items()]
        facts += [(quoted(self.standalone), alone._headline()) for alone in self._alone]
        facts += [(f"{name(a)} - {quoted(b)}", c._headline()) for a, b, c in self._comparisons()]
        facts.append(("Method", f"{METHOD}; random: {_RANDOM[self.random]}; p is not adjusted"))
        sizes = f"{self.cases:,} cases and {self.controls:,} controls"
        return f"Mean AUC of {len(self.readers):,} readers on {sizes}", facts


def reader_study(
    y_true: Data,
    rating: Data,
    *,
    reader: Data,
    case: Data,
    modality: Data | None = None,
    standalone: Any = None,
    random: Random = "both",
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
    check_choice("random", random, tuple(_RANDOM))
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
        (curves[0].cases, curves[0].controls),
        np.array([curve.estimate for curve in joint.estimates]),
        joint.covariance,
        tuple(curve._summarised() for curve in alone),
    )
