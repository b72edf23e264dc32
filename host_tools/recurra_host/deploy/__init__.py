"""Deployment: the workstation's half is here, and the device's in `device`."""
