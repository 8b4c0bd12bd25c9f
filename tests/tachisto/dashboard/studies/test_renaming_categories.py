from collections import Counter

import pytest
from django.core.management import CommandError, call_command

from psychophysics.models import Annotation, Dataset
from tests.support.factories import make_dataset, make_study

pytestmark = pytest.mark.django_db
DATASETS_URL = "/admin/psychophysics/dataset"


def count_objects(dataset):
    counts = Counter(
        Annotation.objects.filter(photo__dataset=dataset).values_list("category", flat=True)
    )
    assert Dataset.objects.get(pk=dataset.pk).categories == counts
    return counts


def test_rename_changes_one_dataset_and_only_later_studies():
    dataset = make_dataset(photos=8, categories=("dgo", "cup"))
    other_dataset = make_dataset("other", photos=1, categories=("dgo",))
    earlier_study = make_study(slug="earlier", targets=4, dataset=dataset)
    call_command("rename_category", dataset.name, "dgo", "dog")
    assert (count_objects(dataset), count_objects(other_dataset)) == (
        {"dog": 16, "cup": 16},
        {"dgo": 4},
    )
    assert earlier_study.list_alternatives() == ["cup", "dgo"]
    assert make_study(targets=4, dataset=dataset).list_alternatives() == ["cup", "dog"]


def test_merge_must_be_requested():
    dataset = make_dataset(photos=2, categories=("mug", "cup"))
    for names, message in (
        (("mug", "Cup"), "--merge"),
        (("jug", "pot"), "no category 'jug'"),
        (("mug", " "), "1 to 200"),
    ):
        with pytest.raises(CommandError, match=message):
            call_command("rename_category", dataset.name, *names)
    call_command("rename_category", dataset.name, "mug", "Cup", "--merge")
    assert count_objects(dataset) == {"cup": 8}


def test_only_the_owner_renames_or_deletes(owner, researcher):
    dataset = make_dataset(photos=1, owner=owner.user)
    colleague = researcher("colleague")
    dataset.shared_with.add(colleague.user)
    form = {"old_name": "dog", "new_name": "puppy"}
    for action in ("rename", "delete"):
        assert colleague.post(f"{DATASETS_URL}/{dataset.pk}/{action}/", form).status_code == 403
    assert count_objects(dataset) == {"dog": 4}
    owner.post(f"{DATASETS_URL}/{dataset.pk}/rename/", form)
    assert count_objects(dataset) == {"puppy": 4}


def test_rename_in_a_browser(admin_page, live_server):
    dataset = make_dataset(photos=2, categories=("cup", "c╞o"))
    admin_page.goto(f"{live_server.url}{DATASETS_URL}/{dataset.pk}/change/")
    admin_page.click("text=Rename a category")
    admin_page.select_option("[name=old_name]", "c╞o")
    admin_page.fill("[name=new_name]", "cão")
    admin_page.get_by_role("button", name="Rename").click()
    admin_page.get_by_text("keep the old name").wait_for()
    assert count_objects(dataset) == {"cup": 4, "cão": 4}
