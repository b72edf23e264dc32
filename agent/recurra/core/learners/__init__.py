"""What a learner must do, the choice of learners, and the default one."""
