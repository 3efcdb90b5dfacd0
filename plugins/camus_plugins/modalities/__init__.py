"""Code that belongs to one modality."""
