from django.urls import path, re_path

from psychophysics.participation import api, frames, page

urlpatterns = [
    path("api/play/answers/<int:position>", api.AnswerView.as_view(), name="play-answer"),
    re_path(rf"^frames/(?P<name>{frames.NAME_PATTERN})\Z", frames.serve_frame, name="frame"),
    path("api/play/studies/<slug:slug>/arrivals", api.ResumeView.as_view(), name="play-arrivals"),
    path(
        "api/play/studies/<slug:slug>/participants",
        api.JoinView.as_view(),
        name="play-participants",
    ),
    path("api/play/me", api.ProfileView.as_view(), name="play-me"),
    path("api/play/completion", api.CompletionView.as_view(), name="play-completion"),
    path("study/<slug:slug>/", page.show_participant_page, name="participate"),
]
