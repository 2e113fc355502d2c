"""Other libraries doing the same work. They run in an environment of their own."""
