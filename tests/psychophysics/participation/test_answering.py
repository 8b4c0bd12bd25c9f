from playwright.sync_api import expect

from psychophysics.models import Participant
from tests.psychophysics.participation.api_participants import (
    list_categories,
    open_minimal_study,
    read_answer_fields,
)
from tests.psychophysics.participation.virtual_screen_control import (
    pause_screen_at,
    resume_screen,
    wait_until_paused,
)

NO_AUTOCOMPLETE_ATTRIBUTES = {"autocomplete": "off", "autocorrect": "off", "spellcheck": "false"}


def test_three_trials_by_keyboard_and_keys_during_the_image_do_nothing(participant, link):
    page, field = participant.page, participant.page.locator("#typed")
    participant.open(link(open_minimal_study(3))).skip_screens("instructions")
    page.keyboard.press("Tab")
    for word in ("one", "two", "three"):
        pause_screen_at(page, "picture")
        page.keyboard.press("Enter")
        wait_until_paused(page)
        page.keyboard.type("early\n")
        resume_screen(page)
        expect(field).to_be_focused()
        expect(field).to_have_value("")
        page.keyboard.press("Enter")  # An empty answer is ignored.
        page.keyboard.type(word)
    page.keyboard.press("Enter")
    participant.wait_for("#done")

    assert read_answer_fields("text") == ["one", "two", "three"]
    assert {
        name: field.get_attribute(name) for name in NO_AUTOCOMPLETE_ATTRIBUTES
    } == NO_AUTOCOMPLETE_ATTRIBUTES
    assert all(
        200 < first_key_ms < submit_ms
        for first_key_ms, submit_ms in read_answer_fields("first_key_ms", "submit_ms")
    )


def test_enter_does_not_submit_while_composing(participant, link):
    page = participant.page
    participant.open(link(open_minimal_study(2))).skip_screens()
    devtools = page.context.new_cdp_session(page)
    devtools.send(
        "Input.imeSetComposition", {"text": "gou", "selectionStart": 3, "selectionEnd": 3}
    )
    page.keyboard.press("Enter")
    page.keyboard.insert_text("狗")
    # Safari's order: the composition ends, and then its Enter arrives.
    enter = {"type": "keyDown", "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 229}
    devtools.send("Input.dispatchKeyEvent", enter)
    assert (page.is_visible("#answer.open"), participant.position) == (True, 0)

    page.keyboard.press("Enter")
    participant.finish()

    assert read_answer_fields("text") == ["狗", "thing"]


def test_forced_choice_by_mouse_letters_and_arrows_with_no_default(participant, link):
    page, study = participant.page, open_minimal_study(3, procedure={"answers": "choice"})
    participant.open(link(study)).skip_screens()
    names = sorted(set(list_categories(Participant.objects.get().trial_list)))
    assert page.locator("#choices button").all_inner_texts() == names

    page.click(f"#choices [value={names[0]}]")
    participant.answer(names[2][:3])
    participant.skip_screens()
    for key in ("Enter", "ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    participant.wait_for("#done")

    assert read_answer_fields("text") == [names[0], names[2], names[1]]
