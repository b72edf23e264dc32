"""Coll-Stream between devices: the summaries that an agent keeps, and the two ways in which it exchanges them."""
