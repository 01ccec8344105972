"""Integration tests are read from their text, and linked to their endpoints."""

import textwrap

import pytest

from tests.support import express_app, write_files
from unwind_analysis.evidence.tests import index
from unwind_analysis.evidence.tests.requests import requests_in
from unwind_analysis.evidence.tests.urls import Named
from unwind_analysis.project import Project
from unwind_analysis.text import Text

READ = {
    "javascript": (
        """
        const BASE = "/api";
        describe("orders", () => {
          beforeEach(() => request(app).post("/login").expect(204));
          it("créates", async () => {
            // await request(app).get("/commented");
            await request(app)
              .post(`${BASE}/orders`)
              .send({ note: "a)" })
              .expect("Content-Type", /json/)
              .expect(201);
            const first = await agent.get("/orders/" + id);
            const second = await request(app)
              .del("/orders/7");
            expect(second.body.status).toBe(500);
            expect(second.status).toBe(httpStatus.NO_CONTENT);
            expect(first.statusCode).not.toBe(404);
          });
          it("refreshes", async () => {
            const token = await request(app).post("/token").then(({ body }) => body.token);
            await request(app)
              .get("/me")
              .auth(token)
              .expect(401);
          });
          it.skip("waits", () => request(app).get("/skipped"));
          test("injects", async () => {
            nock("http://localhost").get("/mocked").reply(200);
            app.get("/own", (req, res) => res.end());
            await request(app).get("/own");
            const res = await app.inject({ url: "/orders?all=1", method: "put" });
            t.assert.equal(res.statusCode, 202);
          });
        });
        """,
        [
            ("orders créates", "POST", "/api/orders", "201"),
            ("orders créates", "GET", "/orders/{}", None),
            ("orders créates", "DELETE", "/orders/7", "204"),
            ("orders refreshes", "POST", "/token", None),
            ("orders refreshes", "GET", "/me", "401"),
            ("orders injects", "PUT", "/orders", "202"),
        ],
    ),
    "python": (
        """
        class Orders(TestCase):
            def setUp(self):
                self.url = reverse("shop:order-list")

            def test_lists(self):
                url = "/other"
                response = self.client.get(self.url + "?page=2")
                self.assertEqual(
                    response.status_code, status.HTTP_200_OK
                )
                response = self.client.post(self.url, follow=True)
                self.assertEqual(response.status_code, 200)
                page = self.client.get(url)
                self.assertContains(page, "gone", status_code=410)

        async def test_pays(
            client, url
        ):
            assert (await client.post(f"/orders/{one.id}/pay")).status_code == HTTPStatus.CONFLICT
            client.get(url)
            settings.get("/no/request")
            answer = client.request("DELETE", url_for("orders.drop", id=1))
            assert answer.status_code in (200, 204)
        """,
        [
            ("Orders test_lists", "GET", Named("shop:order-list"), "200"),
            ("Orders test_lists", "POST", Named("shop:order-list"), None),
            ("Orders test_lists", "GET", "/other", "410"),
            ("test_pays", "POST", "/orders/{}/pay", "409"),
            ("test_pays", "DELETE", Named("orders.drop"), None),
        ],
    ),
    "ruby": (
        """
        RSpec.describe OrdersController do
          let(:path) { "/orders/#{order.id}" }
          it "shows" do
            get path, headers: { "A" => "b" }
            expect(response).to have_http_status(:ok)
            post(pay_order_path(order), params: {})
            assert_response :redirect
            follow_redirect!
            assert_response 200
            get :index
            expect(response.status).to eq 403
          end
          context "when gone" do
            before { delete order_url(1) }
            it { expect(response).to have_http_status(410) }
          end
        end
        """,
        [
            ("OrdersController shows", "GET", "/orders/{}", "200"),
            ("OrdersController shows", "POST", Named("pay_order"), "3XX"),
            ("OrdersController shows", "GET", Named("OrdersController#index"), "403"),
            ("OrdersController when gone", "DELETE", Named("order"), "410"),
        ],
    ),
    "go": (
        """
        func TestOrders(t *testing.T) {
            req := httptest.NewRequest(http.MethodPost, fmt.Sprintf("/orders/%d/pay", id), nil)
            router.ServeHTTP(w, req)
            if w.Code != http.StatusAccepted {
                t.Fatalf("got %d", w.Code)
            }
            t.Run("lists", func(t *testing.T) {
                res, err := http.Get(server.URL + "/orders")
                assert.Equal(t, 200, res.StatusCode)
                handler(w, httptest.NewRequest("GET", "/", nil))
            })
        }

        func TestTable(t *testing.T) {
            cases := []struct {
                method, url string
                want int
            }{
                {"PUT", "/orders/1", 204},
                {url: "/orders", method: http.MethodPost, want: http.StatusConflict},
            }
            for _, c := range cases {
                w := performRequest(router, c.method, c.url)
                assert.Equal(t, c.want, w.Code)
            }
        }
        """,
        [
            ("TestOrders", "POST", "/orders/{}/pay", "202"),
            ("TestOrders lists", "GET", "/orders", "200"),
            ("TestTable", "PUT", "/orders/1", "204"),
            ("TestTable", "POST", "/orders", "409"),
        ],
    ),
    "java": (
        """
        class OrdersTest {
            private static final String URL = "/orders";

            @Test
            void creates() throws Exception {
                mvc.perform(post(URL + "/{id}", ids.get(0)).content("{}"))
                    .andExpect(status().isCreated());
                client.get().uri("/orders").exchange().expectStatus().isEqualTo(206);
                var answer = rest.exchange("/orders/1", HttpMethod.PUT, entity, String.class);
                assertThat(answer.getStatusCode()).isEqualTo(HttpStatus.OK);
            }
        }
        """,
        [
            ("creates", "POST", "/orders/{}", "201"),
            ("creates", "GET", "/orders", "206"),
            ("creates", "PUT", "/orders/1", "200"),
        ],
    ),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("language", READ)
def test_each_request_has_its_test_and_its_status(language, newline):
    source, expected = READ[language]
    found = requests_in("a", Text.of(textwrap.dedent(source).replace("\n", newline)), language)
    assert [(one.test, one.method, one.target, one.status) for one in found] == expected


@pytest.mark.parametrize("language", READ)
def test_a_half_typed_test_is_read(language):
    data = textwrap.dedent(READ[language][0]).encode()
    for end in range(0, len(data), 5):
        requests_in("a", Text(data[:end]), language)


@pytest.mark.parametrize("language", READ)
def test_an_unclosed_string_or_comment_is_read_once(language):
    assert requests_in("a", Text(b'"' + b'\\"' * 50_000 + b"\n" + b"/* " * 30_000), language) == []


def python_test(*calls):
    return "def test_it(client):\n" + "".join(f"    client.{one}\n" for one in calls)


NAMED = {
    "django": {
        "settings.py": 'ROOT_URLCONF = "urls"\nINSTALLED_APPS = []\n',
        "urls.py": """
            from django.urls import include, path
            from rest_framework import routers, viewsets
            class Orders(viewsets.ModelViewSet):
                queryset = Order.objects.all()
            router = routers.SimpleRouter()
            router.register("orders", Orders)
            urlpatterns = [
                path("a/", include("a")),
                path("b/", include("b")),
                path("", include(router.urls)),
            ]
        """,
        **{
            f"{name}.py": f'from django.urls import path\napp_name = "{name}"\ndef view(request): ...\n'
            'urlpatterns = [path("<int:pk>/", view, name="one")]\n'
            for name in "ab"
        },
        "tests.py": python_test('get(reverse("b:one", args=[1]))', 'put(reverse("order-detail", args=[1]))'),
    },
    "flask": {
        "app.py": """
            from flask import Blueprint, Flask
            app, shop = Flask(__name__), Blueprint("shop", __name__)
            @app.get("/")
            def index(): ...
            @shop.get("/all")
            def index(): ...
            @shop.post("/pay", endpoint="checkout")
            def pay(): ...
            app.register_blueprint(shop, url_prefix="/shop")
        """,
        "test_app.py": python_test('post(url_for("shop.checkout"))', 'get(url_for("shop.index"))'),
    },
    "rails": {
        "Gemfile": 'gem "rails"\n',
        "config/routes.rb": """
            Rails.application.routes.draw do
              namespace :api, path: "api/v2" do
                resources :orders, path: "sales" do
                  post :pay, on: :member
                end
              end
              get "in", to: "sessions#new", as: :login
              post "in", to: "sessions#create"
            end
        """,
        "test/a_test.rb": 'test "it" do\n  post pay_api_order_path(1)\n  post login_url\n'
        '  get "/api/v2/sales.json"\nend\n',
    },
}


@pytest.mark.parametrize(
    ("framework", "reached"),
    [
        ("django", ["ANY /b/{}", "PUT /orders/{}"]),
        ("flask", ["POST /shop/pay", "GET /shop/all"]),
        ("rails", ["POST /api/v2/sales/{}/pay", "POST /in", "GET /api/v2/sales"]),
    ],
)
def test_a_route_is_found_by_its_name(tmp_path, framework, reached):
    analysis = Project(write_files(tmp_path, NAMED[framework])).analyse()
    assert [f"{method} {path}" for _, method, path in index.link_tests(analysis)] == reached


def test_only_an_edited_file_is_read_again(tmp_path, monkeypatch):
    test = 'it("a", () => request(app).get("/a"));\n'
    files = {"app.js": express_app('app.get("/a", f);'), "a.test.js": test, "b.test.js": test}
    project, read = Project(write_files(tmp_path, files)), []
    index.link_tests(project.analyse())
    monkeypatch.setattr(index, "requests_in", lambda *given: read.append(given[0]) or requests_in(*given))
    project.workspace.set_buffer("b.test.js", Text.of(test * 2))
    (requests,) = index.link_tests(project.analyse()).values()
    assert (read, len(index.distinct_tests(requests))) == (["b.test.js"], 3)
