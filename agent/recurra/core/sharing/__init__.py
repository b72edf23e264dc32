"""Summaries of a model for other devices, and the use of theirs (Coll-Stream)."""
