import pytest

from psychophysics.admin.study_form import load_design_templates
from psychophysics.designs.loader import parse_design
from psychophysics.models import Job, Participant, Stimulus, Study
from tests.support.factories import make_dataset, make_design_toml, make_study

NEW_STUDY_URL = "/admin/psychophysics/study/add/"
DESIGN_URL = "/admin/studies/a1/design/"


def post_new_study(client, **changes):
    fields = {"name": "a1", "dataset": "generated", "design": "A1", "seed": 0, "targets": 4}
    return client.post(NEW_STUDY_URL, fields | {"toml": make_design_toml()} | changes)


def test_every_starting_point_is_a_valid_design():
    assert all(parse_design(text).conditions for text in load_design_templates().values())


def test_a_new_study_is_built_by_a_worker(owner, run_jobs):
    make_dataset(owner=owner.user)
    assert "Build a1" in owner.get(post_new_study(owner, seed=3).url).text
    run_jobs()
    study = Study.objects.get()
    assert (study.state, study.owner, study.seed) == ("draft", owner.user, 3)
    assert study.targets.filter(role="main").count() == 4


def test_an_empty_editor_means_the_chosen_design(owner):
    make_dataset(owner=owner.user)
    post_new_study(owner, design="B4", toml="")
    assert Study.objects.get().design.experiment == "B4"


@pytest.mark.parametrize(
    ("changes", "field", "message"),
    [
        ({"toml": "extends = 'A1'\n[canvas]\nwidht = 5"}, "toml", "canvas.widht is not a key"),
        ({"toml": "docs/examples/edge.toml"}, "toml", "not valid TOML"),
        ({"dataset": "plain"}, "toml", "have no boxes"),
        ({"dataset": "theirs"}, "dataset", "valid choice"),
        ({"name": "my study"}, "name", "letters, numbers"),
        ({"targets": 10**6}, "targets", "20000"),
    ],
)
def test_invalid_input_shows_beside_its_field_and_makes_nothing(owner, changes, field, message):
    make_dataset(photos=4, owner=owner.user)
    make_dataset("plain", photos=4, boxes=False, owner=owner.user)
    make_dataset("theirs", photos=1)
    assert message in post_new_study(owner, **changes).context["form"].errors[field][0]
    assert not Study.objects.exists() and not Job.objects.exists()


def test_a_changed_condition_is_built_again(owner, run_jobs):
    study = make_study(owner=owner.user)
    owner.post(
        DESIGN_URL, {"toml": study.design_toml.replace("ms = 200", "ms = 50").replace("\n", "\r\n")}
    )
    run_jobs()
    stimuli = Stimulus.objects.filter(target__role="main")
    assert {stimulus.frames[-1]["ms"] for stimulus in stimuli} == {50}
    assert Study.objects.get().state == "draft"


def test_new_wording_keeps_the_stimuli(owner):
    study = make_study(owner=owner.user)
    stimuli = list(Stimulus.objects.all())
    owner.post(DESIGN_URL, {"toml": study.design_toml.replace("Object size", "Size")})
    assert Study.objects.get().design.title == "Size and context"
    assert list(Stimulus.objects.all()) == stimuli


def test_a_frozen_design_can_be_copied_but_not_changed(owner):
    study = make_study(owner=owner.user)
    Participant.objects.create(study=study)
    assert "<textarea" not in owner.get(DESIGN_URL).text
    assert "Nothing was saved" in owner.post(DESIGN_URL, {"toml": make_design_toml("B4")}).text
    assert (
        owner.get(NEW_STUDY_URL, {"copy": "a1"}).context["form"].initial["toml"]
        == study.design_toml
    )
    assert Study.objects.get().design_toml == study.design_toml


def test_a_transferred_study_grants_no_access_to_its_dataset(owner, researcher):
    study, guest = make_study(owner=owner.user), researcher("guest")
    Study.objects.update(owner=guest.user)
    assert "share that data set" in guest.post(DESIGN_URL, {"toml": make_design_toml("B4")}).text
    assert Study.objects.get().design_toml == study.design_toml


def test_a_build_that_lost_its_job_can_be_finished(owner, run_jobs):
    make_dataset(owner=owner.user)
    gallery_url = post_new_study(owner).url
    Job.objects.update(state="cancelled")
    assert "Finish building" in owner.get(gallery_url).text
    owner.post(f"{gallery_url}build/")
    run_jobs()
    assert Study.objects.get().state == "draft"


def test_the_answer_keys_lead_to_a_labelling_study_ready_to_build(admin_client):
    make_study()
    url = "/admin/psychophysics/study/add/?labels=a1"
    assert url in admin_client.get("/admin/studies/a1/keys/").text
    form = admin_client.get(url).context["form"]
    initial_values = [form[name].value() for name in ("name", "design", "labels")]
    assert initial_values == ["a1-labels", "labelling", "a1"]
