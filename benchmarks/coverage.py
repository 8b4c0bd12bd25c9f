"""The coverage of the 95% intervals in simulated studies, beside a plain two-way bootstrap."""

from typing import Any

import pandas as pd

from tests.support.coverage import SCENARIOS, measure_coverage

FIRST_SEED = 100


def run(study_count: int = 1000) -> dict[str, Any]:
    results = {
        name: measure_coverage(scenario, study_count, seed)
        for seed, (name, scenario) in enumerate(SCENARIOS.items(), FIRST_SEED)
    }
    overall = pd.DataFrame(results).mean(axis=1).round(4)
    return {
        "measure": "share of 95% intervals of people's cell accuracy that hold the truth",
        "ours": overall["cell, people"],
        "peer": overall["cell, plain bootstrap"],
        "all_scenarios": {
            name: fraction for name, fraction in overall.items() if "mean" not in name
        },
        "scenarios": results,
    }
