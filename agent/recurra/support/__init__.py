"""Small parts that know nothing of rows or models."""
