"""Parsers: from bytes and files to rows. They know nothing of where the bytes came from, or of the learner."""
