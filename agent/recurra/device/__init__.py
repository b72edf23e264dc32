"""The agent of a config file: it joins sources, outputs, strategy and peers to the running service."""
