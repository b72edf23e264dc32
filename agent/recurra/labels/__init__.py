"""Labels that name their rows by time: spans, sessions, undo and export."""
