"""Which failure a retry clears, when Celery has put a copy in its place."""

import pytest


@pytest.mark.parametrize("how", ["ctx", "self", "by position", "without throw"])
def test_a_retry_after_the_except_block_clears_an_error_that_cannot_be_pickled(rig, how):
    class LocalError(Exception):
        pass

    def charge():
        rig.effect("charge")
        if rig.ran["charge"] == 1:
            raise LocalError
        return "charged"

    @rig.task(bind=True, default_retry_delay=0)
    def task(self, ctx):
        try:
            return ctx.step("charge", charge)
        except Exception as error:
            failure = error
        if how == "by position":
            raise self.retry(None, None, failure)
        if how == "without throw":
            raise self.retry(exc=failure, throw=False)
        raise (ctx if how == "ctx" else self).retry(exc=failure)

    assert rig.get(rig.run(task)).result == "charged"
