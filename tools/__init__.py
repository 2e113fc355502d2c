"""Commands that read data, and that use, test and serve trained models."""
