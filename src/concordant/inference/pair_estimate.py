"""An estimate that is one count of pairs, and so has pair counts and can be resampled."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np

from concordant.inference.bootstrap import Bootstrap, Draws, resample
from concordant.inference.design import Design
from concordant.inference.estimate import Estimate
from concordant.inference.evidence import Evidence
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError, UndefinedError
from concordant.inputs.options import Seed, check_flag
from concordant.pairs.counts import PairCounts
from concordant.storage import lazy


class PairEstimate(Estimate):
    """What `Roc` and `Concordance` share."""

    @abstractmethod
    def _pairs(self) -> PairCounts: ...

    @abstractmethod
    def _redrawn(self, drawn: Array, strays: Sequence[int]) -> Evidence:
        """With each unit taken `drawn` times. Raises UndefinedError if that leaves no pair."""

    @lazy
    def pairs(self) -> PairCounts:
        """How many pairs are won, lost and tied."""
        return self._pairs()

    def bootstrap(
        self,
        statistic: Callable[[Self], float] | None = None,
        *,
        n_resamples: int = 2000,
        rng: Seed = None,
        stratified: bool | None = None,
    ) -> Bootstrap:
        """Resample the rows, or whole clusters if there are clusters.

        Parameters
        ----------
        statistic : callable, optional
            Maps a resampled result to a float. The default is the estimate itself.
        n_resamples : int
            How many resamples to draw.
        rng : int or Generator, optional
            One seed gives one answer, on any number of threads.
        stratified : bool, optional
            Whether to keep the size of each of two classes. By default they are kept for the
            estimate itself, but not for a `statistic`, which may depend on the prevalence.

        Returns
        -------
        Bootstrap

        Examples
        --------
        >>> import concordant as cd
        >>> curve = cd.roc([0, 0, 0, 0, 1, 1, 1, 1], [1, 2, 3, 6, 4, 5, 7, 8])
        >>> curve.bootstrap(lambda again: again.ks, n_resamples=50, rng=0).estimate
        0.75
        """
        stratified = statistic is None if stratified is None else stratified
        check_flag("stratified", stratified)
        design, measure = self._resampling(stratified), self._resampler(statistic)
        strays = None if statistic is None else self._stray_classes()
        values = resample(design, measure, n_resamples, rng, strays, threads=statistic is None)
        if statistic is None:
            return Bootstrap(self.estimate, values[:, 0].copy(), self._precision)
        plain, cautious = values.T.copy()
        return Bootstrap(float(statistic(self)), plain, self._precision, cautious)

    def _resampling(self, stratified: bool) -> Design:
        design = self._evidence.design()
        self._precision  # noqa: B018  too few rows for an interval are too few to resample
        return design if stratified else design.pooled()

    def _stray_classes(self) -> Array | None:
        """Each row's class, if a resample can take a row into the other one."""
        return None

    def _resampled(self, drawn: Array, strays: Sequence[int] = ()) -> Self:
        result = copy(self)
        result._evidence = self._redrawn(drawn, strays)
        result.n = result._evidence.design().n
        return result

    def _resampled_estimates(self, draws: Draws) -> Array:
        """The estimate in each resample, or NaN where there is none."""
        return self._resampled_values(lambda result: result.estimate, draws)

    def _resampled_values(self, measure: Callable[[Self], Any], draws: Draws, *shape: int) -> Array:
        """[resample, without and with its strays, *shape], or NaN where there is no value."""
        values = np.full((len(draws.counts), 2, *shape), np.nan)
        for position, (drawn, strays) in enumerate(zip(*draws, strict=True)):
            try:
                values[position] = measure(self._resampled(drawn))
                if len(strays):
                    values[position, 1] = measure(self._resampled(drawn, strays))
            except UndefinedError:
                values[position] = np.nan
        return values

    def _resampler(self, statistic: Callable[[Self], float] | None) -> Callable[[Draws], Array]:
        if statistic is None:
            return self._resampled_estimates
        if not callable(statistic):
            raise InputError(
                "`statistic` must be a function of a result, such as lambda r: r.estimate."
            )
        _checked(statistic, self)
        return partial(self._resampled_values, partial(_checked, statistic))

    def _extras(self) -> dict[str, Any]:
        return {"pairs": self.pairs.to_dict()}


def _checked(statistic: Callable[[Any], float], result: PairEstimate) -> float:
    value = statistic(result)
    if not isinstance(value, int | float | np.integer | np.floating) or math.isnan(value):
        raise InputError(
            "`statistic` must give one number, finite or infinite, but gave {value:.80}.",
            value=repr(value),
        )
    return float(value)
