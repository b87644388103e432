import pytest

from celery_durable import durable_task
from celery_durable.testing import Harness, explore


@pytest.fixture
def pay(celery_app):
    @durable_task(app=celery_app)
    def pay(ctx):
        ctx.step("transfer", int)

    return pay


def test_a_misspelt_stub_is_named_with_the_step_that_ran_for_real(celery_app, pay):
    def scenario(durable):
        durable.stub("transfr", int)
        pay.delay().get()

    named = "'transfr'.*Did you mean 'transfer'"
    with pytest.warns(UserWarning, match=named) as alone, Harness(celery_app) as durable:
        scenario(durable)
    with pytest.warns(UserWarning, match=named) as explored:
        explore(scenario, celery_app)
    ours = [each for each in (*alone, *explored) if each.category is UserWarning]
    assert [each.filename for each in ours] == [__file__] * 2


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_stub_that_no_real_step_can_have_missed_is_not_named(celery_app, pay):
    runs = []

    def scenario(durable):
        runs.append(None)
        durable.stub("transfer#undo", int)
        pay.delay().get()
        durable.stub("transfer", int)
        if len(runs) == 2:
            pay.delay().get()

    explore(scenario, celery_app)
    with Harness(celery_app) as durable:
        durable.stub("transfer", int)
        durable.stub("refund", int)
        pay.delay().get()
