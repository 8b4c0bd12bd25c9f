from io import BytesIO

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image
from playwright.sync_api import expect

from psychophysics.models import Participant, Study
from tests.psychophysics.datasets.sources import encode_image, make_scene, make_zip
from tests.support.factories import make_dataset, make_study

GALLERY_URL = "/admin/studies/a1/stimuli/"


def get_cards(client, **query):
    return client.get(GALLERY_URL, query).context["cards"]


def get_listed_stimulus_ids(study):
    return {pk for trial_list in study.trial_lists.all() for pk in trial_list.stimulus_ids}


def test_pages_hold_every_target_once_under_every_condition(owner):
    study = make_study(targets=20, owner=owner.user)
    first, second = get_cards(owner), get_cards(owner, page=2)
    targets = [card.target.pk for card in first + second]
    assert sorted(targets) == sorted(study.targets.filter(role="main").values_list("pk", flat=True))
    assert {tuple(tile.condition for tile in card.tiles) for card in first} == {("full", "minimal")}


def test_filters_narrow_the_gallery(owner):
    study = make_study(owner=owner.user)
    dog = study.targets.get(role="main", category="dog")
    (card,) = get_cards(owner, category="dog", size=dog.size, condition="minimal")
    assert (card.target, [tile.condition for tile in card.tiles]) == (dog, ["minimal"])
    assert [card.tiles[0].condition for card in get_cards(owner, show="catch")] == ["catch"]
    assert len(get_cards(owner, size="huge", page="x")) == 8


def test_unrenderable_stimuli_are_shown_and_counted(owner):
    make_study("A2", slug="a1", owner=owner.user)
    page = owner.get(GALLERY_URL, {"size": 8}).text
    assert "Cannot be rendered" in page
    assert "co-128 could not be made for" in page


def test_a_thumbnail_is_small_and_a_close_up_is_the_target(owner):
    make_study(owner=owner.user, canvas={"width": 640, "height": 512})
    card = get_cards(owner, size=8)[0]
    response = owner.get(card.tiles[0].thumbnail)
    assert Image.open(BytesIO(response.content)).size == (320, 256)
    assert response["Cache-Control"] == "private, max-age=31536000, immutable"
    full_image = Image.open(BytesIO(owner.get(card.tiles[0].image_url).content))
    close_up = Image.open(BytesIO(owner.get(card.close_up).content))
    x, y, width, height = card.target.box
    disc_colour = full_image.getpixel((x + width // 2, y + height // 2))
    assert (np.abs(np.asarray(close_up, int) - disc_colour).max(axis=2) < 30).mean() > 0.2


def test_a_dropped_target_leaves_the_lists_until_it_is_restored(owner):
    study = make_study(owner=owner.user)
    before, target = get_listed_stimulus_ids(study), study.targets.filter(role="main").first()
    redirect_url = owner.post(f"{GALLERY_URL}targets/{target.pk}/?size={target.size}").url
    assert redirect_url == f"{GALLERY_URL}?size={target.size}#target-{target.pk}"
    assert get_listed_stimulus_ids(study) == before - set(
        target.stimuli.values_list("pk", flat=True)
    )
    assert [card.target for card in get_cards(owner, show="dropped")] == [target]
    owner.post(f"{GALLERY_URL}targets/{target.pk}/", {"restore": ""})
    assert get_listed_stimulus_ids(study) == before

    Participant.objects.create(study=study)
    page = owner.post(f"{GALLERY_URL}targets/{target.pk}/", follow=True).text
    assert "frozen" in page and ">Drop<" not in page
    assert get_listed_stimulus_ids(study) == before


@pytest.mark.parametrize(
    "url",
    [
        "/admin/studies/{study.slug}/stimuli/",
        "/admin/psychophysics/dataset/{study.dataset_id}/change/",
        "/admin/psychophysics/dataset/",
        "/admin/psychophysics/study/",
    ],
)
def test_more_rows_take_no_more_queries(owner, url):
    counts = []
    for targets in (2, 8):
        dataset = make_dataset(f"d{targets}", photos=3 * targets, owner=owner.user)
        study = make_study(slug=dataset.name, targets=targets, dataset=dataset, owner=owner.user)
        with CaptureQueriesContext(connection) as queries:
            assert owner.get(url.format(study=study)).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


@pytest.mark.slow
def test_from_a_zip_to_a_played_stimulus_in_the_browser(admin_page, live_server, run_jobs):
    page, markup_category = admin_page, "<img src=x onerror=boom()>"
    images = {
        f"{category}/{number}.png": encode_image(
            make_scene(shade=100 * category_index + number), "PNG"
        )
        for category_index, category in enumerate([markup_category, "cup"])
        for number in range(2)
    }
    page.goto(f"{live_server.url}/admin/psychophysics/dataset/add/")
    page.get_by_label("Name").fill("own")
    archive = {"name": "own.zip", "mimeType": "application/zip", "buffer": make_zip(images)}
    page.set_input_files("[name=archive]", archive)
    page.get_by_role("button", name="Upload and import").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()
    page.get_by_role("link", name="own", exact=True).click()
    page.get_by_role("link", name="New study").click()

    editor = page.get_by_label("Design file")
    page.get_by_label("Name").fill("mine")
    page.get_by_label("Start from").select_option("C3")
    assert 'experiment = "C3"' in editor.input_value()
    page.get_by_role("button", name="Build the study").click()
    expect(page.locator(".errorlist")).to_contain_text("have no boxes")
    page.get_by_label("Start from").select_option("own")
    editor.fill(editor.input_value() + "[canvas]\nwidth = 96\nheight = 64\nbackground = 77\n")
    page.get_by_role("button", name="Build the study").click()
    expect(page.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()

    page.get_by_role("button", name=f"Play {markup_category}").first.wait_for()
    page.evaluate(
        """() => {
          const context = document.querySelector("dialog canvas").getContext("2d", {alpha: false});
          window.seen = new Set();
          (function look() {
            seen.add(context.getImageData(24, 28, 1, 1).data.slice(0, 3).join());
            requestAnimationFrame(look);
          })();
        }"""
    )
    page.get_by_role("button", name=f"Play {markup_category}").first.click()
    expect(page.locator("dialog")).to_contain_text("Browser-measured: image", timeout=30_000)
    colours = [list(map(int, colour.split(","))) for colour in page.evaluate("[...seen]")]
    assert any(red > 240 and green < 20 for red, green, _ in colours)
    assert [77, 77, 77] in colours
    page.get_by_role("button", name="Close", exact=True).click()
    page.get_by_role("button", name="Drop").first.click()
    expect(page.get_by_role("button", name="Restore")).to_be_visible()
    assert Study.objects.get().targets.filter(dropped=True).count() == 1
