"""The labelling page: a process of its own, which reaches the agent through its control socket."""
