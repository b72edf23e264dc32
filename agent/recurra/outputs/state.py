def state_text(label: object) -> str:
    """An answer as plain text, for a topic or an environment variable."""
    if label is None:
        return "unknown"
    return str(label).lower() if isinstance(label, bool) else str(label).replace("\0", "")
