"""Retrying or cancelling many executions: a plan for all, and then a transaction for each.

The plan is also the dry run. `relatives` tells which children a parent's retry will resume, and
`actions` checks each of the others again under its lock. The dashboard keeps the plan in its form
(`dashboard.lists.jobs`), and does a part in each request.
"""
