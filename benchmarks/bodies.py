"""What a step and its replay cost in an `async def` task, beside a `def` task in the same run."""

import statistics

_STEPS, _ROUNDS = 1000, 5


def costs(trial, runs):
    """For each kind of body: the ms that a new step takes, and a replayed one."""
    system = trial.system
    tasks = {
        "def": system.replay,
        "async def": system.replay_async,
        "async def, under gather": system.replay_gathered,
    }
    times = {kind: [] for kind in tasks}
    for kind in [*tasks] * _ROUNDS:
        [n] = trial.numbers(1)
        tasks[kind].delay(n, _STEPS)
        trial.until_parked([n])
        began, waiting = (trial.marks.wait(name, [n])[0] for name in ("began", "waiting"))
        times[kind].append([(waiting - began) * 1000, trial.wake_ms("direct", n)])
        trial.until_parked([n])
    return {
        kind: [statistics.median(each) / _STEPS for each in zip(*rounds, strict=True)]
        for kind, rounds in times.items()
    }
