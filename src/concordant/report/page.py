"""A report as one HTML page that needs nothing else."""

from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined

from concordant.evaluation.layout import text_tables
from concordant.evaluation.methods import methods_paragraph
from concordant.evaluation.results import Report
from concordant.report.output import render
from concordant.report.text import visible

_TEMPLATES = Environment(
    loader=PackageLoader("concordant.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)


def render_tables(report: Report) -> str:
    return _TEMPLATES.get_template("tables.html").render(tables=text_tables(report, 40))


def render_page(report: Report) -> str:
    from concordant.report.figures import drawings

    request = report.request
    figures = [
        (
            drawing.caption,
            b64encode(render(drawing.draw, drawing.size, "svg")).decode(),
            drawing.size[0] > 6,
        )
        for drawing in drawings(report)
    ]
    return _TEMPLATES.get_template("page.html").render(
        scores=" and ".join(map(visible, request.scores))
        if len(request.scores) < 3
        else f"{len(request.scores)} scores",
        several=len(request.scores) > 1,
        outcome=visible(request.outcome),
        # Only the names, since a path can tell a reader more than the sender meant to.
        files=[visible(source.name) for source in report.sources if source.name != "-"],
        survival=request.survival,
        tables=text_tables(report, 2000),
        figures=figures,
        methods=methods_paragraph(report),
    )
