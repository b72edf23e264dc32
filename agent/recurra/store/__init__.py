"""The state folder: checkpoints of the model, the history of rows, and the journal of people's labels."""
