"""What a release promises to keep. `python -m tests.release` adds to `frozen/`."""
