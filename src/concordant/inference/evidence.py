"""What an estimate rests on: a share, its precision and, if it holds rows, their influence."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

from concordant.inference.design import Design
from concordant.inference.pairing import check_paired
from concordant.inference.precision import Precision
from concordant.inference.sampling import Sampling, too_few
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError, UndefinedError
from concordant.inputs.rows import Rows


class NoRowsError(InputError, AttributeError):
    """What needs rows was asked of a result without them. `hasattr` takes it for a no."""


def no_rows() -> NoRowsError:
    return NoRowsError(
        "This result holds no rows, which influence, the bootstrap and paired comparisons need: "
        "it comes from a stream, an engine or other results. Compute it on the rows, or use "
        "`evaluate` to compare scores."
    )


class Evidence(ABC):
    """Each kind works out what it is asked for, and no more."""

    wald_df: float = math.inf
    """Degrees of freedom for Wald's interval, where the method's own source has them."""

    @abstractmethod
    def share(self) -> float:
        """The value, on the scale from 0 to 1."""

    @abstractmethod
    def precision(self) -> Precision:
        """Raises UndefinedError where the rows are too few."""

    def se(self) -> float | None:
        """The standard error, of a kind that defines it for fewer rows than `precision` needs."""
        return None

    def welch_df(self) -> float:
        """This sample's degrees of freedom in an unpaired Wald test."""
        return self.wald_df

    def design(self) -> Design:
        raise no_rows()

    def influence(self) -> Array:
        """The influence on the share of one copy of each of the design's rows."""
        raise no_rows()

    def check_paired(self, other: "Evidence") -> None:
        check_paired(self.design(), other.design())


@dataclass(frozen=True)
class Summarised(Evidence):
    """A share with its precision, or with the reason that it has none."""

    value: float
    known: Precision | str
    wald_df: float = math.inf

    def share(self) -> float:
        return self.value

    def precision(self) -> Precision:
        if isinstance(self.known, str):
            raise UndefinedError(self.known)
        return self.known


@dataclass(frozen=True)
class Influences(Evidence):
    """A share whose rows' influences have been worked out."""

    value: float
    by_row: Array
    rows: Design
    sampling: Sampling
    inflation: float = 1
    """As in `Sampling.precision`."""
    lacking: str | None = None
    """What there are not two of, if the influences cannot give a variance."""
    source: Rows | None = None
    """The caller's rows, if the design's own are groups of them."""

    def share(self) -> float:
        return self.value

    def precision(self) -> Precision:
        if self.lacking is not None:
            raise too_few(self.lacking)
        self.sampling.check()
        variances = self.rows.variance(self.by_row), self.rows.row_variance(self.by_row)
        return self.sampling.precision(self.value, *variances, inflation=self.inflation)

    def design(self) -> Design:
        return self.rows

    def influence(self) -> Array:
        return self.by_row

    def check_paired(self, other: Evidence) -> None:
        if self.source is not None and isinstance(other, Influences) and other.source is not None:
            check_paired(Design(self.source, ()), Design(other.source, ()))
        super().check_paired(other)
