"""Which calls are requests, and which routes they reach."""

import pytest

from tests.support import analyse, express_app
from unwind_analysis.client_calls import client_calls, routes_called
from unwind_analysis.text import Text

LIST, SHOW, MINE, PAY = (
    "GET /api/orders",
    "GET /api/orders/{id}",
    "GET /api/orders/mine",
    "POST /api/orders/{id}/pay",
)
CREATE = "POST /api/orders"


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    titles = (LIST, CREATE, MINE, SHOW, PAY, "GET /api/v0/orders/{id}", "GET /*")
    lines = (f'app.{t.split()[0].lower()}("{t.split()[1].replace("{id}", ":id")}", f);' for t in titles)
    return analyse(tmp_path_factory.mktemp("shop"), {"app.js": express_app(*lines)}).routing.routes


@pytest.mark.parametrize(
    ("code", "titles"),
    [
        ('await fetch("/api/orders?page=2")', [LIST]),
        ('fetch(`${base}/api/orders/${order.id}/pay`, { method: "POST" })', [PAY]),
        ('fetch("/api/orders", options)', [LIST, CREATE]),
        ("fetch(`/api/orders${query}`)", [LIST]),
        ('axios.get<Order>("/orders/" + id)', [SHOW]),
        ('axios({ method: "post", url: "/api/orders" })', [CREATE]),
        ('this.http.post(BASE + "/orders/" + order.id + "/pay", {})', [PAY]),
        ('request(app)\n  .get("/api/orders/mine")', [MINE]),
        ('app.request("/api/orders/7")', [SHOW]),
        ('requests.post(f"http://localhost:{port}/api/orders/{id}/pay")', [PAY]),
        ('self.client.get(url="/api/orders/7/")', [SHOW]),
        ('client.request("POST", f"{settings.API}/orders")', [CREATE]),
        ('get "/api/orders/#{order.id}"', [SHOW]),
        ('httptest.NewRequest(http.MethodPost, fmt.Sprintf("/api/orders/%d/pay", id), nil)', [PAY]),
        ('mockMvc.perform(get("/api/orders/{id}", 7))', [SHOW]),
        ('restTemplate.postForEntity("/api/orders", order, Order.class)', [CREATE]),
        ('fetch("https://payments.test/api/orders")', []),
        ('fetch("/api/unknown")', []),
        ('cache.get("/api/orders")', []),
        ('@api.get("/api/orders")', []),
        ('// fetch("/api/orders")', []),
    ],
)
def test_a_call_reaches_the_routes_that_would_serve_it(code, titles, routes):
    calls = client_calls("client.js", Text.of(code))
    assert [route.title for call in calls for route in routes_called(routes, call.request)] == titles
