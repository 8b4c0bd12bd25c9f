from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from tachisto.health import check_health

handler403 = "tachisto.dashboard.views.errors.render_permission_denied"
urlpatterns = [
    path("", include("psychophysics.participation.urls")),
    path("", include("tachisto.dashboard.urls")),
    path("", include("tachisto.api.urls")),
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("health", check_health, name="health"),
    path("admin/", admin.site.urls),
]
