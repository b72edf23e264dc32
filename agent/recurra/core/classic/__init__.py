"""The classic stream algorithms: Naive Bayes, Hoeffding trees, DWM, the thesis's MReC, detectors and windows."""
