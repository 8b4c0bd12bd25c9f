import csv
from io import StringIO

import pytest
from django.core.management import call_command
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from psychophysics.designs.procedure import Question, parse_number
from psychophysics.models import Participant
from tests.psychophysics.participation.api_participants import ApiParticipant, open_minimal_study

QUESTIONS = [
    {"name": "age", "text": "Age", "kind": "number", "required": True},
    {"name": "dioptres", "text": "Dioptres", "kind": "number", "min": -20, "max": 20},
    {"name": "job", "text": "Job", "required": True},
]


def test_invalid_replies_are_asked_again_and_numbers_are_exported_as_numbers(
    participant, link, tmp_path
):
    page, study = participant.page, open_minimal_study(2, procedure={"questions": QUESTIONS})
    participant.open(link(study)).skip_screens()

    def submit_replies(**replies):
        for name, reply in replies.items():
            page.locator(f"[name={name}]").clear()
            page.locator(f"[name={name}]").press_sequentially(reply)
        page.keyboard.press("Enter")

    submit_replies(age="-5", dioptres="21", job="   ")
    expect(page.locator("[data-error]:visible")).to_have_count(3)
    expect(page.locator("[data-error=age]")).to_contain_text("Minimum: 0. Maximum: 120")
    expect(page.locator("[name=age]")).to_be_focused()
    assert Participant.objects.get().replies is None

    submit_replies(age="25,5", dioptres="-2.25", job=" baker ")
    participant.wait_for("#instructions")
    participant.finish()

    call_command("export", study.slug, "--out", tmp_path / "export", stdout=StringIO())
    with (tmp_path / "export/replies.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["answer"] for row in csv.DictReader(file)] == ["25.5", "-2.25", "baker"]


@pytest.mark.django_db
def test_the_server_names_each_invalid_reply():
    hand = {"name": "hand", "text": "Hand", "choices": ["Left", "Right"]}
    api_participant = ApiParticipant(
        open_minimal_study(2, procedure={"questions": [*QUESTIONS, hand]})
    ).join()

    response = api_participant.send("patch", "me", {"replies": {"age": "nan", "hand": "Both"}})

    assert (response.status_code, response.json()["questions"]) == (400, ["age", "job", "hand"])


@given(st.integers(-(10**8), 10**8), st.sampled_from(".,"), st.sampled_from(["en", "de"]))
def test_either_decimal_separator_gives_the_same_number(hundredths, separator, language):
    text = f"{hundredths / 100:.2f}".replace(".", separator)
    assert parse_number(text, language) == hundredths / 100


@pytest.mark.parametrize(
    ("text", "language"), [("1,400", "en"), ("1.400", "de"), ("1.400,5", "de"), ("1e9", "en")]
)
def test_an_ambiguous_or_malformed_number_is_rejected(text, language):
    with pytest.raises(ValueError, match=text):
        parse_number(text, language)


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"min": 1}, "need kind"), ({"kind": "number", "min": 2, "max": 1}, "greater than max")],
)
def test_an_impossible_range_is_a_design_error(keys, message):
    with pytest.raises(ValueError, match=message):
        Question(name="score", text="Score", **keys)
