"""What every part of a model stands on: the arena, the plan of its sizes, and small arithmetic."""
