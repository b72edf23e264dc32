"""People's labels: which rows to ask about, and spans, sessions, undo and export."""
