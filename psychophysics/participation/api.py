"""The HTTP API that the player calls."""

import re
from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.views import APIView

from psychophysics.models import Participant, Recruiting, Study
from psychophysics.participation import assignment, browsers, joining, saving, schemas, sessions
from psychophysics.participation.errors import ParticipantAPIError
from psychophysics.participation.identity import hash_secret
from psychophysics.participation.lifecycle import PREVIEW_PREFIX, resolve_preview_token
from psychophysics.participation.personal_data import cancel_withdrawal, withdraw_participant
from psychophysics.participation.recruiters import build_exit_url
from psychophysics.participation.requests import (
    EntryThrottle,
    ParticipantTokenAuthentication,
    read_body,
)
from psychophysics.participation.texts import get_current_consent

WITHDRAWAL_NUMBER = OpenApiParameter(
    "number", int, description="Counts this browser's requests from 1, so that it can cancel one."
)


def clean_replies(study: Study, replies: dict[str, str]) -> dict[str, str]:
    """Return the validated `replies`, or raise an error that names the invalid questions."""
    procedure, cleaned_replies, errors = study.design.procedure, {}, {}
    for question in procedure.questions:
        try:
            reply_text = replies.get(question.name, "")
            cleaned_replies[question.name] = question.clean_reply(reply_text, procedure.language)
        except ValueError as error:
            errors[question.name] = f"{question.name}: {error}."
    if errors:
        raise ParticipantAPIError(
            "invalid-reply", " ".join(errors.values()), questions=list(errors)
        )
    return cleaned_replies


def document_endpoint(
    operation_id: str,
    request_schema: type[BaseModel] | None,
    response_schema: type[BaseModel] | None,
) -> Any:
    responses = {200 if response_schema else 204: response_schema, "4XX": schemas.ErrorResponse}
    return extend_schema(
        operation_id, request=request_schema, responses=responses, tags=["participants"]
    )


def build_response(message: BaseModel | None = None) -> HttpResponse:
    if message is None:
        return HttpResponse(status=204)
    headers = {"Content-Type": "application/json", "Cache-Control": "no-store"}
    return HttpResponse(message.model_dump_json(), headers=headers)


class ParticipantView(APIView):
    """A view that acts on the bearer token's participant. No URL identifies a participant."""

    authentication_classes = (ParticipantTokenAuthentication,)
    permission_classes = ()
    throttle_classes: Any = ()

    @property
    def token(self) -> str:
        return str(self.request.auth)

    def find_preview_study(self) -> Study | None:
        """Return the study if the token is a preview token. A preview must store nothing."""
        if not self.token.startswith(PREVIEW_PREFIX):
            return None
        if study := resolve_preview_token(self.token):
            return study
        raise ParticipantAPIError("preview-expired")

    def get_participant(self) -> Participant:
        if participant := browsers.find_participant(self.token):
            return participant
        raise ParticipantAPIError("elsewhere")


