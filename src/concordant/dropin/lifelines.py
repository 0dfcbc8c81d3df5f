"""In place of `lifelines.utils.concordance_index`."""

from concordant.dropin.arguments import from_zero, named, numbers
from concordant.inputs.columns import Column, Data
from concordant.inputs.labels import has_label
from concordant.inputs.rows import usable_rows
from concordant.inputs.scales import holds_numbers
from concordant.survival.concordance import c_index


def concordance_index(
    event_times: Data, predicted_scores: Data, event_observed: Data | None = None
) -> float:
    """Harrell's C, where a higher score means a longer survival. Tied scores count half.

    Parameters
    ----------
    event_times, predicted_scores : array-like of shape (n,), (n, 1) or (1, n)
        Each row's time, and its score.
    event_observed : array-like of the same shapes, optional
        0 for a censored row. Any other number is an event.

    Returns
    -------
    float
        The share of comparable pairs that are in order.

    Examples
    --------
    >>> concordance_index([1, 2, 3], [10, 30, 20])
    0.6666666666666666
    """
    time, score = numbers("event_times", event_times), numbers("predicted_scores", predicted_scores)
    event = None if event_observed is None else numbers("event_observed", event_observed)
    usable_rows([time, score, event], nan_policy=None)
    if event is not None and holds_numbers(event):
        event = Column(event.name, ~has_label(event, 0))
    with named(outcome="event_times", predicted="predicted_scores", event="event_observed"):
        return c_index(from_zero(time), event, predicted=score)
