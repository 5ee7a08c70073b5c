from dataclasses import asdict

import pytest
from helpers import ROOT
from packaging.specifiers import SpecifierSet

from portproof.conformance.known import findings_page

FINDINGS, KNOWN = findings_page.bundled()


def test_the_page_is_current():
    """To renew it: python -m portproof.conformance.known.findings_page > docs/findings.md"""
    assert (ROOT / "docs" / "findings.md").read_text("utf-8") == findings_page.page()


def test_ids_are_unique():
    assert len({finding.id for finding in FINDINGS}) == len(FINDINGS)


@pytest.mark.parametrize("finding", FINDINGS, ids=lambda finding: finding.id)
def test_a_finding_is_fit_for_an_upstream_report(finding):
    assert {name for name, text in asdict(finding).items() if not text} <= {
        *("versions", "fixed_in", "grade", "workaround", "upstream"),
        *("seen_in", "not_in", "model_types"),
    }
    assert "portproof" not in finding.snippet.lower()
    compile(finding.snippet, finding.id, "exec")


@pytest.mark.parametrize("finding", [f for f in FINDINGS if f.fixed_in], ids=lambda f: f.id)
def test_the_release_that_fixes_it_is_not_excused(finding):
    for versions in [finding.versions, *(k.versions for k in KNOWN if k.finding == finding.id)]:
        assert finding.fixed_in not in SpecifierSet(versions or "")
