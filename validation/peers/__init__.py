"""What every comparison with other libraries shares: their environment, and stored results."""
