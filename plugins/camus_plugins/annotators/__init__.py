"""The code of the built-in annotators, one method a module."""
