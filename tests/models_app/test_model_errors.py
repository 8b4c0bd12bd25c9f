import pytest
from django.core.management import CommandError, call_command

from models_app.jobs.evaluation import EvaluateModel
from models_app.models import Prediction, TrainedModel
from psychophysics.errors import UserError
from psychophysics.models import Stimulus, Target
from tests.models_app.small_models import CATEGORIES, plan_small_model
from tests.support.factories import make_dataset, make_study
from tests.support.installation import LocalInstallation
from tests.support.services import find_free_port


def run_expecting_error(*arguments):
    with pytest.raises(CommandError) as error:
        call_command(*arguments)
    assert "\n" not in str(error.value)
    return str(error.value)


def test_a_study_photo_under_another_name_is_rejected(study):
    copy = make_dataset("copy", photos=12, categories=CATEGORIES)
    copy.photos.update(name="other.png")
    plan_small_model("catnet", copy)
    message = run_expecting_error("evaluate", "catnet", "--study=a1")
    assert "catnet was trained on 7 of the photos that a1 shows: photo-" in message
    assert not Prediction.objects.exists()


@pytest.mark.parametrize("photo_role", ["donor", "practice"])
def test_a_donor_or_practice_photo_is_rejected_by_workers_too(training_dataset, study, photo_role):
    model, photo = plan_small_model("catnet", training_dataset), training_dataset.photos.first()
    if photo_role == "donor":
        Stimulus.objects.filter(pk=Stimulus.objects.first().pk).update(donor=photo)
    else:
        Target.objects.filter(role="practice").update(annotation=photo.annotations.first())
    with pytest.raises(UserError, match="trained on 1 of the photos"):
        EvaluateModel(model.pk, study.pk).list_pending_steps()


def test_unknown_categories_are_named(study):
    plan_small_model("catnet", make_dataset("other", photos=2, categories=["Dog", "cup"], seed=1))
    assert "categories of a1: banana, clock." in run_expecting_error(
        "evaluate", "catnet", "--study=a1"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train catnit --dataset=lessons", "no model 'catnit'. Use catnet"),
        ("train catnet --dataset=lesson", "no data set named 'lesson'"),
        ("train catnet --dataset=lessons --set=epoch=3", "no setting 'epoch'"),
        ("train catnet --dataset=lessons --set=epochs=many", "The setting epochs is wrong"),
        ("train catnet --dataset=lessons --name=people", "cannot be named 'people'"),
        ("train timm:resnet1 --dataset=lessons", "no pretrained backbone 'resnet1'"),
        ("train timm:resnet18.x --dataset=lessons", "no pretrained backbone 'resnet18.x'"),
        ("train timm:resnet18 --dataset=lessons --recipe=paper", "no paper recipe"),
        ("evaluate catnet --study=a1", "train catnet --dataset"),
        ("evaluate catnet --study=labelling", "not a timed study"),
        ("evaluate no_such_module:Model --study=a1", "Could not import no_such_module:Model"),
        ("evaluate json:JSONDecoder --study=a1", "not a class with a method predict"),
        ("import_model nowhere", "Cannot read nowhere/model.json"),
    ],
)
def test_invalid_arguments_give_a_one_line_error_and_no_model(
    training_dataset, study, arguments, cause
):
    if "labelling" in arguments:
        make_study("labelling", dataset=study.dataset, targets=None, lists={"catch": 0})
    assert cause in run_expecting_error(*arguments.split())
    assert not TrainedModel.objects.exists()


@pytest.mark.slow
def test_unreachable_weights_give_a_one_line_error_and_no_model(tmp_path):
    unreachable_url = f"http://127.0.0.1:{find_free_port()}"
    installation = LocalInstallation(
        tmp_path / "home", HF_HUB_CACHE=str(tmp_path / "hub"), HF_ENDPOINT=unreachable_url
    )
    installation.run("migrate", "-v0")
    installation.run_python("from tests.support.factories import *; make_dataset(photos=2)")
    message = installation.run_expecting_error("train", "catnet", "--dataset", "generated")
    assert "Could not download timm/vgg16.tv_in1k" in message and "TACHISTO_WEIGHTS" in message
    assert installation.run_python("print(TrainedModel.objects.count())") == "0"
    assert not (installation.home / "files" / "cache").exists()
