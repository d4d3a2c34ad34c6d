"""What is in a wheel, and what differs between two."""
