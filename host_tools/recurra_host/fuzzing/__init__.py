"""Fuzzing of the decoders that read what another device, or a damaged disk, may have written."""
