"""Import researchers' CSV files of synonyms for each category."""

import re

from django.db import transaction

from psychophysics.answer_keys.builder import get_study_language
from psychophysics.answer_keys.signals import answer_keys_changed
from psychophysics.csv_io import read_table, unescape_cell
from psychophysics.errors import UserError
from psychophysics.models import ImportedTrial, Study, Synonym
from psychophysics.scoring.vocabulary import get_vocabulary
from psychophysics.scoring.words import parse_word
from psychophysics.text_formatting import format_names

ALIASES = dict.fromkeys(["words", "synonym", "synonyms", "alternative", "alternatives"], "word")
MAX_WORD_LENGTH = 200
MAX_WORDS = 100_000


def read_synonyms(data: bytes, file_name: str) -> list[tuple[str, str]]:
    """Return (category, word) pairs. A cell may hold several words separated by , ; or |."""
    table = read_table(data, file_name, ["word"], ALIASES)
    # Picture-naming norms call the object an `item`, and a group of items a `category`.
    column = next((column for column in ("item", "category") if column in table), None)
    if column is None:
        raise UserError(
            f"{file_name} has no column 'category'. Its header must name category, word."
        )
    pairs = []
    for line_number, category, cell in zip(table.index, table[column], table["word"], strict=True):
        words = list(filter(None, map(str.strip, re.split("[,;|\n]", unescape_cell(cell)))))
        if words and not category:
            raise UserError(
                f"{file_name}, line {line_number}: {column} is empty. Fill it in on every row."
            )
        if any(len(word) > MAX_WORD_LENGTH for word in words):
            raise UserError(
                f"{file_name}, line {line_number}: a word has over {MAX_WORD_LENGTH} characters. "
                "Shorten it."
            )
        pairs += [(unescape_cell(category), word) for word in words]
        if len(pairs) > MAX_WORDS:
            raise UserError(
                f"{file_name} has over {MAX_WORDS:,} words. Keep the study's categories."
            )
    return pairs


@transaction.atomic
def import_synonyms(study: Study, data: bytes, file_name: str, replace: bool = False) -> str:
    """Add the synonyms in the CSV `data` to the keys of `study`, and return a summary."""
    language = get_study_language(study)
    imported_trials = ImportedTrial.objects.filter(session__study=study)
    categories = {
        *study.targets.values_list("category", flat=True).distinct(),
        *imported_trials.values_list("category", flat=True).distinct(),
    } - {""}
    vocabulary = get_vocabulary(frozenset(categories), language)
    category_by_name = {
        parse_word(spelling, language).normalised: category
        for category in sorted(categories)
        for spelling in vocabulary.list_names(category)
    }
    pairs, unknown_categories = set(), set()
    for listed_category, text in read_synonyms(data, file_name):
        category = category_by_name.get(parse_word(listed_category, language).normalised)
        if category is None:
            unknown_categories.add(listed_category)
        elif not (word := parse_word(text, language)).is_non_answer:
            pairs.add((category[:MAX_WORD_LENGTH], word.text[:MAX_WORD_LENGTH]))
    if not pairs:
        examples = format_names(sorted(categories))
        hint = f"Use its categories, such as {examples}." if categories else "It has no category."
        raise UserError(f"{file_name} has no word for any category of {study.slug}. {hint}")
    if replace:
        study.synonyms.all().delete()
    new_pairs = sorted(pairs - set(study.synonyms.values_list("category", "word")))
    Synonym.objects.bulk_create(
        (Synonym(study=study, category=category, word=word) for category, word in new_pairs),
        ignore_conflicts=True,
    )
    transaction.on_commit(lambda: answer_keys_changed.send(Study, study=study))
    summary = f"Added {len(new_pairs):,} synonyms to {study.slug}."
    if len(new_pairs) < len(pairs):
        summary += f" {len(pairs) - len(new_pairs):,} were there already."
    if unknown_categories:
        examples = format_names(sorted(unknown_categories))
        summary += (
            f" Skipped {len(unknown_categories):,} categories that it lacks, such as {examples}."
        )
    return summary
