"""How results read as text and in a notebook."""

import html
import math
from abc import ABC, abstractmethod


class Printed(ABC):
    """A result that shows as a headline and a few labelled facts."""

    @abstractmethod
    def _describe(self) -> tuple[str, list[tuple[str, str]]]: ...

    def __repr__(self) -> str:
        headline, facts = self._describe()
        width = max((len(label) for label, _ in facts), default=0) + 1
        return "\n".join([headline, *(f"  {label + ':':<{width}} {text}" for label, text in facts)])

    def _repr_html_(self) -> str:
        headline, facts = self._describe()
        left = 'style="text-align:left"'
        rows = "".join(
            f"<tr><th {left}>{html.escape(label)}</th><td {left}>{html.escape(text)}</td></tr>"
            for label, text in facts
        )
        return f"<p><strong>{html.escape(headline)}</strong></p><table>{rows}</table>"


def decimals(low: float, high: float) -> int:
    """Three, or as many as it takes to tell the ends of a narrow interval apart."""
    width = high - low
    return max(3, min(9, math.ceil(-math.log10(width / 2)))) if 0 < width < 1 else 3


def with_interval(estimate: float, low: float, high: float, level: float = 0.95) -> str:
    digits = decimals(low, high)
    return f"{estimate:z.{digits}f} ({percent(level)} CI {low:.{digits}f} to {high:.{digits}f})"


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def p_value(pvalue: float) -> str:
    if pvalue < 1e-300:
        return "< 1e-300"
    return f"{pvalue:.3f}" if pvalue >= 0.001 else f"{pvalue:.1e}"


def p_equals(pvalue: float) -> str:
    text = p_value(pvalue)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def amount(value: float) -> str:
    """A count in full, or a sum of weights to six figures."""
    return f"{value:,}" if isinstance(value, int) else f"{value:,.6g}"
