"""In place of `lifelines.utils.concordance_index`."""

from concordant.inputs.columns import Data, by_position
from concordant.inputs.errors import InputError
from concordant.survival.concordance import c_index

_NAMES = {
    "outcome": "event_times",
    "predicted": "predicted_scores",
    "event": "event_observed",
}


def concordance_index(
    event_times: Data, predicted_scores: Data, event_observed: Data | None = None
) -> float:
    """Harrell's C, where a higher score means a longer survival.

    Examples
    --------
    >>> concordance_index([1, 2, 3], [10, 30, 20])
    0.6666666666666666
    """
    try:
        event = None if event_observed is None else by_position("event", event_observed)
        return c_index(
            by_position("outcome", event_times),
            event,
            predicted=by_position("predicted", predicted_scores),
        )
    except InputError as error:
        raise error.renamed(_NAMES) from None
