"""Numerical blocks that several built-ins share."""
