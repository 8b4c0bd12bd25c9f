"""The Recruiting, Design and Live tabs, copying a study, and accounts, in a browser."""

import io

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from playwright.sync_api import expect

from psychophysics.models import Recruiting, Study
from psychophysics.participation.assignment import set_participant_quota
from psychophysics.participation.personal_data import erase_participant
from tests.psychophysics.datasets.sources import encode_image, make_zip
from tests.psychophysics.participation.api_participants import ApiParticipant, open_study
from tests.support.factories import make_dataset, make_study

RECRUITING_URL, DESIGN_URL, LIVE_URL = (
    f"/admin/studies/a1/{tab}/" for tab in ("recruiting", "design", "live")
)
SONA_URL = "https://lab.example/webstudy_credit.aspx?credit_token=SECRET&survey_code=XXXX"
SONA = {"recruiter": "sona", "exit_url": SONA_URL}
PROLIFIC = {"recruiter": "prolific", "done_code": "C1DONE", "no_consent_code": "C1NO"}


def click_button(tab, name):
    with tab.expect_navigation():
        tab.get_by_role("button", name=name, exact=True).first.click()


def test_open_saves_typed_settings_and_enter_does_not_open(open_tab):
    study = make_study()
    tab = open_tab(RECRUITING_URL)
    with tab.expect_navigation():
        tab.press("[name=contact]", "Enter")
    assert Study.objects.get().state == "draft"

    tab.select_option("[name=recruiter]", "prolific")
    tab.fill("[name=done_code]", "C1DONE")
    tab.fill("[name=consent]", "Our consent text")
    tab.fill("[name=places]", "60")
    click_button(tab, "Open")
    recruiting = Recruiting.objects.get()
    assert (recruiting.recruiter, recruiting.done_code) == ("prolific", "C1DONE")
    assert (recruiting.consent, recruiting.study.state) == ("Our consent text", "open")
    assert study.trial_lists.count() == 60


def test_invalid_settings_block_open_but_not_pause(open_tab):
    open_study()
    tab = open_tab(RECRUITING_URL)
    tab.select_option("[name=recruiter]", "prolific")
    tab.fill("[name=consent]", "Our consent text")
    for button in ("Pause", "Open"):
        click_button(tab, button)
        expect(tab.get_by_text("cannot credit anyone")).to_be_visible()
        expect(tab.locator("[name=consent]")).to_have_value("Our consent text")
        assert Study.objects.get().state == "paused"


def test_switch_from_sona_to_prolific_shows_and_applies_only_prolific(open_tab):
    open_study(recruiting=SONA)
    tab = open_tab(RECRUITING_URL)
    expect(tab.locator("[name=done_code]")).to_be_hidden()
    tab.select_option("[name=recruiter]", "prolific")
    expect(tab.locator("[name=exit_url]")).to_be_hidden()
    tab.fill("[name=done_code]", "C1DONE")
    click_button(tab, "Save")

    assert "SECRET" not in tab.content()
    completion = ApiParticipant(Study.objects.get(), PROLIFIC_PID="5f0a").join().finish()
    assert completion["exit_url"] == "https://app.prolific.com/submissions/complete?cc=C1DONE"


@pytest.mark.parametrize("previous", [SONA, PROLIFIC], ids=["sona", "prolific"])
@pytest.mark.parametrize("interface", ["form", "command"])
def test_switch_to_plain_link_clears_previous_settings(admin_client, previous, interface):
    open_study(recruiting=previous)
    if interface == "form":
        data = previous | {"recruiter": "link", "places": 2, "idle_minutes": 20}
        admin_client.post(RECRUITING_URL, data)
    else:
        call_command("open_study", "a1", "--recruiter", "link", stdout=io.StringIO())
    stored_settings = Recruiting.objects.values_list(
        "recruiter", "done_code", "no_consent_code", "exit_url"
    )
    assert stored_settings.get() == ("link", "", "", "")


def test_command_rejects_option_that_recruiter_does_not_use(db):
    open_study(recruiting=PROLIFIC)
    with pytest.raises(CommandError, match="Prolific uses no exit address"):
        call_command("open_study", "a1", "--exit-url", SONA_URL)


