"""Real workers and senders of the first release and of this code, on one store."""
