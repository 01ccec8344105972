"""Each service of a monorepo has a boot and details of its own, unless it is wired to another."""

import random

import pytest

from tests.support import catalog_of, express_app, titles, write_files
from unwind_analysis.catalog import Catalog
from unwind_analysis.project import Project
from unwind_analysis.text import Text

NAMES = [f"s{number}" for number in range(10)]
# In each, the first file holds the path. `NAME` stands for the service's name.
APPLICATIONS = {
    "express": {
        "app.js": express_app('app.get("/NAME", require("./orders"));'),
        "orders.js": """
            const { model, Schema } = require("mongoose");
            const Order = model("Order", new Schema({ NAME: String }));
            module.exports = async (req, res) => res.json(await Order.find({ id: req.query.NAME }));
        """,
        "package.json": '{"name": "NAME"}',
    },
    "django": {
        "shop/urls.py": """
            from django.urls import path
            from shop.views import orders
            urlpatterns = [path("NAME", orders)]
        """,
        "shop/views.py": """
            from django.views.decorators.http import require_GET
            from shop.models import Order
            @require_GET
            def orders(request):
                return Order.objects.filter(id=request.GET["NAME"]).count()
        """,
        "shop/models.py": """
            from django.db import models
            class Order(models.Model):
                NAME = models.TextField()
        """,
        "shop/settings.py": 'ROOT_URLCONF = "shop.urls"\nINSTALLED_APPS = ["shop"]\n',
        "shop/__init__.py": "",
        "requirements.txt": "django\n",
    },
    "rails": {
        "config/routes.rb": 'Rails.application.routes.draw do\n  get "/NAME", to: "orders#index"\nend\n',
        "config/application.rb": 'require "rails"\nclass Shop < Rails::Application\nend\n',
        "app/controllers/orders_controller.rb": """
            class OrdersController < ActionController::API
              def index
                render json: Order.where(id: params[:NAME])
              end
            end
        """,
        "app/models/order.rb": "class Order < ActiveRecord::Base\nend\n",
        "db/schema.rb": """
            ActiveRecord::Schema.define do
              create_table "orders" do |t|
                t.string "NAME"
              end
            end
        """,
        "Gemfile": 'gem "rails"\n',
    },
    "gin": {
        "main.go": """
            package main
            import (
                "github.com/gin-gonic/gin"
                "shop/orders"
            )
            func main() {
                r := gin.New()
                r.GET("/NAME", orders.List)
            }
        """,
        "orders/orders.go": """
            package orders
            import (
                "github.com/gin-gonic/gin"
                "gorm.io/gorm"
            )
            type Order struct {
                gorm.Model
                Note string `gorm:"column:NAME"`
            }
            func List(c *gin.Context) { c.String(200, c.Query("NAME")) }
        """,
        "go.mod": "module shop\n",
    },
    "spring": {
        "web/src/main/java/shop/Orders.java": """
            package shop;
            import org.springframework.web.bind.annotation.*;
            @RestController
            class Orders {
                @GetMapping("/NAME") Order list(@RequestParam String NAME) { return null; }
            }
        """,
        "web/src/main/java/shop/Order.java": """
            package shop;
            import jakarta.persistence.*;
            @Entity
            class Order { @Id Long id; String NAME; }
        """,
        "web/pom.xml": "<project><artifactId>web</artifactId></project>",
        "main/src/main/java/shop/Shop.java": """
            package shop;
            import org.springframework.boot.autoconfigure.SpringBootApplication;
            @SpringBootApplication
            class Shop {}
        """,
        "main/pom.xml": "<project><artifactId>NAME</artifactId><dependencies>"
        "<dependency><artifactId>web</artifactId></dependency></dependencies></project>",
        "pom.xml": "<project><artifactId>parent</artifactId></project>",
    },
}
ROUTER = 'module.exports = require("express").Router().get("/health", (req, res) => res.end());\n'


def copies(files, names):
    return {
        f"services/{name}/{path}": text.replace("NAME", name)
        for name in names
        for path, text in files.items()
    }


