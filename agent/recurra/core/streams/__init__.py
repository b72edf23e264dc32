"""Windows and change detectors for streams of numbers. They need no model."""
