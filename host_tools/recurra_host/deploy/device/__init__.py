"""The half of a deployment that runs on the device. It is sent with each request, and needs only Python."""
