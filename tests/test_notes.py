"""What a replay hands to a request is that request's own, and says the same as the first run."""

from unwind_analysis.detail.notes import Notes, Outcome, Step
from unwind_analysis.shapes.evidence import Evidence


def test_a_declared_response_stays_declared_when_it_is_replayed():
    first, later = Step("limit", None), Step("limit", None)
    refusal = Outcome("401", {}, None, Evidence("framework", "flask", None), None, first)
    notes = Notes(outcomes=[refusal, refusal._replace(status="429", step=None)])
    assert [one.step for one in notes.copied(first, later).outcomes] == [later, None]


def test_a_copy_of_a_step_shares_no_list():
    step = Step("guard", None, roles=["admin"])
    other = step.copy()
    other.roles.append("owner")
    assert (step.roles, other.roles) == (["admin"], ["admin", "owner"])
