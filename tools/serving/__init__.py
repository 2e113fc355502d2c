"""What `tools.serve` starts: TF Serving, or a development server that answers as it does."""
