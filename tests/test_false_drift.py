"""What looks like drift and is none, each beside the real drift that it must not hide."""

import json

import pytest

from tests.support import catalog_of, write_files
from unwind_analysis import audit, fixing
from unwind_analysis.text import apply_edits

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
LAMP = {"$ref": "#/components/schemas/Lamp"}


def fields(*required, **properties):
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {})}


def operation(takes=None, gives=None, **query):
    def content(schema):
        return {"content": {"application/json": {"schema": schema}}} if schema else {}

    return {
        "parameters": [{"name": name, "in": "query", "schema": schema} for name, schema in query.items()],
        "responses": {"200": {"description": "Done", **content(gives)}},
        **({"requestBody": content(takes)} if takes else {}),
    }


def compared(root, files, paths, **schemas):
    document = {"openapi": "3.0.3", "info": {}, "paths": paths, "components": {"schemas": schemas}}
    return catalog_of(write_files(root, {**files, "openapi.json": json.dumps(document, indent=1)}))


def told(catalog):
    found = (one.diagnostic for one in (*audit.differences(catalog), *audit.endpoint_differences(catalog)))
    return sorted(f"{one.severity} {one.code} {one.subject}" for one in found if one.severity != "hint")


FASTAPI = """
from typing import Literal
from fastapi import FastAPI
from pydantic import BaseModel

app = FastAPI()

class Lamp(BaseModel):
    kind: Literal["lamp"] = "lamp"
    name: str
    watts: int = 40

class Wrapped(BaseModel):
    ok: bool
    data: Lamp

"""
WHOLE = fields("kind", "name", "watts", kind={**STRING, "enum": ["lamp"]}, name=STRING, watts=INTEGER)


def fastapi(signature):
    return {"main.py": f'{FASTAPI}@app.post("/lamps")\ndef add{signature}: ...\n'}


def test_a_field_with_a_default_is_always_sent_and_a_tag_is_always_needed(root):
    paths = {"/lamps": {"post": operation(WHOLE, WHOLE)}}
    catalog = compared(root, fastapi("(lamp: Lamp) -> Lamp"), paths)
    assert told(catalog) == ["warning required-mismatch POST /lamps body.watts"]


def test_an_envelope_is_one_finding_whose_fix_keeps_the_shared_schema(root):
    lamp = {**WHOLE, "properties": {**WHOLE["properties"], "name": INTEGER}}
    catalog = compared(root, fastapi("() -> Wrapped"), {"/lamps": {"post": operation(gives=LAMP)}}, Lamp=lamp)
    assert told(catalog) == [
        "warning type-mismatch Lamp.name",
        "warning type-mismatch POST /lamps response 200",
    ]
    edits = fixing.edits_of([one.fix for one in audit.differences(catalog)])
    mended = apply_edits(catalog.analysis.texts["openapi.json"], edits).data
    assert json.loads(mended)["components"]["schemas"] == {"Lamp": WHOLE}
    assert told(catalog_of(write_files(root, {"openapi.json": mended}))) == []


def test_an_envelope_that_only_the_document_has_is_one_finding(root):
    paths = {"/lamps": {"post": operation(gives=fields(code=INTEGER, data=WHOLE))}}
    catalog = compared(root, fastapi("() -> Lamp"), paths)
    assert told(catalog) == ["warning type-mismatch POST /lamps response 200"]


@pytest.mark.parametrize(
    ("signature", "query", "count"),
    [
        ("a: bool = False", {"a": {**STRING, "enum": ["true", "false"]}}, 0),
        ("a: int | str = 1", {"a": STRING}, 0),
        ("a: int | str = 1", {"a": INTEGER}, 0),
        ("a: Literal['on', ''] = ''", {"a": {**STRING, "enum": ["on"]}}, 0),
        ("a: int = 1, b: int = 1", dict.fromkeys("ab", STRING), 2),
        (", ".join(f"{name}: int = 1" for name in "abcde"), dict.fromkeys("abcde", STRING), 0),
    ],
)
def test_parameters_are_text(root, signature, query, count):
    catalog = compared(root, fastapi(f"({signature})"), {"/lamps": {"post": operation(**query)}})
    assert len(told(catalog)) == count


def test_a_java_class_sends_every_field(root):
    code = """
        import org.springframework.web.bind.annotation.*;

        @RestController
        class Lamps {
            record Lamp(String name, int watts) {}

            @GetMapping("/lamps")
            Lamp one() { return new Lamp("desk", 40); }
        }
    """
    paths = {"/lamps": {"get": operation(gives=fields("name", "watts", name=STRING, watts=STRING))}}
    catalog = compared(root, {"src/main/java/Lamps.java": code}, paths)
    assert told(catalog) == ["warning type-mismatch GET /lamps response 200.watts"]


