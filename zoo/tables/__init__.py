"""A user's file as a typed table: its header, dates and numbers. Nothing here knows a market."""
