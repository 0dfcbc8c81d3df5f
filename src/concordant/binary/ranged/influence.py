"""Each row's influence on a score's AUC and on its other statistics, from one piece."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from concordant.binary.measuring import Statistic
from concordant.binary.ranged.columns import CASE, amounts, groups_of
from concordant.binary.ranged.placing import Around, Placing, class_weights
from concordant.engines.stores import Piece, Range
from concordant.inputs.columns import Array
from concordant.pairs.two_classes.segments import GroupTallies
from concordant.pairs.two_classes.summary import Summary


class Centred(NamedTuple):
    """A statistic of one group, with `Measured.offsets` by range, and `Measured.varies`."""

    statistic: Statistic
    offsets: dict[Range, Array]
    varies: Array


class RowInfluence:
    """Rows of a group with one class have none."""

    def __init__(
        self, placing: Placing, summaries: dict[int, Summary], others: list[dict[int, Centred]]
    ) -> None:
        self._placing, self._others = placing, others
        self._groups = np.array(sorted(summaries))
        # By group and class: the mean place, and what a place above that is worth.
        self._centre, self._scale = np.zeros((2, self._groups.size, 2))
        for at, group in enumerate(self._groups.tolist()):
            controls, cases = class_weights(summary := summaries[group])
            if not summary.all_alike:
                self._centre[at] = (1 - summary.auc) * cases, summary.auc * controls
                self._scale[at] = -1 / cases / controls, 1 / cases / controls
        self._straddling: dict[Range, dict[int, Around]] = {}
        for (where, group), around in placing.around.items():
            self._straddling.setdefault(where, {})[group] = around

    def __call__(self, piece: Piece) -> Iterator[Array]:
        """The AUC's, and then that of each of the others."""
        rows, placing = piece.rows, self._placing
        weight = amounts(rows, placing.weight_unit)[0]
        (code, groups), around = groups_of(rows), self._straddling.get(piece.range, {})
        tallies = None if piece.tied else placing.tallies(rows)[1]
        at, slot = self._groups.searchsorted(groups), 2 * code + rows[CASE]
        offset = -self._centre[at]
        for group, sides in around.items():
            offset[groups.searchsorted(group)] += sides.below[::-1]
        if tallies is None:
            places = (offset + placing.tied[piece.range][1].weight[:, ::-1] / 2).take(slot)
        else:
            places = tallies.places() + offset.take(slot)
        places *= self._scale[at].take(slot)
        yield places if weight is None else places * weight
        for by_group in self._others:
            influence = self._other(by_group, piece, groups.tolist(), tallies)
            yield influence if weight is None else influence * weight

    def _other(
        self,
        by_group: dict[int, Centred],
        piece: Piece,
        groups: list[int],
        tallies: GroupTallies | None,
    ) -> Array:
        by_level = []
        for at, group in enumerate(groups):
            tally = self._placing.tied[piece.range][1] if tallies is None else tallies.tally(at)
            if group not in by_group:
                by_level.append(np.zeros_like(tally.weight))
                continue
            statistic, offsets, varies = by_group[group]
            curve = self._placing.around.get((piece.range, group), Around()).curve(tally)
            influence = statistic.part(curve).influence + offsets[piece.range][:, None]
            by_level.append((influence * varies).T[::-1])
        if tallies is None:
            return np.asarray(by_level[0].take(piece.rows[CASE].view(np.uint8)))
        return tallies.by_row(np.ascontiguousarray(np.concatenate(by_level)))
