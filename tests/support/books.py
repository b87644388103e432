"""What must be true of the limits' tables between any two transactions."""

from collections import Counter, defaultdict

import sqlalchemy as sa

from celery_durable.backends import schema

TABLES = (schema.gates, schema.tickets, schema.admissions, schema.reviews)


def rows_left(store):
    """By table, for those that have any."""
    counts = {table.name: len(rows) for table, rows in zip(TABLES, _read(store), strict=True)}
    return {name: count for name, count in counts.items() if count}


def _read(store):
    queries = [sa.select(table) for table in TABLES]
    return store.work(lambda tx: [tx.run(query).all() for query in queries])


def check_books(store, *, settled=True):
    """With `settled`, the sweeper has nothing left to do, so nobody waits who could be admitted."""
    gates, tickets, admissions, notes = _read(store)
    counts = Counter((row.gate, row.status) for row in tickets)
    admitted = Counter(row.gate for row in admissions)
    assert {gate for gate, _ in counts} | set(admitted) == {gate.id for gate in gates}
    for gate in gates:
        waiting, granted, held = (counts[gate.id, each] for each in ("waiting", "granted", "held"))
        stored = (gate.waiters, gate.holders, gate.reserved, gate.admitted)
        assert stored == (waiting, granted + held, granted, admitted[gate.id]), gate
        assert not gate.admitted or gate.due_at is not None, gate

    def may_be_full(gate):
        is_spent = gate.rate is not None and gate.reserved + gate.admitted >= gate.rate
        return is_spent or (gate.concurrency is not None and gate.holders >= gate.concurrency)

    full = {gate.id for gate in gates if may_be_full(gate)}
    lines = defaultdict(list)
    for row in tickets:
        if row.status == "waiting":
            lines[row.line].append(row)
    for rows in lines.values():
        first = min(row.place for row in rows)
        assert any(row.family for row in rows if row.place == first), "Nobody would find this line"
        assert not settled or full & {row.gate for row in rows}, "Its limits all have room"
    assert not (settled and notes)
