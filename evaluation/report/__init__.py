"""An experiment's report, made from its folder alone. It holds counts and scores, never a body."""

from pathlib import Path

from evaluation.folder import load, write_text
from evaluation.report.page import render_page
from evaluation.report.whole import Report
from evaluation.scoring.cards import Cards


def write_report(folder: Path) -> Report:
    bundle = load(folder)
    report = Report.of(bundle, Cards(folder, bundle).all())
    write_text(folder / "report.json", report.model_dump_json(indent=2) + "\n")
    write_text(folder / "report.html", render_page(report))
    return report
