"""Sets a worker's tracing up. Python runs this before anything else, as `opentelemetry-instrument`
has it do. `TEST_TRACING` names the library, and the signal to wait for, if any.
"""

import os

from celery import signals

from tests.e2e.traced import exporters

library, _, signal = os.environ["TEST_TRACING"].partition(":")
set_up = getattr(exporters, f"set_up_{library}")
if signal:
    getattr(signals, signal).connect(lambda **_: set_up(), weak=False)
else:
    set_up()
