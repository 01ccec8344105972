"""Drift from a saved Spec while typing."""

import json

from tests.support import write_files
from unwind_analysis.project import Project

PRODUCTS, SPEC = "src/routes/products.ts", "docs/unwind/spec.json"


async def test_an_edit_parts_from_the_spec_and_the_fix_patches_it(unstarted):
    editor = unstarted
    (editor.root / "openapi.yaml").unlink()
    before = json.dumps(Project(editor.root).spec().to_data(), indent=2)
    write_files(editor.root, {SPEC: before})
    await editor.start()
    assert await editor.diagnostics(PRODUCTS) == []
    editor.replace(PRODUCTS, "name: z.string().min(1)", "name: z.string().min(7)")
    assert await editor.diagnostics(PRODUCTS) == [("bound-mismatch", "name")]
    (found,) = editor.client.diagnostics[editor.uri(PRODUCTS)]
    other = found.related_information[0].location
    assert editor.shown(other.uri, other.range) == (SPEC, "1")
    actions = await editor.actions(PRODUCTS, "name: z")
    editor.apply(actions[f"Give NewProduct.name minLength 7 in {SPEC}"].edit)
    assert await editor.diagnostics(PRODUCTS) == []
    assert editor.text(SPEC).replace('"minLength": 7', '"minLength": 1') == before
