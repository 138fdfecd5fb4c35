"""The report: what each paper says, what a run found, and one page that sets them side by side."""

from cetalab.runner.report.page import PAGE, write_report

__all__ = ["PAGE", "write_report"]
