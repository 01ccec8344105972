import pytest
from hypothesis import given
from hypothesis import strategies as st

from unwind_model.scenarios import Scrub
from unwind_play.parity.patterns import Comparer
from unwind_play.parity.scrubbing import scrubbed
from unwind_play.scenarios import names
from unwind_play.scenarios.places import is_selected, place_of, spelled
from unwind_play.scenarios.variables import escaped, filled

VALUES = {"id": 7, "name": "a.c"}
# A pattern, what it matches, and what it does not. The kits' own runners are held to these too.
CASES = [
    (1, [1, 1.0], [True, "1", 2, None]),
    (0.3, [0.1 + 0.2], [0.3001]),
    (None, [None], [0, "", False]),
    (True, [True], [1, "true"]),
    ("a.c", ["a.c"], ["abc", "a.c\n", None]),
    ("${id}", [7], ["7", 8]),
    ("n${id}-${name}", ["n7-a.c"], ["n7-abc"]),
    ("${$}{id}", ["${id}"], [7, "7"]),
    ("$${id}", ["$7"], ["${id}"]),
    ("${any}", [None, 0, [], {}], []),
    ("${any.integer}", [3, 3.0], [3.5, True, "3"]),
    ("${any.number}", [3, 3.5], [True, "3"]),
    ("${any.string}", ["", "a"], [1, None]),
    ("${any.boolean}", [False], [0]),
    ("${any.array}", [[]], [{}]),
    ("${any.object}", [{}], [[], None]),
    ("${any.id}", [1, "a"], ["", None, 1.5]),
    ("${any.token}", ["a b"], ["", 1]),
    ("${any.uuid}", ["123e4567-e89b-12d3-a456-426614174000"], ["123e4567"]),
    ("${any.date}", ["2020-01-02"], ["2020-01-02T03:04:05Z"]),
    ("${any.time}", ["2020-01-02T03:04:05.6Z", "Thu, 02 Jan 2020 03:04:05 GMT"], ["2020-01-02", 1577934245]),
    ("/a/${any.integer}", ["/a/12"], ["/a/b", "/a/12/"]),
    ({"a": 1}, [{"a": 1, "b": 2}], [{}, [], {"a": 2}]),
    ({"a": "${absent}"}, [{}], [{"a": None}]),
    ({"a": "${any}"}, [{"a": None}], [{}]),
    ({"a": "${ignored}"}, [{}, {"a": 1}], [[]]),
    ({"k${id}": 1}, [{"k7": 1}], [{"k8": 1}]),
    ({"${$}each": 1}, [{"$each": 1}], [[1]]),
    ([1, 2], [[1, 2]], [[2, 1], [1], [1, 2, 3]]),
    ({"$unordered": [1, 2, 2]}, [[2, 1, 2]], [[1, 2], [1, 1, 2], [1, 2, 2, 3], {}]),
    ({"$unordered": ["${any}", 1]}, [[1, 2]], [[2, 2]]),
    ({"$contains": [{"a": 1}, {"a": 1}]}, [[{"a": 1}, 0, {"a": 1, "b": 2}]], [[{"a": 1}, {"a": 2}]]),
    ({"$each": "${any.integer}", "$length": 2}, [[1, 2]], [[1], [1, "2"]]),
    ({"$each": 1}, [[]], [None]),
]

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("a${}", max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize(("pattern", "fitting", "others"), CASES, ids=str)
def test_a_pattern_matches_what_it_should(pattern, fitting, others):
    fits = Comparer(VALUES).fits
    assert [fits(pattern, one) for one in (*fitting, *others)] == [True] * len(fitting) + [False] * len(
        others
    )


def test_an_exact_pattern_names_each_further_key():
    found = Comparer({}, is_exact=True).differences({"a": {"b": 1}}, {"a": {"b": 1, "c d": 2}})
    assert [(one.subject, one.actual) for one in found] == [('$.a["c d"]', 2)]


def test_a_missing_item_is_told_by_the_one_nearest_to_it():
    found = Comparer({}).differences({"$contains": [{"a": 1, "b": 2}]}, [{"a": 0, "b": 0}, {"a": 1, "b": 3}])
    assert [one[:3] for one in found] == [("$[1].b", 2, 3)]


@given(st.text("a${}$"))
def test_an_escaped_text_stays_text(text):
    assert filled(escaped(text), {"a": 1}) == text
    assert Comparer({"a": 1}).fits(escaped(text), text)


@given(JSON, st.sampled_from(list(Scrub.model_fields)), st.sampled_from(["$", "a", "$[*]", "$.b[0]"]))
def test_a_scrubber_only_loosens_and_twice_is_once(value, kind, place):
    def literal(data):
        if isinstance(data, dict):
            return {key: literal(one) for key, one in data.items()}
        if isinstance(data, list):
            return list(map(literal, data))
        return escaped(data) if isinstance(data, str) else data

    scrub = Scrub.model_validate({kind: place})
    once = scrubbed(literal(value), scrub)
    assert Comparer({}, is_exact=True).fits(once, value)
    assert scrubbed(once, scrub) == once


@given(st.lists(st.integers(0, 99) | st.text(max_size=4), max_size=4))
def test_a_place_is_read_as_it_is_spelled(place):
    assert place_of(spelled(tuple(place))) == tuple(place)


@pytest.mark.parametrize(
    ("selector", "selected"),
    [("id", [1, 1, 0]), ("$.id", [1, 0, 0]), ("$.items[*].id", [0, 1, 0]), ("$..[0].*", [0, 1, 1])],
)
def test_selectors(selector, selected):
    places = [("id",), ("items", 0, "id"), ("items", 0, "valid")]
    assert [is_selected(one, [selector]) for one in places] == selected


def test_what_names_say():
    secrets = ["password", "new_password2", "accessToken", "X-API-Key", "JSESSIONID", "client_secret"]
    others = ["passenger", "tokenType", "password_changed_at", "author", "keyword", "sessionTitle", "key"]
    assert list(filter(names.is_secret, secrets + others)) == secrets
    ids = ["id", "_id", "userID", "tagIds"]
    assert list(filter(names.is_id, [*ids, "paid", "valid"])) == ids
    alike = [
        ("productId", "products"),
        ("category_id", "categories"),
        ("boxId", "boxes"),
        ("status", "statuses"),
    ]
    assert all(names.stem_of(one) == names.stem_of(other) for one, other in alike)
