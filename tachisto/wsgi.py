"""The WSGI application of each web process."""

import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from django.utils.module_loading import import_string
from granian.utils.proxies import wrap_wsgi_with_proxy_headers

from tachisto.serving.processes import exit_with_parent

os.environ["DJANGO_SETTINGS_MODULE"] = "tachisto.settings"
exit_with_parent()
application = wrap_wsgi_with_proxy_headers(get_wsgi_application(), settings.TRUSTED_PROXIES)
# Load the URLconf and the dashboard at start-up, not during the first request.
reverse("health")
import_string("tachisto.dashboard.preloading.preload_dashboard")()
