"""Each module is a section of `recurra-host bench`: its `measure(options)` yields tables."""
