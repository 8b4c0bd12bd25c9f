"""The health check endpoint: whether the database responds and the disk has free space."""

import logging
import shutil

from django.conf import settings
from django.db import Error as DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from psychophysics.models import Study

MIN_FREE_BYTES = 50 * 2**20
logger = logging.getLogger(__name__)


@never_cache
def check_health(request: HttpRequest) -> JsonResponse:
    checks = {"database": True, "disk": shutil.disk_usage(settings.HOME).free > MIN_FREE_BYTES}
    try:
        Study.objects.exists()
    except DatabaseError as error:
        logger.error("The database health check failed: %s", error)
        checks["database"] = False
    return JsonResponse(checks, status=200 if all(checks.values()) else 503)
