"""In place of `sksurv.metrics.concordance_index_censored`."""

from numbers import Real

from concordant.inputs.columns import Data, by_position
from concordant.inputs.errors import InputError
from concordant.survival.concordance import concordance

_NAMES = {"outcome": "event_time", "risk": "estimate", "event": "event_indicator"}


def concordance_index_censored(
    event_indicator: Data, event_time: Data, estimate: Data, tied_tol: float = 0
) -> tuple[float, int, int, int, int]:
    """(C-index, concordant, discordant, tied risk, tied time). Higher means an earlier event.

    The last counts the pairs of an event and a row censored at the same time.

    Examples
    --------
    >>> concordance_index_censored([True, False, True], [1, 1, 2], [3, 1, 2])
    (1.0, 2, 0, 0, 1)
    """
    if not (isinstance(tied_tol, Real) and tied_tol == 0):
        raise InputError(
            "`tied_tol` must be 0: scores tie only when equal. Round them to merge near ties."
        )
    try:
        time, event = by_position("outcome", event_time), by_position("event", event_indicator)
        result = concordance(time, event, risk=by_position("risk", estimate))
    except InputError as error:
        raise error.renamed(_NAMES) from None
    won, lost, tied = map(int, result.pairs.scaled[:3])
    return result.estimate, won, lost, tied, result.censored_ties()
