"""A volatility model, corrected by a network, that knows today's market."""
