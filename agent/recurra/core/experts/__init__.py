"""The models that vote on a row, and the mixer of their votes."""
