"""Recurra classifies live sensor streams, and recalls its models when conditions come back."""
