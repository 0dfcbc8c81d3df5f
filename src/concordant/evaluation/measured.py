"""What was found in each group, before it is put into rows."""

from dataclasses import dataclass, field
from typing import Any

from concordant.inference.comparison import Comparison
from concordant.inference.estimate import Estimate


@dataclass(slots=True)
class Finding:
    """One measure in one group. A reason stands in for whatever is undefined."""

    group: tuple[Any, ...]
    sizes: dict[str, int]
    """Rows used and dropped, and cases and controls or events."""
    estimates: list[Estimate | str]
    """One for each score."""
    comparisons: list[Comparison | str] = field(default_factory=list)
    """One for each of the request's pairs."""
    time: Any = None
    """Set for a dynamic AUC."""
