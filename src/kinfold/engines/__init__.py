"""The numerical work: arrays in, arrays out. No names and no frames."""
