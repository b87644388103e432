"""Judging a run by its log of side effects, and by what callers were told in the end.

The log is kept outside the store. With the audits beside it, this finds:

- a start or an event that was lost, or an execution that is stuck;
- a recorded step that ran again, other than in a frozen worker's hand;
- a wait with two outcomes, a timer that fired early, events out of order, or a wrong result;
- a transaction that did not commit exactly once, or a child or trigger that started twice;
- a limit or a map over its numbers, or a limit that has left rows behind;
- a merged start or event taken twice or out of order, or two executions of a `Unique` value;
- an undo that was missed, uncalled for or out of order;
- unrelated work that a stall held up. Its deadline is long: it catches a hang, not a delay.
"""

from collections import Counter, defaultdict

from tests.chaos.bounds import overfull
from tests.chaos.merges import badly_merged
from tests.chaos.permits import count_limited_steps, over_a_limit
from tests.chaos.witness import TIMED_OUT

LOST = "lost"
STUCK = "stuck"
RAN_AGAIN = "recorded step run again"
TWO_OUTCOMES = "wait with two outcomes"
WRONG = "wrong outcome"
NOT_ONCE = "transaction or start not exactly once"
BAD_UNDO = "undo missed, misplaced or out of order"
OUT_OF_ORDER = "events out of order"
HELD_UP = "work held up by a stall"
TAKEN_OVER = "healthy step run twice"
OVERFULL = "map over its concurrency"
BADLY_MERGED = "merged start or event doubled or out of order, or two of a Unique value"
OVER_LIMIT = "limit exceeded"
LEAKED = "permit or place in line left behind"
RULES = (
    *(OVER_LIMIT, LEAKED),
    BADLY_MERGED,
    OVERFULL,
    *(LOST, STUCK, RAN_AGAIN, TWO_OUTCOMES, WRONG, NOT_ONCE, BAD_UNDO),
    *(OUT_OF_ORDER, HELD_UP, TAKEN_OVER),
)


