"""`ReaderStudy`: Obuchowski and Rockette's analysis of the readers' AUCs and their covariance."""

import math
import os
from contextlib import suppress
from itertools import combinations
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from concordant.inference.comparison import Comparison
from concordant.inference.display import Printed
from concordant.inference.estimate import Estimate, Measure
from concordant.inference.evidence import Summarised
from concordant.inference.intervals import ROUNDING, finite_or_none, score_q
from concordant.inference.omnibus import f_test
from concordant.inference.precision import Precision
from concordant.inference.several import ManyComparison, adjusted_pvalues, contrasts_from
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError, UndefinedError, listed, quoted
from concordant.inputs.options import (
    Alternative,
    check_alternative,
    check_single,
    number_between,
)
from concordant.storage import Stored, lazy

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from concordant.report.readers import ReaderReport

Random: TypeAlias = Literal["both", "readers", "cases"]

METHOD = "Obuchowski-Rockette-Hillis"
FEW_READERS = 3
_READERS_MEAN = Measure("Readers' mean AUC")
RANDOM = {"both": "readers and cases", "readers": "readers", "cases": "cases"}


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
        widened: bool,
        sizes: tuple[int, int],
        areas: Array,
        covariance: Array,
        alone: tuple[Estimate, ...],
    ) -> None:
        self.modalities, self.readers, self.standalone = modalities, readers, standalone
        self.random, (self.cases, self.controls) = random, sizes
        self._widened = widened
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
        size, options = min(self.cases, self.controls), (f"random: {RANDOM[self.random]}",)
        means = {}
        for at, modality in enumerate(self.modalities):
            mean, se, df = self._mean_of(self._pick(at))
            precision = Precision(se, score_q(mean, self._cautious_se(at), size), size, df, df)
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
        check_single("b", b)
        margin, first = number_between("margin", margin, -1, 1), self._position("a", a)
        if self._alone and (b is None or (b == self.standalone and b not in self.modalities)):
            picks = self._pick(first), self._pick(first, alone=True)
        elif len(self.modalities) < 2:
            raise InputError("A comparison needs a `modality` with two labels, or `standalone`.")
        elif (second := self._position("b", b)) == first:
            raise InputError("`a` and `b` must be different modalities.")
        else:
            picks = self._pick(first), self._pick(second)
        difference, *parts = self._moments(picks[0] - picks[1])
        se, (tested, df) = math.sqrt(self._variance(*parts)[0]), self._in_tests(*parts)
        if max(abs(difference), math.sqrt(tested)) <= ROUNDING:  # as wide as `compare` would be
            tested = (0.1 / min(self.cases, self.controls)) ** 2
        own = [self._mean_of(pick)[1] ** 2 for pick in picks]
        shared = (sum(own) - se * se) / 2
        covariance = np.array([[own[0], shared], [shared, own[1]]])
        test = self._test_name(), alternative, margin, finite_or_none(df)
        return Comparison(difference, se, covariance, True, *test, _divisor=math.sqrt(tested))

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
        variance, df = self._in_tests(*(float(part.mean()) for part in parts))
        square = float(np.mean(means * means))
        ratio = square / variance if variance > ROUNDING**2 else 0.0
        mean_picks = np.array([self._pick(at).mean(axis=0) for at in range(count)])
        covariance = mean_picks @ self._covariance @ mean_picks.T
        omnibus = f_test(ratio, count - 1, df * (count - 1), self._test_name())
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
            "readers", "means", "standalone" and "comparisons" are lists of rows. With three
            modalities or more, "test" is that of all.
        """
        return self._rows(level)

    def _rows(self, level: float, **test: Any) -> dict[str, Any]:
        compared = self._comparisons(**test)
        adjusted = adjusted_pvalues([comparison.pvalue for *_, comparison in compared])
        under = self.modalities if len(self._alone) > 1 else [None] * len(self._alone)
        omnibus = self.test().to_dict() if len(self.modalities) > 2 else {}
        return {
            "readers": [{"modality": m, "reader": r, "auc": a} for (m, r), a in self.auc.items()],
            "means": [{"modality": m} | mean.to_dict(level) for m, mean in self.means.items()],
            "standalone": [
                {"modality": m} | alone.to_dict(level)
                for m, alone in zip(under, self._alone, strict=True)
            ],
            "comparisons": [
                {"a": a, "b": b, **each.to_dict(level), "df": each.df, "adjusted_pvalue": pvalue}
                for (a, b, each), pvalue in zip(compared, adjusted, strict=True)
            ],
            "test": {key: value for key, value in omnibus.items() if key != "contrasts"} or None,
            "cases": self.cases,
            "controls": self.controls,
            "random": self.random,
            "method": self._test_name(),
        }

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each reader's AUC by modality, beside the readers' mean with its 95% interval.

        Parameters
        ----------
        ax : Axes, optional
            By default a new figure's.

        Returns
        -------
        Axes
        """
        return self._presented().drawing().draw(ax)

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Give one self-contained page with the tables, the figure and a methods paragraph.

        Parameters
        ----------
        path : path, optional
            Also write it there.

        Returns
        -------
        str
        """
        return self._presented().page(path)

    def _presented(self, level: float = 0.95, **test: Any) -> "ReaderReport":
        """`test` has the `margin` and `alternative` of the comparisons."""
        from concordant.report.readers import ReaderReport

        return ReaderReport(self._rows(level, **test), self.standalone, level, **test)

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
        check_single(name, modality)
        if modality not in self.modalities:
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
        if scatter > ROUNDING**2:
            return total / readers, (readers - 1) * (total / scatter) ** 2
        # Readers who tie by chance would seem to prove that no reading is noisy.
        return max(total / readers, overall), math.inf

    def _mean_of(self, pick: Array) -> tuple[float, float, float]:
        mean, *parts = self._moments(pick)
        variance, df = self._variance(*parts)
        return mean, math.sqrt(variance), df

    def _cautious_se(self, modality: int) -> float:
        """For the mean's score interval."""
        _, scatter, between, overall = self._moments(self._pick(modality))
        variance = self._variance(self._raised(scatter), between, overall)[0]
        return math.sqrt(max(variance, overall * (self.random == "both")))

    def _in_tests(self, scatter: float, between: float, overall: float) -> tuple[float, float]:
        """The variance and degrees of freedom that a test uses."""
        if not self._widened:
            return self._variance(scatter, between, overall)
        scatter, size = self._raised(scatter), min(self.cases, self.controls)
        variance = self._variance(scatter, between, overall)[0] + 1 / (20 * size * size)
        return variance, self._variance(3 * scatter, between, overall)[1]

    def _raised(self, scatter: float) -> float:
        """A few readers often scatter too little by chance."""
        return scatter * (1 + 1 / max(len(self.readers) - 1, 1) ** 2)

    def _test_name(self) -> str:
        return METHOD + ", widened for few readers" * self._widened

    def _describe(self) -> tuple[str, list[tuple[str, str]]]:
        def name(modality: Any) -> str:
            return "Readers" if modality is None else quoted(modality)

        facts = [(name(modality), mean._headline()) for modality, mean in self.means.items()]
        facts += [(quoted(self.standalone), alone._headline()) for alone in self._alone]
        facts += [(f"{name(a)} - {quoted(b)}", c._headline()) for a, b, c in self._comparisons()]
        facts.append(
            ("Method", f"{self._test_name()}; random: {RANDOM[self.random]}; p is not adjusted")
        )
        sizes = f"{self.cases:,} cases and {self.controls:,} controls"
        return f"Mean AUC of {len(self.readers):,} readers on {sizes}", facts
