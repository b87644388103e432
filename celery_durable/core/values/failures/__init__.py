"""Exceptions as stored JSON text, so that every pass raises the same one.

A record holds the class's `module` and `qualname`, and `message`, `traceback`, `args` and
`attributes`. Each argument or attribute is a part: `{"value": ...}` in the codec's format,
`{"message": true}` for text equal to the message, `{"error": record}`, a `list`, `tuple` or `dict`
of parts, or the `text` and `repr` of something that could not be stored. That last kind may also
have `http`, `public`, or `owner`: it is the exception that holds it, that many levels further out.

These are missing from the first release's records: `bases` and `made` (see `classes`), `frames`,
and the chain, as `cause`, `context` and `suppress`.
"""