class Audit:
    """`entries` are in the log's order. `endings` has each started id's status and result.

    `left` counts the rows that are still in the tables of limits.
    """

    def __init__(self, entries, endings, ledger=(), left=None):
        self.violations = {rule: [] for rule in RULES}
        self.counts = Counter()
        logs = defaultdict(list)
        for line, entry in enumerate(entries):
            logs[entry["owner"]].append({**entry, **entry["value"], "line": line})
        self._sent = {entry["reference"]: entry["time"] for entry in logs["world"]}
        self._freezes = [entry for entry in logs["faults"] if entry["name"] == "freeze"]
        self.violations[OVERFULL] += overfull(entries)
        self.violations[BADLY_MERGED] += badly_merged(entries)
        merged = {entry["value"]["reference"] for entry in _named(entries, "took")}
        self.counts["merged starts and events"] = len(merged)
        self.violations[OVER_LIMIT] += over_a_limit(entries)
        self.violations[LEAKED] += [f"{table}: {rows} rows" for table, rows in (left or {}).items()]
        self.counts["steps run under a limit"] = count_limited_steps(entries)
        self.counts["events sent"] = len(self._sent)
        for execution_id, (status, result) in endings.items():
            log = logs[execution_id]
            outcomes = self._check_outcomes(log)
            self._check_runs(log)
            self._check_healthy_steps(log)
            self._check_waits(log)
            ends = next((entry.get("ends") for entry in log), None) or "completed"
            self._check_undos(log, status)
            self._check_ending(execution_id, status, result, outcomes, ends)
        entries = [entry for execution_id in endings for entry in logs[execution_id]]
        self._check_origins(entries)
        self._check_ledger(entries, ledger)
        self._check_stalls(logs)

    @property
    def passed(self):
        return not any(self.violations.values())

    def _flag(self, rule, entry, text):
        self.violations[rule].append(f"{entry['owner']}: {entry['key']!r} {text}")

    def _check_outcomes(self, log):
        """Every pass sees what the first one saw."""
        outcomes = {}
        for entry in _named(log, "saw"):
            first = outcomes.setdefault(entry["key"], entry["outcome"])
            if entry["outcome"] != first:
                rule = RAN_AGAIN if entry["kind"] == "step" else TWO_OUTCOMES
                self._flag(rule, entry, f"gave {first!r}, then {entry['outcome']!r}")
        return outcomes

    def _check_runs(self, log):
        """A step may run again until it is recorded, and after that only in a frozen hand."""
        last_of_pass = {entry["pass"]: entry["line"] for entry in log if not entry.get("parallel")}
        began = {entry["pass"]: entry["line"] for entry in reversed(log)}
        recorded, ran, undos = set(), set(), set()
        for entry in log:
            if entry["name"] == "pass":
                self.counts["passes"] += 1
            elif entry["name"] == "saw" and entry["kind"] == "step":
                recorded.add(entry["key"])
            elif entry["name"] == "ran" and entry["key"] not in recorded:
                self.counts["steps cut short and run again"] += entry["key"] in ran
                if not entry.get("fail"):
                    ran.add(entry["key"])
                if entry.get("undoes"):  # It begins only once the one before it is recorded.
                    recorded |= undos - {entry["key"]}
                    undos.add(entry["key"])
            elif entry["name"] == "ran":
                went_no_further = last_of_pass[entry["pass"]] <= entry["line"]
                if went_no_further and self._was_frozen(entry, since=began[entry["pass"]]):
                    self.counts["steps that a frozen worker had in hand"] += 1
                else:
                    self._flag(RAN_AGAIN, entry, f"ran in process {entry['pid']} once recorded")
        self.counts["steps recorded"] += len(recorded)

    def _was_frozen(self, entry, since):
        return any(
            entry["pid"] in freeze["pids"] and since < freeze["line"] < entry["line"]
            for freeze in self._freezes
        )

    def _check_healthy_steps(self, log):
        """A step marked `once` met no fault that may cost it its claim."""
        if runs := [entry for entry in _named(log, "ran") if entry.get("once")]:
            self.counts[f"steps {runs[0]['once']}"] += 1
            if len(runs) > 1:
                self._flag(TAKEN_OVER, runs[0], f"ran {len(runs)} times, {runs[0]['once']}")

    def _check_stalls(self, logs):
        """What a stall expected got through while it was in force, and not once it was healed."""
        for watched in _named(logs["faults"], "watched"):
            for what, (owner, key) in watched["expected"].items():
                seen = _named(logs[owner], "saw")
                if any(entry["key"] == key and entry["line"] < watched["line"] for entry in seen):
                    self.counts["tasks, events and timers that got through a stall"] += 1
                else:
                    self.violations[HELD_UP].append(
                        f"{watched['stall']}: {what} was not through after "
                        f"{watched['seconds']} s ({owner})"
                    )

    def _check_waits(self, log):
        """A timer counts from no earlier than the first time that the body reached it."""
        reached = {entry["key"]: entry for entry in reversed(_named(log, "waits", "sleeps"))}
        awaited = [entry["expected"] for entry in _named(log, "waits")]
        for entry in _named(log, "saw"):
            wait = reached.pop(entry["key"], None)
            if wait is None:
                continue
            if wait["name"] == "sleeps":
                self.counts["sleeps"] += 1
                self._check_not_early(entry, wait["time"] + wait["seconds"])
            elif entry["outcome"] == TIMED_OUT and wait["timeout"] is not None:
                self.counts["waits that timed out"] += 1
                deadline = wait["time"] + wait["timeout"]
                self._check_not_early(entry, deadline)
                if self._sent.get(wait["expected"], deadline) < deadline:
                    self._flag(LOST, entry, "timed out, though its event was sent in time")
            elif entry["outcome"] == wait["expected"]:
                self.counts["waits that got their event"] += 1
            else:
                rule = OUT_OF_ORDER if entry["outcome"] in awaited else WRONG
                self._flag(rule, entry, f"gave {entry['outcome']!r}, not {wait['expected']!r}")

    def _check_not_early(self, entry, deadline):
        if entry["time"] < deadline:
            self._flag(WRONG, entry, f"ended {deadline - entry['time']:.3f} s early")

    def _check_undos(self, log, status):
        """Each recorded result is undone, newest first, unless the execution completed."""
        done = list(dict.fromkeys(entry["outcome"] for entry in log if entry.get("undoable")))
        undone = list(dict.fromkeys(entry["undoes"] for entry in log if entry.get("undoes")))
        self.counts["steps undone"] += len(undone)
        if undone != (done[::-1] if status in ("failed", "cancelled") else []):
            self.violations[BAD_UNDO].append(f"{log[0]['owner']}: did {done}, undid {undone}")

    def _check_origins(self, entries):
        started = defaultdict(set)
        for entry in entries:
            if entry.get("origin"):
                started[entry["origin"]].add(entry["owner"])
        self.counts["children and triggered executions"] = len(started)
        self.violations[NOT_ONCE] += [
            f"{origin}: started {sorted(ids)}" for origin, ids in started.items() if len(ids) > 1
        ]

    def _check_ledger(self, entries, ledger):
        """It has one row for each transactional step, from the run whose result was recorded."""
        booked = Counter({(e["owner"], e["key"], e["outcome"]) for e in entries if e.get("booked")})
        rows = Counter(map(tuple, ledger))
        self.counts["transactions committed"] = rows.total()
        self.violations[NOT_ONCE] += [f"{row}: is one too many" for row in rows - booked]
        self.violations[NOT_ONCE] += [f"{row}: is missing" for row in booked - rows]

    def _check_ending(self, execution_id, status, result, outcomes, ends):
        if status is None:
            self.violations[LOST].append(f"{execution_id}: was started, but is not in the store")
        elif status not in ("completed", "failed", "cancelled"):
            self.violations[STUCK].append(f"{execution_id}: is {status}, after {list(outcomes)}")
        elif status != ends or (status == "completed" and result != outcomes):
            self.violations[WRONG].append(f"{execution_id}: {status} with {result!r}: {outcomes}")
        else:
            self.counts[f"executions {status}"] += 1


def _named(log, *names):
    return [entry for entry in log if entry["name"] in names]
