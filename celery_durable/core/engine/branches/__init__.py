"""Driving an `async def` body. Each of its asyncio tasks is a branch. Begin with `driver`."""
