"""`recurra-host bench`. What is measured is in `sections`; the inputs, learners, clocks and tables are here."""
