"""The concept memory: which stored concept is in force, and which to create, merge or discard."""
