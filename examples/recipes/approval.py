"""Two of three managers decide within a week, with reminders. After that, a director does."""

from contextlib import suppress
from datetime import timedelta

from celery import Celery
from pydantic import BaseModel

from celery_durable import Context, WaitTimeoutError, define_event, durable_task, send_event

QUORUM = 2


class Vote(BaseModel):
    voter: str
    approve: bool


VOTED = define_event("expense.voted", Vote)


@durable_task
def review_expense(ctx: Context, expense_id: int, managers: list[str], director: str) -> bool:
    withdrawal = ctx.cancel_on("withdrawal", "expense.withdrawn", addressed_only=True)
    approved = ask_managers(ctx, expense_id, managers)
    if approved is None:
        approved = ask_director(ctx, expense_id, director)
    withdrawal.close()  # From here on it is too late to withdraw.
    if approved:
        ctx.step("pay", pay, expense_id, ctx.idempotency_key("pay"))
    return approved


def ask_managers(ctx: Context, expense_id: int, managers: list[str]) -> bool | None:
    votes = ctx.listen("votes", VOTED, filter={"voter": managers}, addressed_only=True)
    opened = ctx.now("opened")
    closes = opened + timedelta(days=7)
    cast: dict[str, bool] = {}
    for day in (2, 4, 6, 7):
        for manager in managers:
            if manager not in cast:
                ctx.step(f"ask-{manager}-by-day-{day}", ask, manager, expense_id)
        with suppress(WaitTimeoutError):
            while True:
                # A datetime, so that a vote does not put off the reminder.
                event = votes.next(timeout=opened + timedelta(days=day))
                if event.sent_at > closes:  # Workers were behind, so it beat the timeout.
                    return None
                vote = event.payload
                cast.setdefault(vote.voter, vote.approve)  # A double click counts once.
                if list(cast.values()).count(vote.approve) == QUORUM:
                    return vote.approve
    return None


def ask_director(ctx: Context, expense_id: int, director: str) -> bool:
    ruling = ctx.subscribe("ruling", VOTED, filter={"voter": director}, addressed_only=True)
    ctx.step("escalate", ask, director, expense_id)
    try:
        return ruling.wait(timeout="3d").payload.approve
    except WaitTimeoutError:
        return False


# For your views, which must check who is asking.


def submit(expense_id: int, managers: list[str], director: str):
    arguments = (expense_id, managers, director)
    return review_expense.apply_async(arguments, task_id=f"expense-{expense_id}")


def cast_vote(expense_id: int, voter: str, approve: bool) -> None:
    send_event.delay(VOTED, Vote(voter=voter, approve=approve), to=f"expense-{expense_id}")


def withdraw(expense_id: int) -> None:
    send_event.delay("expense.withdrawn", to=f"expense-{expense_id}")


# Stand-ins for your mail and your bank.


def ask(person: str, expense_id: int) -> None:
    print(f"asked {person} about expense {expense_id}")


def pay(expense_id: int, idempotency_key: str) -> None:
    print(f"paid expense {expense_id}")


if __name__ == "__main__":
    app = Celery(broker="memory://", backend="cache+memory://")
    app.conf.update(task_always_eager=True, durable_database_url="memory://")

    result = submit(7, ["sales", "finance", "legal"], "director")
    for voter in ("sales", "sales", "legal"):
        print(f"{voter} approves")
        cast_vote(7, voter, approve=True)
    print(f"approved: {result.get()}")
