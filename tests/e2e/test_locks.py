"""A caller keeps a cancel uncommitted while a real worker goes on."""

import pytest
import sqlalchemy as sa

from celery_durable import executions, send_event, using
from tests.e2e import tasks
from tests.support.statuses import until_status

pytestmark = pytest.mark.usefixtures("celery_setup")


@pytest.fixture(scope="module", params=["postgresql", "mysql"])
def database_kind(request):
    return request.param


@pytest.fixture(scope="module")
def broker_kind():
    return "redis"


def test_an_uncommitted_cancel_holds_up_only_its_own_execution(deployment, ref):
    locked, beside = (tasks.read_stream.delay(ref, 4) for _ in range(2))
    for result in (locked, beside):
        until_status(result.id, "waiting")

    engine = sa.create_engine(deployment.database_url, poolclass=sa.NullPool)
    with engine.connect() as connection:
        with using(connection):
            assert executions.cancel(locked.id)
        sent = [send_event.delay("reading", {"ref": ref, "number": number}) for number in range(4)]

        assert beside.get(timeout=20) == [0, 1, 2, 3]
        sent[0].sql_only = True  # As without a result backend.
        assert sent[0].get(timeout=20)["matched"] == 1
        assert tasks.plain.delay(7).get(timeout=20) == 7
        assert tasks.nap.delay(0.1).get(timeout=20) >= 0.1
        assert "locked" in [found.kind for found in executions.explain(locked.id).findings]
        connection.rollback()

    assert locked.get(timeout=20) == [0, 1, 2, 3]
