"""The names under which jobs are stored, so that a job's class can move without a migration."""

from django.utils.module_loading import import_string

from psychophysics.jobs.definition import JobDefinition

_class_paths: dict[str, str] = {}


def register_job(name: str, class_path: str) -> None:
    """Register the class at `class_path`, which is imported only when such a job runs.

    `name` and the class's field names are stored in `Job.kind` and `Job.arguments`.
    """
    _class_paths[name] = class_path


def get_job_class(name: str) -> type[JobDefinition]:
    job_class: type[JobDefinition] = import_string(_class_paths[name])
    return job_class


def get_job_name(job_class: type[JobDefinition]) -> str:
    names = {class_path: name for name, class_path in _class_paths.items()}
    return names[f"{job_class.__module__}.{job_class.__name__}"]
