import pytest
from django.contrib.auth.models import User

from psychophysics.answer_keys.label_sources import attach_label_source, list_labelling_studies
from psychophysics.building.studies import plan_study
from psychophysics.models import Study
from tachisto.admin_theme import SIDEBAR
from tachisto.simulation.rehearsal import rehearse_study
from tests.support.factories import make_design_toml, make_study


@pytest.fixture
def ada(db):
    return User.objects.create(username="ada", is_staff=True)


def test_a_study_keeps_its_labellers_under_a_new_owner(admin_client, ada):
    study, labelling = make_study(), make_study("labelling")

    admin_client.post("/admin/studies/labelling/sharing/", {"owner": ada.pk})
    assert list_labelling_studies(study) == [labelling]

    admin_client.post("/admin/studies/a1/sharing/", {"owner": ada.pk})
    study.refresh_from_db()
    assert (study.owner, list_labelling_studies(study)) == (ada, [labelling])


def test_rehearsals_are_shared_and_unshared_with_their_study(admin_client, ada):
    study = make_study()
    rehearsal = rehearse_study(study, 2)
    admin_client.post("/admin/studies/a1/sharing/", {"shared_with": [ada.pk]})
    assert set(Study.filter_visible_to(ada)) == {study, rehearsal}
    admin_client.post("/admin/studies/a1/sharing/", {"owner": ""})
    assert not Study.filter_visible_to(ada).exists()


def test_labels_collected_for_a_colleagues_german_study_count_once_attached(ada):
    study = make_study(owner=ada, procedure={"language": "de"})
    bob = User.objects.create(username="bob", is_staff=True)
    labelling = plan_study(
        make_design_toml("labelling"), study.dataset, "l", owner=bob, study_to_label=study
    )
    assert list_labelling_studies(study) == []
    attach_label_source(study, labelling)
    assert list_labelling_studies(study) == [labelling]


def test_no_account_change_detaches_a_studys_labels(admin_client, ada):
    ada.is_superuser = True
    ada.save()
    study, labelling = make_study(owner=ada), make_study("labelling")
    attach_label_source(study, labelling)
    page = f"/admin/auth/user/{ada.pk}/"
    admin_client.post(page + "change/", {"username": "ada"})
    assert not User.objects.get(username="ada").is_superuser
    assert list_labelling_studies(study) == [labelling]
    assert "Study: a1" in admin_client.post(page + "delete/", {"post": "yes"}).text


def test_deleting_a_labelling_study_names_the_dependent_studies(admin_client):
    make_study(slug="fed-study")
    url = f"/admin/psychophysics/study/{make_study('labelling').pk}/delete/"
    assert "in the answer keys of fed-study" in admin_client.get(url).text


def test_every_link_in_the_sidebar_opens(admin_client):
    links = [item["link"] for item in SIDEBAR[0]["items"]]
    assert {link: admin_client.get(link).status_code for link in links} == dict.fromkeys(links, 200)


def test_a_superuser_adds_a_colleague_who_can_log_in(admin_client, client):
    password = "a long pass phrase 1"
    form_data = {"username": "bob", "password1": password, "password2": password}
    assert admin_client.post("/admin/auth/user/add/", form_data).status_code == 302
    client.post("/admin/login/", {"username": "bob", "password": password})
    assert client.get("/admin/").status_code == 200
    assert client.get("/admin/auth/user/").status_code == 403
