"""The participant page and API, trial list assignment, recruiters and frame delivery."""
