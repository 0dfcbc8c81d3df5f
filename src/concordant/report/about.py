"""What a report says of itself, in plain values."""

from typing import Literal, TypedDict


class About(TypedDict):
    title: str
    summary: str
    """What the measure is, for a reader who has not met it."""
    methods: str
    """A paragraph that can go into a paper."""
    footer: str
    """The same in a line, for the terminal."""
    measure: str
    level: float
    interval: Literal["score", "wald", "logit"]
    null: float | None
    by: list[str | int]
    period: str | int | None
    """The column of `by` that holds periods, if any. Its groups come in time order."""
