"""What the Django fixtures cannot show."""

from tests.support import analyse


def test_a_route_from_a_registry_is_located_at_the_decorator_that_names_its_path(root):
    code = """
        from django.urls import path
        pages = []
        def page(name):
            return lambda view: pages.append((name, view)) or view
        @page("about")
        def about(request): ...
        urlpatterns = [path(f"{name}/", view) for name, view in pages]
    """
    analysis = analyse(root, {"settings.py": 'ROOT_URLCONF = "urls"', "urls.py": code})
    (route,) = analysis.routing.routes
    assert (route.title, analysis.where(route.registration.focus)) == ("ANY /about/", "urls.py:5")
