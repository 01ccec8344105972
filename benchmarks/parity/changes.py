"""Changes to ihatemoney's behaviour that leave its routes and tables as they are."""

from typing import NamedTuple


class Change(NamedTuple):
    """The first `old` in the file becomes `new`."""

    title: str
    file: str
    old: str
    new: str


_API = "api/common.py"

CHANGES = (
    Change("A new member is answered with 200", _API, "return member.id, 201", "return member.id, 200"),
    Change("Any password opens a project", _API, "check_password_hash(project.password, auth.password)", "1"),
    Change("A deleted bill stays", "models.py", "db.session.delete(bill)", "pass"),
    Change("An update keeps a bill's old text", "forms.py", "bill.what = self.what.data", "pass"),
    Change("A member's default weight is 2", "forms.py", '_("Weight"), default=1', '_("Weight"), default=2'),
    Change("A weight of 0.09 is taken", "forms.py", "NumberRange(min=0.1,", "NumberRange(min=0.01,"),
    Change("A day's bills are listed oldest first", "models.py", "Bill.id.desc()", "Bill.id.asc()"),
    Change(
        "Shares ignore weights", "models.py", "ower.weight * bill.converted_amount", "bill.converted_amount"
    ),
    Change("A member's name may be taken twice", "forms.py", "not self.edit\n", "False\n"),
    Change("A member with bills is deleted for good", "models.py", "not person.has_bills()", "True"),
)
