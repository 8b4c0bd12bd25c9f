"""Read, score and exclude the trials of every observer."""
