"""One mail for all that happened to a user in a while, and never a flood of them."""

from celery import Celery
from pydantic import BaseModel

from celery_durable import Batch, Context, Limit, durable_task
from celery_durable.testing import Harness

MAILER = Limit("mailer", rate="50/s")
PER_USER = Limit("digests", rate="4/d")


class Notice(BaseModel):
    user: int
    text: str


@durable_task(merge=Batch(20, max_wait="15m", per="user"))
def notify(ctx: Context, notices: list[Notice]) -> int:
    user, lines = notices[0].user, [notice.text for notice in notices]
    mailer = ctx.options(limit=[MAILER, PER_USER.of(user)])
    mailer.step("mail", send_mail, user, lines, ctx.idempotency_key("mail"))
    return len(lines)


# A stand-in for your mail.


def send_mail(user: int, lines: list[str], idempotency_key: str) -> None:
    print(f"to {user}: {'; '.join(lines)}")


if __name__ == "__main__":
    with Harness(Celery()) as durable:  # For its clock: eager mode would not wait for more.
        for text in ("a new comment", "a new follower", "a mention"):
            result = notify.delay(Notice(user=7, text=text))
        durable.advance("15m")
        print(f"notices in the mail: {result.get()}")