def test_a_problem_detail_has_its_own_status(root):
    code = """
        import org.springframework.http.*;
        import org.springframework.web.bind.annotation.*;

        @RestController
        class Lamps {
            @ResponseStatus(HttpStatus.CREATED)
            @PostMapping("/lamps")
            void add(@RequestParam(required = false) String name) {
                if (name == null) throw new IllegalStateException();
            }

            @ExceptionHandler(IllegalStateException.class)
            ProblemDetail refuse() { return ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, "Taken"); }
        }
    """
    paths = {"/lamps": {"post": {**operation(name=STRING), "responses": {"201": {}}}}}
    catalog = compared(root, {"src/main/java/Lamps.java": code}, paths)
    assert told(catalog) == ["info undocumented-status POST /lamps response 409"]


def test_rails_wraps_a_flat_body_and_permit_only_lets_through(root):
    files = {
        "config/routes.rb": "Rails.application.routes.draw do\n  resources :lamps, only: :update\nend\n",
        "app/controllers/lamps_controller.rb": """
            class LampsController < ActionController::API
              def update
                lamp = params.require(:lamp).permit(:name, shade: {})
                lamp[:shade][:colour]
                head :ok
              end
            end
        """,
    }
    body = fields("name", name=STRING, watts=INTEGER, shade=fields(colour=STRING, width=INTEGER))
    assert told(compared(root, files, {"/lamps/{id}": {"patch": operation(body)}})) == [
        "info required-mismatch PATCH /lamps/{id} body.name",
        "warning missing-field PATCH /lamps/{id} body.watts",
    ]


def test_rest_framework_filters_one_item_and_lets_a_serializer_rewrite_its_input(root):
    files = {
        "settings.py": 'ROOT_URLCONF = "urls"\nINSTALLED_APPS = ["rest_framework"]\n',
        "urls.py": """
            from django.urls import path
            from rest_framework import filters, generics, serializers

            class Lamp(serializers.Serializer):
                watts = serializers.IntegerField(required=False)
                shade = serializers.ChoiceField(["red"], allow_blank=True, required=False)

                def run_validation(self, data):
                    return super().run_validation(by_label(data))

            class Lamps(generics.ListCreateAPIView):
                serializer_class = Lamp
                filter_backends = [filters.OrderingFilter]

            class One(generics.RetrieveAPIView):
                serializer_class = Lamp
                filter_backends = [filters.OrderingFilter]

            urlpatterns = [path("lamps/", Lamps.as_view()), path("lamps/<pk>/", One.as_view())]
        """,
    }
    adding = operation(fields(watts=STRING, shade={**STRING, "enum": ["red"]}))
    paths = {
        "/lamps/": {"get": operation(ordering=STRING), "post": {**adding, "responses": {"201": {}}}},
        "/lamps/{pk}/": {"get": operation(ordering=STRING, room=STRING)},
    }
    assert told(compared(root, files, paths)) == [
        "info missing-parameter GET /lamps/{pk}/ query.room",
        "info type-mismatch POST /lamps/ body.watts",
    ]


def test_nest_checks_what_a_transform_gives_and_leaves_an_upload_to_the_handler(root):
    code = """
        import { Body, Controller, Module, Put, UploadedFile, UseInterceptors } from "@nestjs/common";
        import { ValidationPipe } from "@nestjs/common";
        import { NestFactory } from "@nestjs/core";
        import { FileInterceptor } from "@nestjs/platform-express";
        import { Transform } from "class-transformer";
        import { IsNumberString } from "class-validator";

        class Lamp {
          @Transform(({ value }) => String(value)) @IsNumberString() watts: number;
          @IsNumberString() volts: number;
        }

        @Controller()
        class Lamps {
          @Put("lamp") set(@Body() lamp: Lamp) {}
          @Put("photo") @UseInterceptors(FileInterceptor("file")) photo(@UploadedFile() file) {}
        }

        @Module({ controllers: [Lamps] })
        class App {}

        const app = await NestFactory.create(App);
        app.useGlobalPipes(new ValidationPipe());
    """
    number = {"type": "number"}
    paths = {
        "/lamp": {"put": operation(fields("watts", "volts", watts=number, volts=number))},
        "/photo": {"put": operation(fields("file", file=STRING))},
    }
    assert told(compared(root, {"main.ts": code}, paths)) == [
        "info required-mismatch PUT /photo body.file",
        "info type-mismatch PUT /lamp body.watts",
        "warning type-mismatch PUT /lamp body.volts",
    ]


def test_a_bare_object_in_a_go_document_is_any_value(root):
    code = """
        package main

        import "github.com/gin-gonic/gin"

        type reply struct {
            ID   interface{} `json:"id"`
            Name string      `json:"name"`
        }

        func main() {
            r := gin.New()
            r.GET("/lamps", func(c *gin.Context) { c.JSON(200, reply{ID: "a", Name: "desk"}) })
            r.Run()
        }
    """
    answers = {"200": {"schema": fields(id={"type": "object"}, name=INTEGER)}}
    document = {"swagger": "2.0", "info": {}, "paths": {"/lamps": {"get": {"responses": answers}}}}
    files = {"go.mod": "module lamps\n", "main.go": code, "swagger.json": json.dumps(document)}
    catalog = catalog_of(write_files(root, files))
    assert told(catalog) == ["warning type-mismatch GET /lamps response 200.name"]
