"""Erasing on request. Unlike `retention`, it takes every row, and says what is in its way.

`runtime.client.erasing` clears the result backend first. Then `removal` empties every table whose
primary key begins with `execution_id`. A new table with another key needs a line there.
"""
