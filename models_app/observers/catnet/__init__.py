"""CATNet, its ablations and the other observers with a trained head."""
