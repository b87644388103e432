"""No model maps the tables, but Django sends `post_migrate` only to apps with this module."""
