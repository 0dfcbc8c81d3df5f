"""The exact AUC of rows that arrive in batches."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence, Sized
from functools import partial
from typing import Any, Generic, Self, TypeAlias, TypeVar, overload

import numpy as np

from concordant import limits
from concordant.binary.accumulated import class_result, tallied_scores
from concordant.binary.batches import Batch, binary_batch, class_batch
from concordant.binary.classes import checked_labels
from concordant.binary.multiclass import MulticlassRoc
from concordant.binary.piles import Pile, Tallies, with_keys
from concordant.binary.roc_analysis import Roc, curve_of
from concordant.inputs.columns import Array, Column, Data
from concordant.inputs.errors import InputError, UndefinedError
from concordant.inputs.labels import LabelReader
from concordant.inputs.options import (
    Direction,
    NanPolicy,
    check_choice,
    check_single,
    whole_number,
)
from concordant.inputs.scales import Scale, as_keys, fits_floats
from concordant.storage import Stored

Result = TypeVar("Result", Roc, MulticlassRoc)

Slot: TypeAlias = tuple[int, int]
"""Which pile rows go to: (batch, image) for masks, and (_PLAIN, share) for plain rows."""

_PLAIN = -1
_SLOTS = 32
"""Images are pooled into this many clusters. Pools of independent images are independent too."""

_ENOUGH_BATCHES = 10
"""From here on whole batches are the clusters, which holds even if a batch is one volume."""

_LEAST_CELLS = 2**20


class Accumulator(Stored, Generic[Result]):
    """Collect batches for an exact AUC, in memory that follows the number of distinct scores.

    Threads may share one, and it pickles. A tie counts half.

    Parameters
    ----------
    pos_label, direction, nan_policy
        As in `auc`.
    ignore_label : optional
        A label, such as 255 or -100, whose rows or cells take no part.
    classes : int or sequence, optional
        For several classes or labels: how many there are, numbered from 0, or their labels.

    Examples
    --------
    >>> seen = Accumulator()
    >>> seen.update([0, 0], [1, 2])
    >>> seen.update([1, 1], [2, 3])
    >>> seen.result().auc
    0.875
    """

    @overload
    def __init__(
        self: "Accumulator[Roc]",
        *,
        pos_label: Any = None,
        direction: Direction = "higher",
        nan_policy: NanPolicy = "raise",
        ignore_label: Any = None,
    ) -> None: ...

    @overload
    def __init__(
        self: "Accumulator[MulticlassRoc]",
        *,
        direction: Direction = "higher",
        nan_policy: NanPolicy = "raise",
        ignore_label: Any = None,
        classes: int | Sequence[Any],
    ) -> None: ...

    def __init__(
        self,
        *,
        pos_label: Any = None,
        direction: Direction = "higher",
        nan_policy: NanPolicy = "raise",
        ignore_label: Any = None,
        classes: int | Sequence[Any] | None = None,
    ) -> None:
        check_choice("direction", direction, ("higher", "lower"))
        check_choice("nan_policy", nan_policy, ("raise", "omit"))
        check_single("ignore_label", ignore_label)
        self._labels, self._classes = LabelReader(pos_label), None
        if classes is not None:
            if pos_label is not None:
                raise InputError("`pos_label` cannot go with `classes`.")
            if not isinstance(classes, Sized):
                classes = range(whole_number("classes", classes, 2, limits.CLASSES))
            self._classes = checked_labels("classes", classes)
            whole_number("classes", len(self._classes), 2, limits.CLASSES)
        self._direction, self._nan_policy, self._ignore = direction, nan_policy, ignore_label
        self._lock = threading.RLock()
        self.reset()

    def reset(self) -> None:
        """Forget all rows and keep the options, as at the start of an epoch."""
        with self._lock:
            self._labels = LabelReader(self._labels.pos_label)
            self._scale: Scale | None = None
            self._piles: dict[Slot, Pile] = {}
            self._dropped = self._ignored = self._batches = self._dealt = 0
            self._sources: set[bytes] = set()
            """A random mark for each accumulator whose rows are here. Copies share theirs."""

    def update(self, y_true: Data, y_score: Data, sample_weight: Data | None = None) -> None:
        """Add a batch, which may hold one class. A bad batch is refused and changes nothing.

        Parameters
        ----------
        y_true, y_score : array-like
            Flat arrays are independent rows. Masks of one shape count cell by cell, and the
            interval allows for the cells of an image being dependent; with three axes or more,
            the first runs over images. With `classes`, `y_score` has them along its second axis,
            and `y_true` has either no such axis or a 0 or 1 for each class.
        sample_weight : array-like, optional
            One for each row or cell. Those without one weigh 1.
        """
        with self._lock:
            given, options = (y_true, y_score, sample_weight), (self._ignore, self._nan_policy)
            if self._classes is None:
                batch = binary_batch(*given, self._labels, *options)
            else:
                batch = class_batch(*given, self._classes, *options)
            if batch.marks.size:
                self._add_rows(batch)
            self._labels = batch.reader
            self._dropped += batch.rows.dropped
            self._ignored += batch.ignored
            if batch.rows.given and not self._sources:
                self._sources.add(os.urandom(16))

    def merge(self, other: "Accumulator[Result]") -> Self:
        """Add all of another accumulator's rows to this one.

        Parameters
        ----------
        other : Accumulator
            One with the same options. It is refused if this one already has some of its rows, as
            when it is a copy of this one.

        Returns
        -------
        Accumulator
            This one.
        """
        if not isinstance(other, Accumulator):
            raise InputError(f"Only an Accumulator can be merged, not a {type(other).__name__}.")
        theirs = other._fields()  # a snapshot, so that no thread ever holds two locks
        with self._lock:
            if self._options() != other._options():
                raise InputError(
                    "Accumulators cannot merge if their `pos_label`, `direction` or `classes` "
                    "differ."
                )
            if not self._sources.isdisjoint(theirs["_sources"]):
                raise InputError(
                    "These rows would count twice: the accumulator is being merged with itself, a "
                    "copy of itself or one that it already holds. After gathering from workers, "
                    "merge all into a new, empty one."
                )
            reader = self._labels.including("y_true", theirs["_labels"].seen)
            if theirs["_piles"]:
                rekey = self._adopt_scale(theirs["_scale"])
                piles = {slot: with_keys(held, rekey) for slot, held in theirs["_piles"].items()}
                first = self._count_batches(theirs["_batches"])
                for (number, image), tallies in piles.items():
                    self._pile(number if number == _PLAIN else first + number, image).add(tallies)
            self._labels = reader
            self._sources.update(theirs["_sources"])
            self._dropped += theirs["_dropped"]
            self._ignored += theirs["_ignored"]
        return self

    def result(self) -> Result:
        """Give the result so far. More batches may follow.

        Returns
        -------
        Roc, or MulticlassRoc with `classes`
            It has the whole curve but no rows. Each class stands against the rest.
        """
        state = self._fields()
        if not state["_piles"]:
            raise UndefinedError("The accumulator is empty: it has no rows yet.")
        piles: list[Tallies] = [state["_piles"][slot] for slot in sorted(state["_piles"])]
        scale, dropped, masks = state["_scale"], state["_dropped"], state["_batches"] > 0
        facts = ["sampling weights"] * any(pile.columns[0].squares is not None for pile in piles)
        facts += [f"images in {len(piles):,} clusters"] * masks
        facts += [f"{state['_ignored']:,} ignored"] * bool(state["_ignored"])
        result: Any
        if self._classes is None:
            scores = tallied_scores(piles, masks)
            result = curve_of(
                scores, scale, sum(scores.rows), dropped, self._labels.pos_label, facts
            )
        else:
            result = class_result(piles, masks, self._classes, scale, dropped, facts)
        return result  # type: ignore[no-any-return]

    def _options(self) -> tuple[Any, ...]:
        return self._labels.pos_label, self._direction, self._classes

    def _add_rows(self, batch: Batch) -> None:
        keys, scale = as_keys(batch.scores, reverse_order=self._direction == "lower")
        keys, rows = self._adopt_scale(scale, keys)(keys), batch.rows
        parts: list[Array] = [batch.marks, keys.reshape(batch.marks.shape)]
        if rows.weight is not None:
            parts.append(rows.weight * rows.unit)
        for number, image, members in self._deal(batch):
            pieces = [part[members] for part in parts]
            if len(pieces[0]):
                self._pile(number, image).add_rows(pieces)

    def _deal(self, batch: Batch) -> Iterator[tuple[int, int, slice]]:
        """The batch's number, and each image's with its rows."""
        size, given = len(batch.marks), batch.rows.given
        if batch.images:
            number = self._count_batches(1)
            images = batch.images if self._batches < _ENOUGH_BATCHES else 1
            ends = np.arange(images + 1) * (given // images)
            ends = batch.rows.select(np.arange(given)).searchsorted(ends) if size < given else ends
            yield from ((number, at, slice(*ends[at : at + 2])) for at in range(images))
        elif self._classes is None:
            yield _PLAIN, 0, slice(None)
        else:  # the classes' mean needs their covariance, which shares of the rows can show
            first, self._dealt = self._dealt, self._dealt + size
            yield from ((_PLAIN, first + at, slice(at, None, _SLOTS)) for at in range(_SLOTS))

    def _count_batches(self, more: int) -> int:
        """The number of the first of some more batches of masks."""
        first, self._batches = self._batches, self._batches + more
        if first < _ENOUGH_BATCHES <= self._batches:
            self._refill({slot: pile.total() for slot, pile in self._piles.items()})
        return first

    def _pile(self, number: int, image: int) -> Pile:
        slot = number, image % _SLOTS
        if number != _PLAIN and self._batches >= _ENOUGH_BATCHES:
            slot = number % _SLOTS, 0
        if slot not in self._piles:
            alone = number == _PLAIN and self._classes is None
            self._piles[slot] = Pile(_LEAST_CELLS if alone else _LEAST_CELLS // _SLOTS)
        return self._piles[slot]

    def _refill(self, totals: dict[Slot, Tallies]) -> None:
        self._piles = {}
        for slot, tallies in totals.items():
            self._pile(*slot).add(tallies)

    def _adopt_scale(self, scale: Scale, trial: Array | None = None) -> Callable[[Array], Array]:
        """What puts keys of this scale on that of the piles, which is widened if need be."""
        held = self._scale
        if scale.categories is not None:
            raise InputError("`y_score` must be plain numbers or times of at most 64 bits here.")
        if held is None or held.dtype == scale.dtype:
            self._scale = held or scale
            return lambda keys: keys
        if trial is not None:  # refuse before anything changes
            _widened(scale, trial)
        if held.dtype != np.float64:
            widen = partial(_widened, held)
            self._refill({slot: with_keys(p.total(), widen) for slot, p in self._piles.items()})
            self._scale = Scale(np.dtype(np.float64), None, scale.reversed)
        return partial(_widened, scale)

    def _fields(self) -> dict[str, Any]:
        with self._lock:
            fields = {name: value for name, value in vars(self).items() if name != "_lock"}
            totals = {slot: pile.total() for slot, pile in self._piles.items()}
            return fields | {"_piles": totals, "_sources": sorted(self._sources)}

    def _restore(self, fields: dict[str, Any]) -> None:
        super()._restore(fields | {"_lock": threading.RLock(), "_sources": set(fields["_sources"])})
        self._refill(fields["_piles"])


def _widened(scale: Scale, keys: Array) -> Array:
    values = scale.values(keys)
    if not fits_floats(values):
        raise InputError(
            f"`y_score` has dtype {scale.dtype} in some batches but not in others, and no one "
            "dtype holds them all exactly. Give every batch the same dtype."
        )
    return as_keys(Column("y_score", values.astype(np.float64)), reverse_order=scale.reversed)[0]
