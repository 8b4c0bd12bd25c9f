"""Requests generated from the APIs' schemas never cause a server error."""

import pytest
import schemathesis
from drf_spectacular.generators import SchemaGenerator
from hypothesis import HealthCheck, Phase, given, settings
from rest_framework.authtoken.models import Token
from schemathesis import GenerationMode

from tests.psychophysics.participation.api_participants import ApiParticipant, open_study


@pytest.mark.slow
@pytest.mark.parametrize("mode", GenerationMode)
def test_no_request_gets_a_server_error(live_server, admin_user, mode):
    study = open_study(targets=4)
    ApiParticipant(study).join().finish()
    token = Token.objects.create(user=admin_user)
    schema = schemathesis.openapi.from_dict(SchemaGenerator().get_schema(public=True))
    operations = [result.ok() for result in schema.get_all_operations()]
    assert {"/api/play/answers/{position}", "/api/v1/studies/{slug}/trials/"} <= {
        operation.path for operation in operations
    }
    api_participant, statuses = ApiParticipant(study).join(), set()

    # Withdrawing ends the participant, so it comes last.
    for operation in sorted(operations, key=lambda operation: operation.method.lower() == "delete"):
        is_play = operation.path.startswith("/api/play/")
        authorization = f"Bearer {api_participant.token}" if is_play else f"Token {token.key}"

        @settings(max_examples=12, phases=[Phase.generate], suppress_health_check=HealthCheck)
        @given(case=operation.as_strategy(generation_mode=mode))
        def send_case(authorization, case):
            for slug in (None, study.slug):
                if slug and "slug" in (case.path_parameters or {}):
                    case.path_parameters["slug"] = slug
                response = case.call(
                    base_url=live_server.url, headers={"Authorization": authorization}
                )
                statuses.add(response.status_code)
                assert response.status_code < 500

        send_case(authorization)
    assert {200, 404} <= statuses
