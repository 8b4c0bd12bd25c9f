from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from tachisto.api.views import StudyViewSet

router = SimpleRouter(use_regex_path=False)
router.register("studies", StudyViewSet, basename="api-study")
file_view = StudyViewSet.as_view({"get": "download_file"})
endpoints = [
    path("api/v1/", include(router.urls)),
    path("api/v1/studies/<slug:slug>/files/<path:name>", file_view),
]
schema_view = SpectacularAPIView.as_view(
    patterns=endpoints,
    custom_settings={
        "VERSION": "1",
        "DESCRIPTION": "Read-only. Make a token under API in the admin, and send the header "
        "`Authorization: Token YOUR_TOKEN`.",
        "SCHEMA_PATH_PREFIX": "/api/v1",
    },
)
urlpatterns = [
    *endpoints,
    path("api/schema/", schema_view, name="api-schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
]
