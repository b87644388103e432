"""A task with undos, and a deploy that breaks its replay."""

from celery_durable import executions, send_event


class Booking:
    def __init__(self, rig):
        self.rig, self.is_broken = rig, False

        @rig.task
        def book(ctx):
            undoable = ctx.options(undo=lambda _: rig.effect("undo"))
            undoable.step("flight", int)
            if self.is_broken:
                ctx.sleep("pause", 1)
            else:
                ctx.step("pause", int)
            undoable.step("hotel", int)
            ctx.wait_for_event("confirmed", "confirmed")

        self.task = book

    def deploy(self, execution_id):
        self.is_broken = True
        send_event("confirmed", to=execution_id, app=self.rig.app)
        self.rig.drain()

    def stop(self, execution_id):
        """Start one, and have a mismatch stop it."""
        self._start(execution_id)
        self.deploy(execution_id)

    def hold(self, execution_id):
        """Start one, and cancel it under code that cannot come to its undos."""
        self._start(execution_id)
        self.is_broken = True
        executions.cancel(execution_id, app=self.rig.app)
        self.rig.drain()

    def _start(self, execution_id):
        self.task.apply_async(task_id=execution_id)
        self.rig.drain()
