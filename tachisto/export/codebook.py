"""The columns of every exported table, in order, with their descriptions."""

from psychophysics.trial_table.exclusions import PARTICIPANT_REASONS, TRIAL_REASONS

STUDY_COLUMN = {"study": "The study's name, for stacking several exports."}
OBSERVER_COLUMN = {
    "observer": "A participant's pseudonym, or the name of a model or imported observer."
}
STIMULUS_COLUMN = {"stimulus": "The id in stimuli.json, or an imported image's name."}
TARGET_COLUMNS = {
    "target": "The object to be named. Its stimuli differ only in condition.",
    "category": "The target's category in the data set.",
}
POSITION_COLUMN = {"position": "The trial's place among the observer's trials, from 0."}
SIMULATED_COLUMN = {"simulated": "1 for a simulated participant of a rehearsal, else 0."}
ROLE_COLUMN = {"role": "main, practice or catch."}
TRIAL_COLUMNS = {
    **STUDY_COLUMN,
    **OBSERVER_COLUMN,
    "kind": "person or model.",
    **SIMULATED_COLUMN,
    **POSITION_COLUMN,
    **STIMULUS_COLUMN,
    **TARGET_COLUMNS,
    "size": "The target's size class, about degrees of visual angle. Empty without sizes.",
    "condition": "The condition's name in the design.",
    "answer": "What was typed or chosen, or a model's label. See README.md on the apostrophe.",
    "correct": "1 if the answer matches the target's answer key, else 0.",
    "rule": "Why: exact, plural, typo, accepted or rejected (in review), non-answer, no-match, "
    "or given (by an imported table).",
    "correct_strict": "As correct, with the category's name as the only word in the key.",
    "rt_ms": "Milliseconds from the first picture's onset to the first key, or to the choice.",
    "submit_ms": "Milliseconds from the first picture's onset until the answer was sent.",
    "observer_group": "The group in which results count a person: online, imported, or the name "
    "given to import_trials --group. Empty for a model.",
}
RECRUITER_COLUMNS = {
    "recruiter_id": "The recruiter's id for this person. Exported only on request.",
    "recruiter_details": "The link's other parameters, as JSON. Exported only on request.",
    "completion_code": "The code that the person was shown. Exported only on request.",
}
COLUMNS_BY_TABLE = {
    "trials.csv": TRIAL_COLUMNS,
    "other_trials.csv": {
        **TRIAL_COLUMNS,
        **ROLE_COLUMN,
        "excluded": "Why the trial is not analysed. Of the person: "
        f"{'; '.join(PARTICIPANT_REASONS)}. "
        f"Of the trial: {'; '.join(TRIAL_REASONS)}; practice trial; catch trial. "
        "A trial that ended without an answer has no verdict.",
    },
    "exclusions.csv": {
        **STUDY_COLUMN,
        "unit": "people, or their main trials.",
        "step": "The whole, each reason for leaving some out, and what is analysed.",
        "count": "How many. Each is counted under the first reason that applies.",
    },
    "participants.csv": {
        **STUDY_COLUMN,
        **OBSERVER_COLUMN,
        **SIMULATED_COLUMN,
        "state": "working, finished or left.",
        "excluded": "The rule that leaves this person out. Empty if they are analysed.",
        "list": "The number of their list in trial_lists.csv.",
        "recruiter": "Where they came from.",
        "date": "The day on which they joined, in UTC.",
        "minutes": "From joining to finishing.",
        "consent_version": "The text in consent/ that they agreed to.",
        "distance_mm": "Viewing distance from the blind spot, if the design calibrates.",
        "pixels_per_mm": "CSS pixels per millimetre from the bank card, if the design calibrates.",
        "display": "Their screen and browser, as JSON.",
    },
    "replies.csv": {
        **STUDY_COLUMN,
        **OBSERVER_COLUMN,
        "question": "The question's name in the design.",
        "answer": "Their reply. See README.md on the apostrophe.",
    },
    "repeat_answers.csv": {
        **STUDY_COLUMN,
        **OBSERVER_COLUMN,
        **POSITION_COLUMN,
        **STIMULUS_COLUMN,
        "answer": "An answer to a trial that they had seen in another browser. Never analysed.",
        "flag": "timing, hidden, interrupted, refused or repeat. Empty for a sound trial.",
        "first_key_ms": "Milliseconds from the first picture's onset to the first key.",
        "submit_ms": TRIAL_COLUMNS["submit_ms"],
    },
    "timing.csv": {
        **STUDY_COLUMN,
        **OBSERVER_COLUMN,
        **POSITION_COLUMN,
        "frame": "The frame's place in its stimulus, from 0.",
        "requested_ms": "The duration in the design. Empty if it stayed until the answer.",
        "planned_ms": "The nearest whole number of screen refreshes, in milliseconds.",
        "measured_ms": "The browser-measured duration. No photodiode checked it.",
        "refresh_hz": "The screen's measured refresh rate.",
        "scale": "CSS pixels per canvas pixel.",
        "pixel_ratio": "Device pixels per CSS pixel.",
        "pixels_per_degree": "Canvas pixels per degree as shown. Empty without calibration.",
        "fullscreen": "1 if the page filled the screen.",
    },
    "trial_lists.csv": {
        **STUDY_COLUMN,
        "list": "The list's number.",
        **POSITION_COLUMN,
        **STIMULUS_COLUMN,
    },
    "answer_keys.csv": {
        **STUDY_COLUMN,
        **TARGET_COLUMNS,
        **ROLE_COLUMN,
        "labellers": "How many retained labellers answered for this target.",
        "word": "In lower case, without punctuation or article.",
        "source": "category, labellers, built-in (synonyms that stand in for labellers), "
        "synonym list (imported) or review.",
        "votes": "How many labellers gave this word, in the singular or plural.",
        "accepted": "1 if the word is right; 0 if it has too few votes or was rejected.",
    },
    "synonyms.csv": {
        **STUDY_COLUMN,
        "category": TARGET_COLUMNS["category"],
        "word": "A word that an imported list accepts for the category.",
    },
    "decisions.csv": {
        **STUDY_COLUMN,
        **TARGET_COLUMNS,
        "word": "The word that was reviewed.",
        "accepted": "1 if it was accepted, 0 if rejected.",
        "made": "When, in UTC.",
        "made_by": "The researcher's login.",
        "undone": "When it was undone, in UTC. Empty if it stands.",
    },
    "probabilities.csv": {
        **STUDY_COLUMN,
        **OBSERVER_COLUMN,
        **STIMULUS_COLUMN,
        "label": "A category that the model can answer.",
        "probability": "The model's probability for it.",
    },
    "photos.csv": {
        **STUDY_COLUMN,
        "photo": "The source file's name, as in stimuli.json.",
        "use": "target, or donor of a background.",
        "sha256": "Of the source file.",
        "licence": "The photo's licence, as its data set gives it.",
        "source_url": "Where the photo was published.",
    },
}
