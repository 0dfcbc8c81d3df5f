"""Where blocks of rows wait: in memory while there is room, and then in an anonymous file.

The file has no name, so the system frees it however the process ends.
"""

import tempfile
import threading
import weakref
from typing import IO

import numpy as np

from concordant.engines.budget import Budget
from concordant.inputs.columns import Array
from concordant.inputs.errors import InputError
from concordant.pairs.sorting.dealing import scatter

_SHARE_HELD = 0.25
"""Of the memory for rows. The rest is for counting them."""
_READERS = 160 * 10**6
"""Kept free while rows are put away, since a reader of many distinct names takes that more."""
_MOST_SLAB_BYTES = 2**25
"""Memory is taken in large slabs, which the system hands out far more quickly."""


class Workspace:
    """The shelves of one evaluation, which share a budget. Leaving it frees them all."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._shelves: weakref.WeakSet[Shelf] = weakref.WeakSet()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        for shelf in list(self._shelves):
            shelf.close()

    def new_shelf(self) -> "Shelf":
        self._shelves.add(shelf := Shelf(self))
        return shelf

    def has_room(self, size: int) -> bool:
        held = sum(shelf.held for shelf in self._shelves)
        return self.budget.holds(_READERS + int((held + size) / _SHARE_HELD))

    @property
    def for_work(self) -> int:
        return int(self.budget.for_rows * (1 - _SHARE_HELD))


class Shelf:
    """Arrays that are put away once, and read back in slices by any thread."""

    def __init__(self, space: Workspace) -> None:
        self._space, self.held, self._is_full = space, 0, False
        self._free: Array = np.empty(0, np.uint8)
        """The rest of the last slab, or once the memory is full a buffer for the file."""
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def put(self, values: Array, places: Array | None) -> Array | int:
        """Keep the values, each at its place. Returns what to `read`: an array, or an offset."""
        size = -(-values.nbytes // 8) * 8
        if self._free.size < size:
            grown = max(size, min(self.held, _MOST_SLAB_BYTES))
            self._is_full = self._is_full or not self._space.has_room(grown)
            self._free = np.empty(size if self._is_full else grown, np.uint8)
            self.held += 0 if self._is_full else grown
        copy = self._free[: values.nbytes].view(values.dtype)
        if places is None:
            copy[:] = values
        else:
            scatter(values, places, copy)
        if self._is_full:
            return self._write(copy.view(np.uint8))
        self._free = self._free[size:]
        return copy

    def _write(self, left: Array) -> int:
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            with self._lock:
                offset = self._file.seek(0, 2)
                while left.size:
                    left = left[self._file.write(left.data) :]
        except OSError as error:
            raise InputError(
                "The rows do not fit in memory, and cannot be spilled to a temporary file: "
                "{error}. Point TMPDIR to a disk with room, or raise `memory`.",
                error=error.strerror,
            ) from None
        return offset

    def read(self, ticket: Array | int, start: int, into: Array) -> None:
        """Fill `into` with the values from position `start` on."""
        if not isinstance(ticket, int):
            into[:] = ticket[start : start + into.size]
            return
        assert self._file is not None
        with self._lock:
            self._file.seek(ticket + start * into.itemsize)
            self._file.readinto(into.data)  # type: ignore[attr-defined]

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
