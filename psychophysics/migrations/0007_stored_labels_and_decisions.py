"""Store each study's label sources, and clean its review decisions."""

import re
import unicodedata
from collections import defaultdict
from difflib import SequenceMatcher
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Q

# A stored answer this similar to a decision's word may be its plural or a typo of it.
MIN_SIMILARITY = 0.6


def attach_current_sources(apps: Apps, schema_editor: object) -> None:
    """Attach every labelling study that counted before, so that no study loses labels."""
    studies = apps.get_model("psychophysics", "Study").objects.filter(rehearsal_of=None)
    label_sources = apps.get_model("psychophysics", "LabelSource").objects
    for study in studies.exclude(dataset=None).select_related("owner"):
        if study.owner is None:
            allowed = Q(owner=None) | Q(owner__is_superuser=True)
        else:
            allowed = Q(owner=study.owner) | Q(shared_with=study.owner)
            if study.owner.is_superuser:
                allowed |= Q(owner=None)
        sources = studies.filter(allowed, kind="labelling", dataset=study.dataset_id)
        for source in sources.exclude(pk=study.pk).distinct():
            label_sources.get_or_create(study=study, source=source)


def undo_replaced_decisions(apps: Apps, schema_editor: object) -> None:
    """Keep standing only the latest decision on each word and target, which already won."""
    standing = apps.get_model("psychophysics", "Decision").objects.filter(undone=None)
    latest: dict[tuple[int, str], Any] = {}
    for decision in list(standing.order_by("-pk")):
        later = latest.setdefault((decision.target_id, decision.word.replace(" ", "")), decision)
        if later is not decision:
            standing.filter(pk=decision.pk).update(undone=later.made, undone_by=later.made_by_id)


def erase_withdrawn_words(apps: Apps, schema_editor: object) -> None:
    """After a withdrawal, delete the decisions that no stored answer or category resembles."""
    decisions = apps.get_model("psychophysics", "Decision").objects
    answers = apps.get_model("psychophysics", "Answer").objects
    imported = apps.get_model("psychophysics", "ImportedTrial").objects
    for study in apps.get_model("psychophysics", "Study").objects.exclude(dataset=None):
        related = [study, *(row.source for row in study.label_sources.all())]
        if not any(one.withdrawals.exists() for one in related):
            continue
        # Models answer with the data set's categories.
        shared_words = {
            *map(normalise_word, study.dataset.categories if study.dataset else ()),
            *map(normalise_word, study.synonyms.values_list("word", flat=True)),
        }
        imported_texts = imported.filter(session__study=study).values_list("answer", flat=True)
        imported_words = set(map(normalise_word, imported_texts.distinct()))
        words = defaultdict(set)
        rows = answers.filter(participant__study__in=related)
        for annotation_id, text in rows.values_list("stimulus__target__annotation", "text"):
            words[annotation_id].add(normalise_word(text))
        for decision in list(decisions.filter(target__study=study).select_related("target")):
            word = normalise_word(decision.word)
            if word not in shared_words and not any(
                word in other or SequenceMatcher(None, word, other).ratio() > MIN_SIMILARITY
                for other in words[decision.target.annotation_id] | imported_words
            ):
                decision.delete()


def normalise_word(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text.casefold()))


class Migration(migrations.Migration):
    dependencies = [("psychophysics", "0006_label_sources")]

    operations = [
        migrations.RunPython(attach_current_sources, migrations.RunPython.noop),
        migrations.RunPython(undo_replaced_decisions, migrations.RunPython.noop),
        migrations.RunPython(erase_withdrawn_words, migrations.RunPython.noop),
    ]
