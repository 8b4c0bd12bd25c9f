from django.apps import AppConfig

from psychophysics.jobs.registry import register_job


class TachistoConfig(AppConfig):
    name = "tachisto"

    def ready(self) -> None:
        register_job("rehearse_study", "tachisto.simulation.rehearsal.RehearseStudy")