def node_package(name, *lines):
    return {
        f"{name}/package.json": f'{{"name": "{name}"}}',
        f"{name}/index.js": express_app(f'app.get("/{name}", () => {{}});', *lines, "module.exports = app;"),
    }


def outcome(analysis):
    routing = analysis.routing
    return [f"{one.service} {one.title}" for one in routing.routes] + [
        f"{one.kind} {one.title}" for one in routing.surfaces
    ]


def contracts(project):
    catalog = Catalog(project.analyse(), project.details)
    return {route.file.split("/")[1]: catalog.contract(route) for route in catalog.analysis.routing.routes}


def edit(project, path, old, new):
    project.workspace.set_buffer(path, Text(project.workspace.text(path).data.replace(old, new)))


@pytest.mark.parametrize("framework", APPLICATIONS)
def test_copies_are_kept_apart_and_an_edit_costs_one_of_them(tmp_path, framework):
    files = APPLICATIONS[framework]
    one = Project(write_files(tmp_path / "one", copies(files, NAMES[:1])))
    project = Project(write_files(tmp_path / "ten", copies(files, NAMES)))
    contracts(one)
    parameters = {name: [field.name for field in own.parameters] for name, own in contracts(project).items()}
    assert parameters == {name: [name] for name in NAMES}
    assert project.work["steps"] <= len(NAMES) * one.work["steps"]
    assert project.details.steps <= len(NAMES) * one.details.steps
    analysis = project.analyse()
    assert titles(analysis) == [f"GET /{name}" for name in NAMES]
    assert len(analysis.routing.services) == len(NAMES)
    entities = Catalog(analysis, project.details).entities
    assert [
        (own.at.path.split("/")[1], set(NAMES) & {c.column for c in own.columns}) for own in entities
    ] == [(name, {name}) for name in NAMES]

    before = project.work.copy()
    edit(project, f"services/s3/{next(iter(files))}", b's3"', b'moved"')
    contracts(project)
    done, edited = project.work - before, project.analyse()
    assert (done["attempts"], done["contracts"]) == (1, 1)
    assert done["steps"] <= one.work["steps"]
    pairs = zip(analysis.routing.routes, edited.routing.routes, strict=True)
    assert [new.title for old, new in pairs if old is not new] == ["GET /moved"]


def test_a_module_edit_or_a_new_file_leaves_other_services_alone(tmp_path):
    project = Project(write_files(tmp_path, copies(APPLICATIONS["express"], NAMES[:3])))
    contracts(project)
    before = project.work.copy()
    edit(project, "services/s1/orders.js", b"module.exports", b"const limit = 1;\nmodule.exports")
    project.workspace.set_buffer("services/s1/more.js", Text(b"exports.more = 1;\n"))
    contracts(project)
    assert (project.work - before)["contracts"] == 1


def test_a_shared_router_is_mounted_and_not_reported_by_the_service_that_does_not_use_it(tmp_path):
    shared = {"health/package.json": '{"name": "health"}', "health/index.js": ROUTER}
    files = node_package("a") | node_package("b", 'app.use("/b", require("health"));') | shared
    assert outcome(Project(write_files(tmp_path, files)).analyse()) == [
        "a GET /a",
        "b GET /b",
        "b GET /b/health",
    ]


def test_a_shared_package_without_routes_joins_no_services_and_has_its_entities_once(tmp_path):
    shared = {
        "db/package.json": '{"name": "db"}',
        "db/index.js": 'const { model, Schema } = require("mongoose");\nexports.prefix = "/v1";\n'
        'model("Order", new Schema({ total: Number }));\n',
    }
    uses = 'app.get(require("db").prefix, () => {});'
    project = Project(write_files(tmp_path, node_package("a", uses) | node_package("b", uses) | shared))
    assert [one.name for one in Catalog(project.analyse(), project.details).entities] == ["Order"]
    assert project.work["boots"] == 2
    edit(project, "db/index.js", b"/v1", b"/v2")
    assert outcome(project.analyse()) == ["a GET /a", "a GET /v2", "b GET /b", "b GET /v2"]


