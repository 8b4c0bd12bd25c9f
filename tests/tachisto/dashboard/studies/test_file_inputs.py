from django.urls import reverse

from tests.support.factories import make_study

FILE = {"name": "chosen.csv", "mimeType": "text/csv", "buffer": b"a"}
READ_TEXT_FIELDS = "inputs => inputs.map(input => input.value)"


def test_choosing_a_file_keeps_every_text_field(admin_page, live_server):
    study = make_study(targets=2)
    for path in (
        reverse("admin:psychophysics_dataset_add"),
        reverse("admin:models_app_trainedmodel_add"),
        reverse("import-trials"),
        reverse("study-keys", args=[study.slug]),
    ):
        admin_page.goto(live_server.url + path)
        expected = admin_page.eval_on_selector_all("input[type=text]", READ_TEXT_FIELDS)
        file_inputs = admin_page.locator("input[type=file]").all()
        assert file_inputs, path
        for file_input in file_inputs:
            file_input.set_input_files(FILE)
        assert admin_page.eval_on_selector_all("input[type=text]", READ_TEXT_FIELDS) == expected
