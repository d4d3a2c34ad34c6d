"""What changes over time: variables and queues."""
