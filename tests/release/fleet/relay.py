"""Choosing which release gets each message. Workers take only the queue of their release's name."""

import json

import redis


class Relay:
    """Moves messages from the default queue, byte for byte."""

    def __init__(self, broker):
        self._redis = redis.Redis.from_url(broker.url, decode_responses=True)
        self._prefix = broker.prefix
        #: The releases that get the hints of executions, and those of events. With the runner
        #: "other", each hint goes to the release that did not get that execution's last.
        self.runner = self.dispatcher = "old"
        #: The cohorts whose executions get one pass each. Their later hints stay in the broker.
        self.paused = set()
        #: The cohorts whose messages all stay there.
        self.stopped = set()
        self._last = {}

    def pump(self):
        source = f"{self._prefix}celery"
        for text in reversed(self._redis.lrange(source, 0, -1)):
            if release := self._choose(json.loads(text)["headers"]):
                self._redis.lrem(source, -1, text)
                self._redis.lpush(self._prefix + release, text)

    def take_back(self, release):
        """What its worker has left."""
        while self._redis.rpoplpush(self._prefix + release, f"{self._prefix}celery"):
            pass

    def _choose(self, headers):
        def is_among(cohorts):
            shown = f"{headers.get('argsrepr')}{headers.get('kwargsrepr')}"
            return any(cohort in shown for cohort in cohorts)

        if is_among(self.stopped):
            return None
        if headers["task"] == "celery_durable.send_event":
            return self.dispatcher
        if headers["id"] in self._last and is_among(self.paused):
            return None
        other = "old" if self._last.get(headers["id"]) == "new" else "new"
        self._last[headers["id"]] = other if self.runner == "other" else self.runner
        return self._last[headers["id"]]

    def close(self):
        self._redis.close()
