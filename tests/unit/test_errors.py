import pickle

import pytest
from celery import Celery

from celery_durable import errors


def through_the_result_backend(error):
    backend = Celery(backend="cache+memory://", set_as_current=False).backend
    return backend.exception_to_python(
        backend.decode(backend.encode(backend.prepare_exception(error)))
    )


def through_pickle(error):
    return pickle.loads(pickle.dumps(error))


@pytest.mark.parametrize("carry", [through_the_result_backend, through_pickle])
@pytest.mark.parametrize("name", errors.__all__)
def test_an_error_keeps_its_class_message_and_fields(name, carry):
    cls = getattr(errors, name)
    fields = {field: f"the {field}" for field in getattr(cls, "__annotations__", {})}
    copy = carry(cls("It failed. Fix it.", **fields))
    assert type(copy) is cls
    assert str(copy) == "It failed. Fix it."
    assert {field: getattr(copy, field) for field in fields} == fields


def test_a_field_that_was_not_given_is_none():
    assert errors.WaitTimeoutError("Timed out.", key="approve").event is None
