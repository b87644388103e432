"""What `ctx.emit` is given, on its way to the store."""
