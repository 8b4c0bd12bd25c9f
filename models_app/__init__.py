"""Model observers: training, predictions and their comparison with participants."""
