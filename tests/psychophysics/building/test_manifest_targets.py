from io import BytesIO

import pytest
from django.core.management import call_command
from PIL import Image

from psychophysics.building.variants import filter_variants, get_variant_photos
from psychophysics.files import read_stored_file
from psychophysics.models import Dataset, Stimulus
from tests.psychophysics.datasets.sources import encode_image, write_files
from tests.support.factories import make_study

pytestmark = pytest.mark.django_db
DESIGN = (
    '[targets]\nwhole_image = true\n[[conditions]]\nname = "seen"\nframes = [{ show = "full" }]'
)
CONTRASTS = ("0", "50", "100")


def get_colour(target_index, contrast):
    """At contrast 0, every target has the same image."""
    return (int(contrast), 10 * target_index if int(contrast) else 0, 0)


@pytest.fixture
def study(tmp_path):
    rows, images = ["file,category,condition,target"], {}
    for index in range(8):
        for contrast in CONTRASTS:
            name = f"{index}-{contrast}.png"
            images[name] = encode_image(
                Image.new("RGB", (40, 32), get_colour(index, contrast)), "PNG"
            )
            rows.append(f"{name},category {index % 4},{contrast},{index}")
    write_files(tmp_path, images | {"manifest.csv": "\n".join(rows).encode()})
    call_command("import_images", str(tmp_path), f"--manifest={tmp_path}/manifest.csv", "--name=d")
    lists = {"practice": 0, "catch": 0}
    dataset = Dataset.objects.get()
    return make_study(DESIGN, targets=None, dataset=dataset, lists=lists, canvas={"format": "png"})


def test_participant_sees_each_target_once(study):
    assert (study.targets.count(), study.get_main_stimuli().count()) == (8, 24)
    assert study.lists_per_rotation == 3
    for stimulus_ids in study.get_counterbalanced_lists():
        targets = Stimulus.objects.filter(pk__in=stimulus_ids).values_list("target", flat=True)
        assert len(set(targets)) == len(stimulus_ids) == 8


def test_stimulus_shows_the_image_of_its_condition(study):
    photos = get_variant_photos(study)
    for stimulus in study.get_main_stimuli():
        index = int(stimulus.target.annotation.target_name)
        frame = Image.open(BytesIO(read_stored_file(stimulus.frames[-1]["file"]))).convert("RGB")
        assert frame.getpixel((160, 128)) == get_colour(index, stimulus.condition)
        assert photos[stimulus.pk].name == f"{index}-{stimulus.condition}.png"
    assert filter_variants(study).count() == 24
