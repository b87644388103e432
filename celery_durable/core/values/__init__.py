"""Users' values and exceptions as stored text. The rest of the package uses `boundary`."""
