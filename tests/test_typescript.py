"""An edit within a type or a field's decorators reaches the payloads, and leaves start-up alone."""

from pathlib import Path

import pytest

from tests.spec_text import as_text, spell_spec
from tests.support import write_files
from unwind_analysis.project import Project
from unwind_analysis.text import Text

MAIN = """
import { Body, Controller, Module, Post, ValidationPipe } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { MaxLength } from "class-validator";
interface Receipt { total: number }
class Order { @MaxLength(5) code: string; }
@Controller()
class Orders {
  @Post() add(@Body(ValidationPipe) order: Order): Promise<Receipt[]> { return order.send(); }
}
@Module({ controllers: [Orders] })
class AppModule {}
NestFactory.create(AppModule).then((app) => app.listen(3000));
"""


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("total: number", "total?: string; paid: boolean", "{total?: string, paid: boolean}"),
        ("MaxLength(5)", "MaxLength(9)", "maxLength=9"),
        ("Receipt[]", "Receipt | null", "201: Receipt | null"),
    ],
)
def test_an_edit_reaches_the_payloads_without_a_boot(
    tmp_path: Path, before: str, after: str, expected: str
) -> None:
    project = Project(write_files(tmp_path, {"main.ts": MAIN}))
    assert expected not in as_text(spell_spec(project.spec().to_data()))
    project.workspace.set_buffer("main.ts", Text.of(MAIN.replace(before, after)))
    assert expected in as_text(spell_spec(project.spec().to_data()))
    assert project.work["boots"] == 1
