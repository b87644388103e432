"""Run the chat on loopback, with data that lasts until Ctrl-C. `make agent` calls this."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from examples.services import HOST, Services, free_port, is_listening

ROOT = Path(__file__).resolve().parents[2]
WEB = (sys.executable, "-m", "uvicorn", "examples.agent.web:api", "--host", HOST)
WORKER = (sys.executable, "-m", "celery", "-A", "examples.agent.tasks", "worker", "-c2", "-linfo")


def start_worker(services):
    services.start("worker", *WORKER)
    print(f"  To kill the worker: kill -9 -{services.running['worker'].pid}", flush=True)


def serve(services, port):
    # Settings meant for another project must not point the example at its broker or store.
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]
    os.environ.update(PYTHONPATH=str(ROOT), TMPDIR=str(services.data))

    print(f"\n  Model  {os.environ.get('AGENT_MODEL') or 'scripted'}\n  Logs   {services.data}\n")
    start_worker(services)
    services.wait_until(lambda: " ready." in services.log("worker"))  # It makes the tables.
    services.start("web", *WEB, "--port", str(port))
    services.wait_until(lambda: is_listening(port))
    print(
        "  A new one then starts, and the chat carries on.\n\n"
        f"  Chat   http://{HOST}:{port}/\n\n"
        "Ctrl-C stops everything and deletes the data.",
        flush=True,
    )
    while True:
        services.wait_until(lambda: services.running["worker"].poll() is not None, but="worker")
        print("\n  The worker has died. Starting another.")
        start_worker(services)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="a free one is used if it is taken")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="agent-") as data, Services(Path(data)) as services:
        serve(services, free_port(options.port))


if __name__ == "__main__":
    main()
