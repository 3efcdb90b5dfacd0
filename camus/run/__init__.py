"""Jobs: planned as small values, run in isolated workers, and cached."""
