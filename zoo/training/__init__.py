"""The one training loop, and the pieces that every model's training shares."""
