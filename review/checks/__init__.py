"""Deterministic checks of a proposal against its evidence. Pure functions, which advise and never decide."""

from review.checks.report import Finding, Kind, Report, Subject


def run_checks(subject: Subject) -> Report:
    findings = []
    if len(subject.task_statuses) == 1:
        findings.append(Finding(Kind.CLAIMS, "single_task", "Rests on one task."))
    return Report(findings=findings, grounded=[])
