"""What a release promises to keep. `python -m tests.release` writes `frozen/` anew."""
