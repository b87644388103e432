"""What the `celery-types` stubs add. Never run. A `type: ignore` marks a refused call."""

from celery import shared_task
from celery.canvas import Signature
from typing_extensions import assert_type

from celery_durable import Child, Context, durable_task


@shared_task
def plain(x: int) -> str:
    raise NotImplementedError


@durable_task
def add(ctx: Context, x: int, y: int) -> int:
    raise NotImplementedError


def a_plain_child_has_its_result_type(ctx: Context) -> None:
    assert_type(ctx.call("plain", plain.s(1)), str)
    assert_type(ctx.start("plain", plain.s(1)), Child[str])
    ctx.call("plain", plain.s(1)).bit_length()  # type: ignore[attr-defined]


def a_durable_signature_is_one_of_celerys(ints: list[Signature[int]]) -> None:
    ints.extend([add.s(1, 2), add.s(3), add.si(1, 2)])
    ints.append(add)  # type: ignore[arg-type]
