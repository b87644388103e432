from decimal import Decimal
from uuid import UUID

from pydantic import BaseModel, Field

from celery_durable import define_event


class Payment(BaseModel):
    id: str = Field(min_length=1, max_length=100)
    order_id: UUID
    amount: Decimal


class Decision(BaseModel):
    approved: bool
    manager: str = Field(max_length=150)

    def __str__(self):
        return f"{'Approved' if self.approved else 'Declined'} by {self.manager}."


PAID = define_event("order.paid", Payment)
DECIDED = define_event("order.decided", Decision)
