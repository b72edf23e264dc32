"""The way of every row and label through a model, shared by `run` and `replay`."""
