"""The file name of a model's weights: in storage, in an export and on Hugging Face."""

WEIGHTS = "model.safetensors"
