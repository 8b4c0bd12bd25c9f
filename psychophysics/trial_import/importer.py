"""Import trial files into a new or existing study, atomically."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import batched
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction

from psychophysics.answer_keys.builder import get_study_language
from psychophysics.errors import UserError
from psychophysics.models import Study
from psychophysics.text_formatting import format_names
from psychophysics.trial_import import session_storage
from psychophysics.trial_import.formats import plain
from psychophysics.trial_import.plan import ImportPlan, OverlapPolicy
from psychophysics.trial_import.replacing import NO_CONDITION
from psychophysics.trial_import.summary import ImportSummary
from psychophysics.trial_import.trial_files import (
    MAX_NAME_LENGTHS,
    FileSession,
    TrialFile,
    read_trials,
)
from psychophysics.trial_import.trial_sources import parse_filters, parse_mapping
from psychophysics.trial_table.imported import read_imported_trials
from psychophysics.trial_table.scoring import NO_TARGET


def import_trials(files: Sequence[tuple[str, bytes]], slug: str, **options: Any) -> ImportSummary:
    """Import (name, bytes) files, with the `options` of `plan_import`."""
    plan = plan_import(files, slug, **options)
    study = plan.summary.study
    with session_storage.stage_sessions(plan.new_sessions) as staged_sessions:
        try:
            with transaction.atomic():
                _lock_study(plan)
                for session_ids in batched(plan.replaced_ids, 10_000, strict=False):
                    session_storage.discard_sessions(
                        study.imported_sessions.filter(pk__in=session_ids)
                    )
                session_storage.attach_sessions(staged_sessions, study, len(plan.new_sessions))
        except IntegrityError as error:
            raise _build_conflict_error(study) from error
    _count_matches(plan.summary, [session.pk for session, _, _ in plan.new_sessions])
    return plan.summary


def plan_import(
    files: Sequence[tuple[str, bytes]],
    slug: str,
    *,
    models: Collection[str] = (),
    skip: Collection[str] = (),
    language: str = "",
    condition: str = "",
    group: str = "",
    mapping: Sequence[str] = (),
    where: Sequence[str] = (),
    overlap: OverlapPolicy = "refuse",
    owner: Any = None,
) -> ImportPlan:
    """Parse and validate `files`, and return the plan without writing to the database.

    `condition` and `group` override the values in the files. `mapping` has `COLUMN=THEIRS` entries
    and `where` has `COLUMN=VALUE` entries. `overlap` is the policy for an observer who already has
    trials.
    """
    study = _find_study(slug, owner)
    language = _choose_language(study, language)
    if len(group) > (max_length := MAX_NAME_LENGTHS["observer_group"]):
        raise UserError(f"--group has over {max_length} characters. Shorten it.")
    column_mapping, filters = parse_mapping(mapping), parse_filters(where)
    trial_files = [
        read_trials(data, name, models, condition, column_mapping, filters) for name, data in files
    ]
    summary = ImportSummary(study, trial_files)
    sessions = _select_sessions(summary, models, skip)
    for file in trial_files:
        _reject_reimported_export(file, study)
    design_conditions = [] if study.is_imported else study.design.condition_names
    for session in sessions:
        session.group = group.strip() or session.group
        conditions = {trial.condition for trial in session.trials}
        if len(design_conditions) == 1 and conditions <= NO_CONDITION:
            session.trials = [
                trial._replace(condition=design_conditions[0]) for trial in session.trials
            ]
        # A blank baseline would be taken for the same condition as the other rows.
        if study.is_imported and "" in conditions and len(conditions) > 1:
            raise UserError(
                f"In {session.file.name}, only some of {session.observer!r}'s rows have a "
                "condition. Name it on every row."
            )
    stored_sessions = list(study.imported_sessions.order_by("pk")) if study.pk else []
    plan = ImportPlan(summary, stored_sessions, sessions, overlap)
    for row, _, _ in plan.new_sessions:
        row.language = language
    return plan


def _find_study(slug: str, owner: Any) -> Study:
    """Return the destination study, unsaved if it is new."""
    study = Study.objects.filter(slug=slug).first()
    if study is None:
        Study.check_slug(slug)
        return Study(slug=slug, kind=Study.Kind.IMPORTED, state=Study.State.CLOSED, owner=owner)
    if owner:
        if not Study.filter_visible_to(owner).filter(pk=study.pk).exists():
            raise UserError(f"The name {slug!r} is taken. Choose another.")
        try:
            study.require_manager(owner, "import trials into it")
        except PermissionDenied as error:
            raise UserError(f"{error} Name a new study.") from error
    if study.is_rehearsal or study.is_labelling:
        study_description = "a rehearsal" if study.is_rehearsal else "a labelling study"
        raise UserError(
            f"{slug} is {study_description}, which accepts no trials. Name a timed study or a "
            "new one."
        )
    return study


def _choose_language(study: Study, requested_language: str) -> str:
    if study.is_imported and not (study.pk and study.imported_sessions.exists()):
        return requested_language or "en"
    language = get_study_language(study)
    if requested_language and requested_language != language:
        raise UserError(
            f"{study.slug} is scored in {language!r}, not {requested_language!r}. Import into a "
            "new study."
        )
    return language


def _select_sessions(
    summary: ImportSummary, models: Collection[str], skip: Collection[str]
) -> list[FileSession]:
    sessions = [session for file in summary.files for session in file.sessions]
    summary.skipped_rows = sum((file.skipped_rows for file in summary.files), Counter())
    if not sessions:
        if error_message := next(
            (file.error_message for file in summary.files if file.error_message), ""
        ):
            raise UserError(error_message)
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in summary.skipped_rows.items())
        raise UserError(f"Every row was skipped: {reasons}. Check --where and --map.")
    observer_names = dict.fromkeys(session.observer for session in sessions)
    if unknown_names := [name for name in (*models, *skip) if name not in observer_names]:
        raise UserError(
            f"No observer is named {unknown_names[0]!r}. Use one of: "
            f"{format_names(observer_names)}."
        )
    for session in sessions:
        if session.observer in skip:
            summary.skipped_rows["the observer is named by --skip"] += len(session.trials)
    if not (sessions := [session for session in sessions if session.observer not in skip]):
        raise UserError("Every observer was skipped. Keep at least one.")
    return sessions


def _reject_reimported_export(file: TrialFile, study: Study) -> None:
    if not study.pk or file.trial_format is not plain.EXPORT:
        return
    names = {str(participant) for participant in study.participants.all()}
    names.update(study.imported_sessions.values_list("observer", flat=True))
    if study.is_imported and not names:
        return
    for session in file.sessions:
        slugs = {extra.get("study") for extra in session.extras}
        # The API's trials have no `study` column.
        if study.slug in slugs or (slugs == {None} and session.observer in names):
            raise UserError(
                f"{file.name} is an export of {study.slug}, so every trial would count twice. "
                "Import it into a new study."
            )


def _lock_study(plan: ImportPlan) -> None:
    """Save a new study, or lock the existing one and check that it is unchanged since `plan`."""
    study = plan.summary.study
    if not study.pk:
        study.save()
    elif not Study.objects.select_for_update().filter(pk=study.pk).first() or set(
        study.imported_sessions.values_list("pk", flat=True)
    ) != {session.pk for session in plan.stored_sessions}:
        raise _build_conflict_error(study)


def _build_conflict_error(study: Study) -> UserError:
    return UserError(f"{study.slug} changed during the import, which added nothing. Run it again.")


def _count_matches(summary: ImportSummary, session_ids: list[int]) -> None:
    rows = read_imported_trials(summary.study)
    rows = rows[rows["stimulus"].notna()]
    if summary.study.is_imported:
        observer_counts = rows.groupby("stimulus", observed=True)["observer"].transform("nunique")
        is_matched = observer_counts > 1
    else:
        is_matched = rows["target_id"] != NO_TARGET
    is_new = rows["session_id"].isin(session_ids)
    summary.image_count = rows.loc[is_new, "stimulus"].nunique()
    summary.matched_image_count = rows.loc[is_new & is_matched, "stimulus"].nunique()
    summary.matched_trial_count = int((is_new & is_matched).sum())
