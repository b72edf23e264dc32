"""From the sources' readings to the learner's rows: windows over fast signals, and the join of all sources."""

from recurra.rows.items import Bookmark, Item, Label, Reading, Rejected, Row

__all__ = ["Bookmark", "Item", "Label", "Reading", "Rejected", "Row"]