@pytest.mark.slow
def test_rebuild_of_open_study_asks_first_and_keeps_quota(open_tab, run_jobs):
    study = open_study(targets=4)
    tab = open_tab(RECRUITING_URL)
    tab.fill("[name=places]", "60")
    click_button(tab, "Save")
    tab = open_tab(DESIGN_URL)
    tab.fill("[name=toml]", study.design_toml.replace("ms = 200", "ms = 50"))
    click_button(tab, "Save")
    assert Study.objects.values_list("state", "design_toml").get() == ("open", study.design_toml)

    click_button(tab, "Take it offline and save")
    run_jobs()
    assert Study.objects.get().design.conditions[0].frames[-1].ms == 50
    expect(open_tab(RECRUITING_URL).locator("[name=places]")).to_have_value("60")


def test_dropping_target_keeps_quota_and_state(open_tab):
    set_participant_quota(open_study(), 60)
    click_button(open_tab("/admin/studies/a1/stimuli/"), "Drop")
    expect(open_tab(RECRUITING_URL).get_by_text("60 of 60 lists")).to_be_visible()
    assert Study.objects.get().state == "open"


def test_copy_keeps_seed_and_says_that_dataset_is_not_shared(open_tab, admin_user):
    study = make_study(seed=7)
    make_dataset("own", photos=1, owner=admin_user)
    tab = open_tab(DESIGN_URL)
    tab.get_by_role("link", name="New study from this design").click()
    expect(tab.locator("[name=dataset]")).to_have_value("generated")

    study.shared_with.add(admin_user)
    User.objects.update(is_superuser=False)
    tab.reload()
    expect(tab.get_by_text("generated is not shared with you")).to_be_visible()
    expect(tab.locator("[name=dataset]")).to_have_value("")
    expect(tab.locator("[name=seed]")).to_have_value("7")


@pytest.mark.slow
def test_last_superuser_cannot_be_demoted_deactivated_or_deleted(open_tab, admin_user):
    url = f"/admin/auth/user/{admin_user.pk}/"
    for name in ("is_superuser", "is_active"):
        tab = open_tab(url + "change/")
        tab.uncheck(f"[name={name}]")
        click_button(tab, "Save")
        expect(tab.get_by_text("Make another account a superuser first")).to_be_visible()
    expect(open_tab(url + "delete/").get_by_text("Make another account")).to_be_visible()
    assert User.objects.filter(is_superuser=True, is_active=True).exists()

    User.objects.create(username="second", is_staff=True, is_superuser=True)
    tab = open_tab(url + "change/")
    tab.uncheck("[name=is_superuser]")
    click_button(tab, "Save")
    assert tab.url.endswith("/admin/")
    assert User.objects.get(is_superuser=True).username == "second"


def test_live_tab_says_when_it_is_offline_and_recovers(admin_page, live_server):
    study = open_study()
    admin_page.clock.install()
    admin_page.goto(live_server.url + LIVE_URL)
    notice = admin_page.locator("[data-live-error]")
    admin_page.context.set_offline(True)
    admin_page.clock.fast_forward(4000)
    expect(notice).to_contain_text("cannot be reached")

    ApiParticipant(study, id="alice").join()
    admin_page.keyboard.press("Tab")
    admin_page.get_by_role("link", name="Finished").focus()
    admin_page.context.set_offline(False)
    admin_page.clock.fast_forward(4000)
    expect(admin_page.get_by_text("alice")).to_be_visible()
    expect(notice).to_be_hidden()
    expect(admin_page.get_by_role("link", name="Finished")).to_be_focused()

    admin_page.context.clear_cookies()
    admin_page.clock.fast_forward(4000)
    expect(notice).to_contain_text("logged out")


def test_live_tab_explains_an_empty_list(open_tab):
    api_participant = ApiParticipant(open_study()).join()
    region = open_tab(LIVE_URL + "?state=finished").locator("[data-live]")
    expect(region).to_contain_text("No participant matches this filter")
    erase_participant(api_participant.row)
    expect(open_tab(LIVE_URL).locator("[data-live]")).to_contain_text("has withdrawn or was erased")


def test_retry_of_rejected_zip_keeps_the_reason(open_tab, run_jobs):
    archive = make_zip({"a.jpg": encode_image()})
    tab = open_tab("/admin/psychophysics/dataset/add/")
    tab.fill("[name=name]", "own")
    upload = {"name": "own.zip", "mimeType": "application/zip", "buffer": archive}
    tab.set_input_files("[name=archive]", upload)
    with tab.expect_navigation():
        tab.locator("#upload button").click()
    run_jobs()
    tab.close()
    tab = open_tab("/admin/psychophysics/dataset/")
    click_button(tab, "Retry")
    run_jobs()
    expect(tab.get_by_text("have no categories")).to_be_visible(timeout=30_000)
