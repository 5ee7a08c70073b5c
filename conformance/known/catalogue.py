"""All the bundled findings, as the findings page and `advise` read them."""

from __future__ import annotations

from portproof.conformance.known.failures import Known, bundled_files, read
from portproof.conformance.known.reach import with_reach
from portproof.reports.format.finding import Finding


def bundled() -> tuple[list[Finding], list[Known]]:
    """Every finding, by package and with the open ones first, and every known failure."""
    files = [read(path, bundled=True) for path in bundled_files()]
    findings = [with_reach(one, file.known) for file in files for one in file.findings.values()]
    findings.sort(key=lambda finding: (finding.package or "", finding.fixed_in is not None))
    return findings, [entry for file in files for entry in file.known]
