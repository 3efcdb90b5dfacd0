"""From users' files and objects to checked values. Nothing here changes its input."""
