"""Build answer keys from synonyms, labels and review decisions."""
