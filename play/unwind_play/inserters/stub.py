"""What a new handler is made of in any framework: its names, its id comment and its hole."""

import json
import keyword
import re
from dataclasses import dataclass

from unwind_analysis.routing import templates
from unwind_analysis.text import Text
from unwind_model.ids import endpoint_id
from unwind_play.holes import END, ID_MARKER, SENTINEL, opening_marker, unused_id


@dataclass(frozen=True)
class Stub:
    """`base` is the path of the router that `receiver` names, and `own_path` the rest."""

    method: str
    base: str
    own_path: str
    receiver: str
    file: str
    text: Text

    @property
    def path(self) -> str:
        full = templates.display(templates.with_unique_names(self.base + self.own_path))
        return (full if self.file.endswith(".py") else full.rstrip("/")) or "/"

    @property
    def words(self) -> list[str]:
        """Return the words of a name that the file does not have yet, such as `get orders by id`."""
        spoken = re.sub(
            r"\{([^{}]*)\}", r"/by/\1", self.path if self.own_path in ("", "/") else self.own_path
        )
        words = [self.method.lower(), *(word.lower() for word in re.findall(r"[A-Za-z][a-z0-9]*", spoken))]
        while "_".join(words).encode() in self.text.data:
            words.append("new")
        return words

    @property
    def camel_name(self) -> str:
        first, *rest = self.words
        return first + "".join(map(str.capitalize, rest))

    @property
    def indent_step(self) -> str:
        match = re.search(rb"[{:][ \t]*\r?\n(\t| {2,4})\S", self.text.data)
        return match[1].decode() if match else "    " if self.file.endswith(".py") else "  "

    def id_comment(self, comment: str) -> str:
        return f"{comment} {ID_MARKER} {endpoint_id(self.file, self.method, self.path)}"

    def hole(self, comment: str, name: str, placeholder: str) -> list[str]:
        marker = opening_marker(comment, id=unused_id(self.file, name, self.text), kind="operation")
        return [self.indent_step + line for line in (marker, placeholder, f"{comment} {END}")]


def with_plain_names(path: str) -> str:
    """Respell parameters such as `{order-id}`, which a document may have and code may not."""
    return re.sub(r"\{([^{}]*)\}", lambda match: f"{{{_identifier(match[1])}}}", path)


def python_function(stub: Stub, parameters: str) -> list[str]:
    name = "_".join(stub.words)
    return [f"async def {name}({parameters}):", *python_hole(stub, name)]


def python_hole(stub: Stub, name: str) -> list[str]:
    return stub.hole("#", name, f'raise NotImplementedError("{SENTINEL} {name}")')


def with_colons(path: str) -> str:
    """Respell `/{id}` as `/:id`."""
    return re.sub(r"\{([^{}]*)\}", r":\1", path)


def _identifier(name: str) -> str:
    plain = re.sub(r"\W|^(?=\d)|^$", "_", name, flags=re.ASCII)
    return f"{plain}_" if keyword.iskeyword(plain) else plain


def quoted(content: str, quote: str = '"') -> str:
    escaped = json.dumps(content, ensure_ascii=False)
    return escaped if quote == '"' or "'" in content else f"'{escaped[1:-1]}'"
