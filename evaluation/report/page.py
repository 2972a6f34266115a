"""report.html: one file with no script and no link, rendered without Django's settings."""

from pathlib import Path

from django.template import Context, Engine

from evaluation.report.plots import difference_plot, pareto_plot
from evaluation.report.whole import Report


def render_page(report: Report) -> str:
    engine = Engine(dirs=[str(Path(__file__).parent)], builtins=["evaluation.report.filters"])
    values = {
        **dict(report),
        "rescues": [row for row in report.workloads if row.stratum == "rescue"],
        "others": [row for row in report.workloads if row.stratum != "rescue"],
        "differences": difference_plot(report),
        "plot": pareto_plot(report.pareto),
    }
    return engine.get_template("report.html").render(Context(values, use_l10n=False, use_tz=False))
