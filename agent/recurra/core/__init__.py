"""The compiled learner. It imports nothing from the rest of the agent and does no I/O."""