def test_only_the_services_that_are_wired_together_are_joined(tmp_path):
    files = node_package("a") | node_package("b", 'app.use("/b", require("a"));') | node_package("c")
    project = Project(write_files(tmp_path, files))
    assert outcome(project.analyse()) == ["b GET /b", "b GET /b/a", "c GET /c"]
    boots = project.work["boots"]
    edit(project, "c/index.js", b'"/c"', b'"/d"')
    assert outcome(project.analyse())[-1] == "c GET /d"
    assert project.work["boots"] == boots + 1


def test_services_join_and_part_as_a_fresh_scan_has_them(tmp_path):
    chance, names = random.Random(9), "abc"
    files = {path: text for name in names for path, text in node_package(name).items()}
    project = Project(write_files(tmp_path, files | {"health/package.json": '{"name": "health"}'}))
    for _ in range(25):
        name, other = chance.sample(names, 2)
        versions = [
            node_package(name),
            node_package(name, f'app.use("/in", require("{other}"));'),
            node_package(name, f'require("../{other}").get("/added", () => {{}});'),
            node_package(name, 'app.use("/in", require("health"));'),
            {f"{name}/index.js": ROUTER},
            {"health/index.js": chance.choice([ROUTER, "", ""])},
        ]
        write_files(tmp_path, written := chance.choice(versions))
        project.workspace.refresh(written)
        assert outcome(project.analyse()) == outcome(Project(tmp_path).analyse())


def test_like_named_tables_and_their_changes_stay_with_their_own_service(tmp_path):
    files = {
        "package.json": '{"name": "NAME"}',
        "schema.sql": "CREATE TABLE orders (id int, status text CHECK (status IN ('new', 'paid')));\n",
        "app.js": express_app(
            'const pool = new (require("pg").Pool)();',
            """app.post("/NAME", () => pool.query("UPDATE orders SET status = 'paid'"));""",
        ),
    }
    catalog = catalog_of(write_files(tmp_path, copies(files, NAMES[:2])))
    changes = [[change.at.path for change in one.lifecycles[0].transitions] for one in catalog.entities]
    assert changes == [["services/s0/app.js"], ["services/s1/app.js"]]
    for route in catalog.analysis.routing.routes:
        assert f"table:services/{route.service}/schema.sql:orders" in catalog.flow(route).model_dump_json()


def test_a_service_takes_its_settings_from_a_configuration_server_beside_it(tmp_path):
    files = {
        f"{name}/{path}": text.replace("NAME", name)
        for name in ("orders", "config")
        for path, text in APPLICATIONS["spring"].items()
    }
    files["orders/main/src/main/resources/bootstrap.properties"] = (
        "spring.application.name=orders\nspring.cloud.config.uri=http://config\n"
    )
    files["config/main/src/main/resources/shared/orders.properties"] = "server.servlet.context-path=/shop\n"
    write_files(tmp_path, files)
    assert sorted(titles(Project(tmp_path).analyse())) == ["GET /config", "GET /shop/orders"]


def test_a_gem_with_an_application_in_a_script_is_mounted_by_the_application_within_it(tmp_path):
    files = {
        "Gemfile": "gemspec\n",
        "jobs.gemspec": "",
        "scripts/types.rb": "class Stub < Rails::Application\nend\n",
        "lib/jobs.rb": "module Jobs\n  class Engine < ::Rails::Engine\n  end\nend\n",
        "config/routes.rb": 'Jobs::Engine.routes.draw do\n  get "/queues", to: "queues#index"\nend\n',
        "demo/config.ru": "",
        "demo/config/application.rb": APPLICATIONS["rails"]["config/application.rb"],
        "demo/config/routes.rb": 'Rails.application.routes.draw do\n  mount Jobs::Engine => "/jobs"\nend\n',
    }
    assert titles(Project(write_files(tmp_path, files)).analyse()) == ["GET /jobs/queues"]
