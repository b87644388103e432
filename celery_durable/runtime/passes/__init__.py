"""What a pool process does with a durable task's message. `arrivals` comes first."""
