"""What the methods that train a network share. Everything here but `inputs` needs torch."""
