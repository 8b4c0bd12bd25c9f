from django.apps import AppConfig

from psychophysics.jobs.registry import register_job


class ModelsConfig(AppConfig):
    name = "models_app"
    verbose_name = "Lab"

    def ready(self) -> None:
        register_job("train_model", "models_app.jobs.training.TrainModel")
        register_job("evaluate_model", "models_app.jobs.evaluation.EvaluateModel")
        register_job("visualise_models", "models_app.jobs.visualisation.VisualiseModels")
