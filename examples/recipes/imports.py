"""An import that sends a few rows at a time to a CRM, and reports those that it could not."""

from celery import Celery

from celery_durable import Context, RetryPolicy, durable_task

ON_OUTAGE = RetryPolicy(attempts=5, backoff="10s", on=(ConnectionError,))


@durable_task
def import_contacts(ctx: Context, upload_id: int) -> dict:
    rows = ctx.step("read", read_upload, upload_id)  # Recorded, so each pass maps the same rows.
    outcomes = ctx.map(
        "rows", (import_contact.s(row) for row in rows), concurrency=5, return_exceptions=True
    )
    rejected = [
        f"line {line}: {outcome}"
        for line, outcome in enumerate(outcomes, 1)
        if isinstance(outcome, BaseException)
    ]
    if rejected:
        ctx.step("report", mail_report, upload_id, rejected)
    return {"imported": len(rows) - len(rejected), "rejected": len(rejected)}


@durable_task
def import_contact(ctx: Context, row: dict) -> str:
    key = ctx.idempotency_key("create")
    return ctx.options(retry=ON_OUTAGE).step("create", create_contact, row, key)


# Stand-ins for your files, CRM and mail. Each must be safe to repeat.

contacts: dict[str, dict] = {}


def read_upload(upload_id: int) -> list[dict]:
    return [{"email": f"user{n}@example.com" if n != 3 else "user3"} for n in range(1, 9)]


def create_contact(row: dict, idempotency_key: str) -> str:
    if "@" not in row["email"]:
        raise ValueError(f"{row['email']!r} is not an address")
    contacts[idempotency_key] = row
    return f"contact-{row['email']}"


def mail_report(upload_id: int, rejected: list[str]) -> None:
    print(f"upload {upload_id}: {'; '.join(rejected)}")


if __name__ == "__main__":
    app = Celery(broker="memory://", backend="cache+memory://")
    app.conf.update(task_always_eager=True, durable_database_url="memory://")

    print(import_contacts.delay(1).get())
