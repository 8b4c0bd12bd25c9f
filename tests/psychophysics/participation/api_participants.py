"""Factories for open studies, and a participant who uses only the HTTP API."""

import secrets

from django.test import Client

from psychophysics.models import Answer, Participant, Recruiting, Stimulus
from psychophysics.participation.identity import hash_secret
from psychophysics.participation.lifecycle import set_state
from psychophysics.participation.texts import get_current_consent
from tests.support.factories import make_study

MASKED_DESIGN = """
[[conditions]]
name = "masked"
frames = [{ show = "minimal", ms = 50 }, { show = "noise-mask", ms = 100 }]
"""


def open_study(design="A1", recruiting=None, **options):
    options["procedure"] = {"fullscreen": False} | options.get("procedure", {})
    study = make_study(design, **options)
    if recruiting:
        Recruiting.objects.create(study=study, **recruiting)
    set_state(study, "open")
    return study


def list_stimuli(trial_list):
    stimuli = Stimulus.objects.select_related("target").in_bulk(trial_list.stimulus_ids)
    return [stimuli[pk] for pk in trial_list.stimulus_ids]


def list_categories(trial_list):
    return [stimulus.target.category for stimulus in list_stimuli(trial_list)]


class ApiParticipant:
    def __init__(self, study, token=None, browser=None, **parameters):
        self.study, self.token = study, token or secrets.token_hex(32)
        self.arrival = {"browser": browser or secrets.token_hex(32), "parameters": parameters}

    def send(self, method, path, body=None):
        client = Client(headers={"Authorization": f"Bearer {self.token}"})
        return getattr(client, method)(f"/api/play/{path}", body, "application/json")

    def post_arrival(self):
        return self.send("post", f"studies/{self.study.slug}/arrivals", self.arrival)

    def post_join(self):
        body = self.arrival | {"consent": get_current_consent(self.study).version}
        return self.send("post", f"studies/{self.study.slug}/participants", body)

    def join(self):
        response = self.post_join()
        assert response.status_code == 200, response.content
        self.session = response.json()
        return self

    def get_rejection_code(self):
        return self.post_join().json().get("code")

    @property
    def row(self):
        return Participant.objects.get(token_digest=hash_secret(self.token))

    def save(self, position, text="thing", **record):
        return self.send("put", f"answers/{position}", {"text": text, **record})

    def post_completion(self):
        return self.send("post", "completion")

    def finish(self, text=None):
        """Answer every trial, correctly unless `text` is given, and return the completion."""
        for position, category in enumerate(list_categories(self.row.trial_list)):
            assert self.save(position, text or category).status_code == 200
        return self.post_completion().json()


def open_minimal_study(trials, design="A1", **options):
    """Open a study whose lists have `trials` main trials and no practice or catch trials."""
    options["lists"] = {"practice": 0, "catch": 0} | options.get("lists", {})
    options["trial"] = {"fixation_ms": 50, "cue_ms": 50} | options.get("trial", {})
    options["procedure"] = {"gap_ms": 100} | options.get("procedure", {})
    return open_study(design, targets=trials, **options)


def read_answer_fields(*fields):
    """Return `fields` of every answer, in trial order."""
    return list(Answer.objects.order_by("position").values_list(*fields, flat=len(fields) == 1))
