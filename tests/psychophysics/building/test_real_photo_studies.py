from collections import Counter

from psychophysics.building.planning import build_study_plan
from psychophysics.building.studies import BuildStudy, plan_study
from psychophysics.context_paper.categories import CATEGORIES
from psychophysics.designs.loader import BUILT_IN_DESIGNS, parse_design, read_built_in_design
from psychophysics.models import Annotation, Dataset
from tests.psychophysics.building.test_building_studies import count_presentations, read_pixels
from tests.support.factories import import_coco, run_job_inline


def test_every_design_builds_from_coco_photos(transactional_db, test_data):
    import_coco(test_data / "coco/study.json", test_data / "coco/images", "coco")
    dataset = Dataset.objects.get()

    def select_design_targets(name):
        return build_study_plan(
            parse_design(read_built_in_design(name)), dataset, 0, None, None
        ).selection

    a1, b5 = select_design_targets("A1"), select_design_targets("B5")
    assert Counter(item.size for item in a1.main) == dict.fromkeys([1, 2, 4, 8], 100)
    assert {item.category for item in a1.main} == set(CATEGORIES)
    assert len(a1.practice) == len(a1.catch) == 4
    categories_by_photo = {}
    for photo, category in Annotation.objects.values_list("photo__sha256", "category"):
        categories_by_photo.setdefault(photo, set()).add(category)
    assert len(b5.donors) > 250
    for target, donors in b5.donors.items():
        assert target.category in categories_by_photo[donors["congruent"]]
        assert categories_by_photo[target.photo].isdisjoint(
            categories_by_photo[donors["incongruent"]]
        )

    for name in BUILT_IN_DESIGNS:
        text = f'extends = "{name}"\n[targets]\nsizes = [1]\n[lists]\npractice = 0\ncatch = 0'
        study = plan_study(text, dataset, name, target_count=1)
        run_job_inline(BuildStudy(study.pk))
        assert [
            item.condition for item in study.get_main_stimuli().order_by("pk")
        ] == study.design.condition_names
        assert count_presentations(study) == {1}
        assert read_pixels(study.get_main_stimuli().last().frames[-1]["file"]).shape == (
            1024,
            1280,
            3,
        )
