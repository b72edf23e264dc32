"""The running agent: the pipeline that every row takes, and the loop, state and control socket around it."""
