"""Tools that run on a workstation: benchmarks and reports."""