class ResumeView(ParticipantView):
    throttle_classes = (EntryThrottle,)

    @document_endpoint("arrive", schemas.ResumeRequest, schemas.ResumeResponse)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Resume a session, or check whether a new participant may join. No list is assigned."""
        resume_request = read_body(request, schemas.ResumeRequest)
        preview_study = self.find_preview_study()
        study = preview_study or joining.find_study(slug)
        participant = (
            None
            if preview_study
            else joining.resume_or_check_eligibility(study, self.token, resume_request)
        )
        resume_response = schemas.ResumeResponse(
            consent=get_current_consent(study).version, session=None, status="new"
        )
        if participant and participant.token_digest == hash_secret(self.token):
            resume_response.status, resume_response.session = (
                "active",
                sessions.build_session(participant),
            )
        elif participant:
            resume_response.status = (
                "superseded" if browsers.find_participant(self.token) else "resumable"
            )
        return build_response(resume_response)


class JoinView(ParticipantView):
    throttle_classes = (EntryThrottle,)

    @document_endpoint("join", schemas.JoinRequest, schemas.PlayerSession)
    def post(self, request: Request, slug: str) -> HttpResponse:
        """Record consent and assign a trial list. The request is idempotent."""
        body = read_body(request, schemas.JoinRequest)
        if study := self.find_preview_study():
            return build_response(sessions.build_preview_session(study))
        return build_response(
            sessions.build_session(joining.join_study(joining.find_study(slug), self.token, body))
        )


class AnswerView(ParticipantView):
    @document_endpoint("save_answer", schemas.TrialResult, schemas.SaveResponse)
    def put(self, request: Request, position: int) -> HttpResponse:
        """Store a trial durably. Idempotent: the first result for a position is retained."""
        trial_result = read_body(request, schemas.TrialResult)
        if study := self.find_preview_study():
            stimulus_id = saving.get_stimulus_id(
                sessions.get_preview_list(study).stimulus_ids, position
            )
            feedback = saving.build_practice_feedback(stimulus_id, trial_result.text)
            return build_response(schemas.SaveResponse(visit=0, feedback=feedback))
        return build_response(saving.save_trial_result(self.token, position, trial_result))


class ProfileView(ParticipantView):
    @document_endpoint("describe", schemas.ProfileUpdate, None)
    def patch(self, request: Request) -> HttpResponse:
        """Update the profile. Replies to the design's questions are stored only once."""
        profile = read_body(request, schemas.ProfileUpdate)
        if study := self.find_preview_study():
            if profile.replies is not None:
                clean_replies(study, profile.replies)
            return build_response()
        participant = self.get_participant()
        participant_query = Participant.objects.filter(pk=participant.pk)
        if profile.replies is not None and participant.replies is None:
            replies = clean_replies(participant.study, profile.replies)
            participant_query.filter(replies__isnull=True).update(replies=replies)
        if profile.calibration:
            active_query = participant_query.filter(
                token_digest=hash_secret(self.token), finished=None
            )
            active_query.update(calibration=profile.calibration.model_dump())
        if profile.all_reported:
            browsers.confirm_all_reported(self.token)
        if (request_number := profile.cancelled_withdrawal) and browsers.is_consenting_browser(
            self.token
        ):
            cancel_withdrawal(participant, request_number)
        return build_response()

    @extend_schema(parameters=[WITHDRAWAL_NUMBER])
    @document_endpoint("withdraw", None, None)
    def delete(self, request: Request) -> HttpResponse:
        """Withdraw: delete the participant and every answer. Only the consenting browser can."""
        request_number = request.query_params.get("number")
        if request_number is not None and not re.fullmatch("[0-9]{1,6}", request_number):
            raise ParticipantAPIError("malformed", "number must be an integer of at most 6 digits.")
        if not self.find_preview_study():
            participant = self.get_participant()
            if not browsers.is_consenting_browser(self.token):
                raise ParticipantAPIError("other-browser")
            withdraw_participant(
                participant, None if request_number is None else int(request_number)
            )
        return build_response()


class CompletionView(ParticipantView):
    @document_endpoint("finish", None, schemas.CompletionResponse)
    def post(self, request: Request) -> HttpResponse:
        """Get the completion code, once every trial is stored."""
        if self.find_preview_study():
            return build_response(schemas.CompletionResponse(code="PREVIEW", exit_url=""))
        participant = self.get_participant()
        if not assignment.finish_participant(participant):
            raise ParticipantAPIError("unfinished")
        code = participant.completion_code
        recruiting, url = Recruiting.get_for_study(participant.study), ""
        # Another recruiter's exit URL can hold a credit token that is not meant for them.
        if participant.recruiter == recruiting.recruiter:
            url = build_exit_url(recruiting, code, participant.recruiter_id)
        return build_response(schemas.CompletionResponse(code=code, exit_url=url))
