"""What is edited: a repository in five languages with two branches, and a second folder beside it."""

import os
import shutil
import subprocess
from pathlib import Path

from unwind_analysis.project import Project
from unwind_server.documents import to_text

BRANCHES = ("main", "next")
# Nothing edits this file, so a request about it always has an answer.
STEADY = "steady/main.py"

_SHOP = Path(__file__).parents[2] / "examples" / "shop"
_FASTAPI = """from fastapi import FastAPI

app = FastAPI()


@app.get("/{0}")
def {0}(verbose: bool = False):
    return {{"ok": True}}
"""
_FILES = {
    STEADY: _FASTAPI.format("steady"),
    "billing/main.py": """from fastapi import FastAPI
from api.invoices import router

app = FastAPI()
app.include_router(router, prefix="/v1")
""",
    "billing/api/invoices.py": """from fastapi import APIRouter, HTTPException
from api.models import Invoice, NewInvoice, session

router = APIRouter(prefix="/invoices")


@router.post("/", status_code=201)
def create(invoice: NewInvoice) -> NewInvoice:
    if invoice.cents < 0:
        raise HTTPException(400)
    return invoice


@router.get("/{id}")
def read(id: int):
    session.add(Invoice(cents=0))
    return session.get(Invoice, id)
""",
    "billing/api/models.py": """from pydantic import BaseModel
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

session = Session()


class Base(DeclarativeBase):
    pass


class Invoice(Base):
    __tablename__ = "invoices"
    id: Mapped[int] = mapped_column(primary_key=True)
    cents: Mapped[int]


class NewInvoice(BaseModel):
    cents: int
    note: str | None = None
""",
    "stock/go.mod": "module stock\n\nrequire github.com/go-chi/chi/v5 v5.0.0\n",
    "stock/main.go": """package main

import (
	"net/http"

	"github.com/go-chi/chi/v5"
)

func item(w http.ResponseWriter, r *http.Request) {
	w.WriteHeader(204)
}

func main() {
	r := chi.NewRouter()
	r.Get("/items/{id}", item)
	http.ListenAndServe(":80", r)
}
""",
    "blog/Gemfile": 'gem "rails"\n',
    "blog/config/routes.rb": "Rails.application.routes.draw do\n  resources :posts, only: [:create]\nend\n",
    "blog/app/controllers/posts_controller.rb": """class PostsController < ActionController::API
  def create
    params.require(:post).permit(:title)
    head :created
  end
end
""",
    "pets/src/main/java/Pets.java": """import org.springframework.web.bind.annotation.*;

@RestController
@RequestMapping("/pets")
class Pets {
  @GetMapping("/{id}")
  String one(@PathVariable long id) { return "pet"; }
}
""",
}


def build(folder: Path) -> tuple[Path, Path]:
    """Return the repository and the second folder."""
    repository, second = folder / "répo one", folder / "second"
    shutil.copytree(_SHOP, repository / "shop", ignore=shutil.ignore_patterns("node_modules", ".*", "*.md"))
    for name, content in _FILES.items():
        write(repository / name, content)
    write(second / "app.py", _FASTAPI.format("second"))
    saved = to_text(Project(repository).spec().to_data(), is_json=True)
    write(repository / "docs/unwind/spec.json", saved)
    git(repository, "init", "--initial-branch", BRANCHES[0])
    _commit(repository)
    git(repository, "switch", "--create", BRANCHES[1])
    (repository / "shop/src/routes/coupons.ts").unlink()
    (repository / "billing/api").rename(repository / "billing/web")
    for name in ("billing/main.py", "billing/web/invoices.py", "shop/src/routes/orders.ts"):
        content = (repository / name).read_text()
        write(repository / name, content.replace("from api.", "from web.").replace("/pay", "/settle"))
    _commit(repository)
    return repository, second


def write(file: Path, content: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content, encoding="utf-8")


def git(repository: Path, *arguments: str) -> None:
    apart = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    author = ("-c", "user.name=Soak", "-c", "user.email=soak@example.com")
    subprocess.run(["git", *author, *arguments], cwd=repository, env=apart, check=True, capture_output=True)


def _commit(repository: Path) -> None:
    git(repository, "add", "--all")
    git(repository, "commit", "--message", "Soak")
