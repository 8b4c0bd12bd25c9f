from typing import get_args

import pytest

from psychophysics.designs.procedure import Procedure
from psychophysics.scoring.vocabulary import get_vocabulary
from psychophysics.tasks.registry import RESPONSE_MODES, get_response_mode


def test_registry_has_every_value_of_procedure_answers():
    assert set(RESPONSE_MODES) == set(get_args(Procedure.model_fields["answers"].annotation))


@pytest.mark.parametrize(("name", "expected"), [("typed", 0), ("choice", 0.25)])
def test_chance_level_depends_on_the_mode(name, expected):
    assert get_response_mode(name).compute_chance_level(4) == expected


@pytest.mark.parametrize(("name", "expected"), [("typed", True), ("choice", False)])
def test_only_typed_mode_ignores_case_and_separators(name, expected):
    vocabulary = get_vocabulary(frozenset({"teddy bear", "dog"}), "en")
    match = get_response_mode(name).match_category("Teddy-Bear", "teddy bear", vocabulary)
    assert match == (expected, expected)
