"""How well the learner does, beside baselines that need no learning."""
