"""Whether a release shows a finding that has no script: does a known failure's case fail so?"""

from __future__ import annotations

import fnmatch
from collections.abc import Iterator, Sequence

from portproof.adapters.process.host.session import Session
from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.conformance.authoring.clause import Op
from portproof.conformance.discovery import registry
from portproof.conformance.errors import UsageError
from portproof.conformance.known import Known
from portproof.conformance.run.subjects import Subjects
from portproof.conformance.verdicts.caller import Caller, Losses
from portproof.conformance.verdicts.checker import told
from portproof.conformance.verdicts.tally import Tally
from portproof.reports.format.finding import Finding


def run(
    session: Session, subjects: Subjects, finding: Finding, known: Sequence[Known]
) -> bool | CannotCheck:
    """One case that fails as described shows it. It is absent only if all that ran passed."""
    family, results = session.start().family, []
    for one in (one for one in known if (one.finding, one.backend) == (finding.id, family)):
        for op in _ops(subjects, finding, one) if one.example is not None else ():
            for result in _attempts(session, op, one):
                if result is True:
                    return True
                results.append(result)
    obstacles = [result for result in results if result is not False]
    return obstacles[0] if obstacles else False if results else CannotCheck("no case could be run")


def _ops(subjects: Subjects, finding: Finding, known: Known) -> Iterator[Op]:
    if known.op not in registry.MODEL_OPS:
        yield registry.op(known.op)
    for pattern in known.models:
        for model in fnmatch.filter(finding.model_types, pattern):
            try:
                op = subjects.op(known.op, model)
            except UsageError:  # This release of transformers lacks the family, or the modality.
                continue
            if op.subject.obstacle is None:
                yield op


def _attempts(session: Session, op: Op, known: Known) -> Iterator[bool | CannotCheck]:
    clause, case = op.clause(known.clause), known.example
    assert case is not None
    session.use_model(told(op, session.start()))
    for key in (offer.key for offer in session.start().entries):
        if (key.op, key.facet) != (op.name, clause.facet) or known.entry not in (None, key.entry):
            continue
        try:
            session.start()  # A case may have ended the worker.
            session.load(key)
            breach = (tally := Tally()).attempt(Caller(session, op, clause, key, Losses()), case)
        except NotOffered:
            continue
        except CannotCheck as error:
            yield error
            continue
        if breach is None:
            yield from [False] * tally.cases
        else:
            other = CannotCheck(f"{clause.id} fails in another way: {breach.violation.message}")
            yield known.explains(breach.symptom) or other
