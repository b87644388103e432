"""What any process can do: start, send, cancel, and read a result."""
