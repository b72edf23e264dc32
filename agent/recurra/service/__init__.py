"""The running agent: a pipeline with its state folder, its loop, and its control socket."""
