import shutil

import pytest

from tests.lsp.editor import Editor
from tests.support import SHOP

ORDERS = "src/routes/orders.ts"


@pytest.fixture
def shop(tmp_path):
    """The example in a folder with an odd name, and with wide characters ahead of the places that matter."""
    root = shutil.copytree(SHOP, tmp_path / "my shöp", ignore=shutil.ignore_patterns("node_modules"))
    for name, line in ((ORDERS, 'ordersRouter.post("/:id/pay"'), ("src/app.ts", "app.use(API_PREFIX")):
        (root / name).write_text((root / name).read_text().replace(line, f"/* é😀 */ {line}"))
    return root


def pytest_generate_tests(metafunc):
    """Each test starts a server, so only the modules that check columns run in both encodings."""
    own = [mark.args[0] for mark in metafunc.definition.iter_markers("parametrize")]
    if "encoding" in metafunc.fixturenames and "encoding" not in own:
        metafunc.parametrize("encoding", getattr(metafunc.module, "ENCODINGS", ["utf-16"]))


@pytest.fixture
async def unstarted(encoding, shop, own_home):
    editor = Editor(shop, encoding)
    yield editor
    await editor.stop()


@pytest.fixture
async def editor(unstarted):
    await unstarted.start()
    return unstarted
