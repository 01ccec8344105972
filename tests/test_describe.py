"""`unwind describe`, with a scripted model."""

import json

import pytest

from tests.scripted_model import ScriptedModel, write_settings
from tests.support import express_app, in_process, write_files

pytestmark = pytest.mark.usefixtures("own_home")

SPEC = "docs/unwind/spec.json"
PRICING = (
    "exports.discounted = function discounted(total) {\n  return total > 100 ? total * 0.9 : total;\n};\n"
)
RULE = "Above 100, take a tenth off."


@pytest.fixture
def model(root, own_home):
    route = (
        'app.get("/price", (req, res) => res.json(require("./services/pricing").discounted(req.query.n)));'
    )
    write_files(root, {"app.js": express_app(route), "services/pricing.js": PRICING})
    with ScriptedModel() as server:
        write_settings(**server.settings())
        yield server


def discounted(root):
    return next(
        one for one in json.loads((root / SPEC).read_text())["operations"] if one["name"] == "discounted"
    )


def describe(root, *options):
    return in_process("describe", root, "--operation", "discounted", *options)


def test_a_rule_is_stored_as_inferred_and_follows_its_source(root, model):
    model.script += ["```js\nf()\n```", f"{RULE}\n", "Above 200."]
    assert "would be sent" in describe(root, "--plan") and not model.requests
    assert "Drafted 1 of 1 rule." in describe(root)
    assert "total * 0.9" in model.prompts[0] and "express" not in model.prompts[0]
    assert "has not changed since its draft" in describe(root)
    write_files(root, {"services/pricing.js": PRICING.replace("100", "200")})
    assert "refused" not in in_process("spec", root, "-o", root / SPEC)
    assert discounted(root)["rule"] == RULE
    describe(root)
    origins = [one["origin"] for one in discounted(root)["provenance"]]
    assert (discounted(root)["rule"], origins) == ("Above 200.", ["scanned", "inferred"])


def test_a_person_s_rule_is_never_replaced(root, model):
    def edit_meanwhile():
        (root / SPEC).write_text((root / SPEC).read_text().replace(RULE, "Mine."))
        return "Another draft."

    model.script += [RULE, edit_meanwhile]
    describe(root)
    assert "Drafted 0 of 1 rule." in describe(root, "--again")
    assert "a person wrote its rule" in describe(root, "--again")
    assert (discounted(root)["rule"], len(model.requests)) == ("Mine.", 2)


def test_nothing_is_sent_or_stored_without_a_model_or_for_a_wrong_name(root, model):
    assert "refused: there is no operation 'other'" in describe(root, "--operation", "other")
    write_settings()
    assert "refused: no model is set" in describe(root)
    assert not model.requests and not (root / SPEC).exists()
