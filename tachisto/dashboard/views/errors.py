"""Error pages of the admin. They show the edits of a form that was not saved."""

from django.http import HttpRequest, HttpResponse

from psychophysics.admin.pages import render_page


def render_error_page(request: HttpRequest, title: str, message: str, status: int) -> HttpResponse:
    response = render_page(request, "pages/error.html", title, message=message)
    response.status_code = status
    return response


def render_permission_denied(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = str(exception) or "Your account does not have permission for this."
    return render_error_page(request, "Not allowed", f"{message} Nothing was changed.", status=403)
