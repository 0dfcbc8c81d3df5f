"""A report's methods, in sentences that can go into a paper."""

from collections.abc import Iterator

from concordant import __version__
from concordant.evaluation.options import Request
from concordant.evaluation.results import Report
from concordant.inference.display import percent
from concordant.inputs.errors import listed, quoted

_INDEXES = {
    "harrell": "Harrell's concordance index",
    "uno": "Uno's concordance index, which weights pairs by the inverse chance of being uncensored",
    "peto": "the concordance index with Peto's time weights",
    "equal": "the concordance index with equal weight for each event",
}
_INTERVALS = {
    "score": "score intervals (Wilson's interval at the effective sample size that the standard "
    "error implies, with a small-sample adjustment)",
    "wald": "Wald intervals",
    "logit": "Wald intervals on the logit scale",
}
_OPTIONS = {
    "tau": "Only events up to time {} were counted.",
    "cause": "Events other than cause {} were treated as competing risks.",
    "entry": "Rows were at risk from the time in {}.",
    "strata": "Pairs were formed within strata of {}.",
    "sample_weight": "Rows had the sampling weights in {}.",
    "counts": "Each row stood for the number of subjects in {}.",
    "cluster": "Rows with the same {} were treated as one cluster.",
}


def error_method(request: Request) -> str:
    if request.survival:
        return "the infinitesimal jackknife"
    return "the method of " + (
        "DeLong et al. (1988)" if request.cluster is None else "Obuchowski (1997)"
    )


def short_methods(request: Request) -> str:
    """What a reader of the printed table must know."""
    parts = [f"{request.interval.capitalize()} intervals", f"errors by {error_method(request)}"]
    if request.survival:
        parts.append(f"{request.weighting.capitalize()} time weights")
    else:
        parts.append(f"cases are {_positive(request)}")
    if request.lower:
        parts.append(f"reversed: {listed(request.lower)}")
    if request.alternative != "two-sided":
        parts.append(f"alternative: {request.alternative}")
    for name in "sample_weight", "counts", "cluster", "entry", "strata", "tau", "cause":
        if (value := getattr(request, name)) is not None:
            parts.append(f"{name.removeprefix('sample_')}: {quoted(value)}")
    return "; ".join(parts) + "."


def methods_paragraph(report: Report) -> str:
    request = report.request
    dropped = sum(finding.sizes["dropped"] for finding in report.findings if finding.time is None)
    missing = f"Rows with a missing value ({dropped:,}) were left out."
    sentences = [
        *_measure(request),
        *(
            text.format(quoted(getattr(request, name)))
            for name, text in _OPTIONS.items()
            if getattr(request, name) is not None
        ),
        *_inference(request),
        missing if dropped else "No row had a missing value.",
        f"Analyses used concordant {__version__}.",
    ]
    return " ".join(sentences)


def _positive(request: Request) -> str:
    return quoted(1 if request.pos_label is None else request.pos_label)


def _measure(request: Request) -> Iterator[str]:
    outcome = quoted(request.outcome)
    if request.survival:
        yield f"Discrimination for {outcome} was measured by {_INDEXES[request.weighting]}."
    else:
        yield (
            "Discrimination was measured by the area under the ROC curve (AUC): the share of "
            "case-control pairs that a score ranks correctly. Cases were the rows with "
            f"{outcome} equal to {_positive(request)}."
        )
    target = "an earlier event" if request.survival else "a case"
    others = f", except for {listed(request.lower, 50)}" if request.lower else ""
    yield f"Tied scores counted as half, and higher scores were taken to point to {target}{others}."
    if request.censoring is not None:
        yield "The censoring curve was estimated from separate rows."


def _inference(request: Request) -> Iterator[str]:
    yield f"Standard errors were estimated by {error_method(request)}."
    if request.times is not None:
        yield (
            "The cumulative/dynamic AUC was weighted by the inverse chance of being uncensored, "
            "and its standard error came from its influence function."
        )
    yield f"The {percent(request.level)} confidence intervals are {_INTERVALS[request.interval]}."
    if request.null is not None:
        yield f"The matching test set each estimate against {request.null} ({request.alternative})."
    if request.pairs:
        adjusted = ", with Holm's adjustment" if request.pairs[1:] else ""
        yield f"Scores were compared on the same rows by two-sided paired z tests{adjusted}."
    if request.by:
        yield f"Groups of {listed(request.by, 50)} were compared by a chi-square score test."
    if request.partial_specificity or request.partial_sensitivity:
        yield "Partial areas were standardised by the method of McClish (1989)."
    rules = request.threshold, request.sensitivity, request.specificity, request.best
    if any(rule is not None for rule in rules):
        yield "Rates at a cut-off have Wilson intervals, which take it as fixed in advance."
    if request.n_resamples:
        yield (
            f"Cut-offs were also chosen anew in {request.n_resamples:,} bootstrap resamples, and "
            "assessed on the rows that each left out."
        )
