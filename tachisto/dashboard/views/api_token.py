"""The page on which a researcher gets an API token."""

from typing import cast

from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from rest_framework.authtoken.models import Token

from psychophysics.admin.pages import render_page
from tachisto.dashboard.access import require_researcher


@require_researcher
def manage_api_token(request: HttpRequest) -> HttpResponse:
    """Create or revoke the user's API token. A token is displayed only once, after creation."""
    tokens = Token.objects.filter(user=request.user.pk)
    if request.method == "POST":
        with transaction.atomic():
            tokens.delete()
            if "create" in request.POST:
                Token.objects.create(user=cast(User, request.user))
        request.session["has_new_token"] = "create" in request.POST
        return redirect("api-token")
    token = tokens.first()
    return render_page(
        request,
        "exporting/token.html",
        "API",
        new=token if request.session.pop("has_new_token", False) else None,
        token=token,
        address=request.build_absolute_uri("/api/v1/studies/"),
    )
