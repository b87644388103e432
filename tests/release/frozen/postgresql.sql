-- Written by `python -m tests.release --dumps`. Do not edit.

BEGIN;

CREATE TABLE durable_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT durable_version_pkc PRIMARY KEY (version_num)
);

-- Running upgrade  -> 0001

CREATE TABLE durable_events (
    seq BIGSERIAL NOT NULL,
    identity VARCHAR(64) COLLATE "C" NOT NULL,
    send_id VARCHAR(255) COLLATE "C" NOT NULL,
    event_id VARCHAR(255) COLLATE "C" NOT NULL,
    name VARCHAR(255) COLLATE "C" NOT NULL,
    addressee VARCHAR(255) COLLATE "C",
    payload TEXT NOT NULL,
    size INTEGER NOT NULL,
    checked BOOLEAN DEFAULT false NOT NULL,
    status VARCHAR(16) NOT NULL,
    error TEXT,
    fanned_bucket VARCHAR(64) COLLATE "C",
    fanned_execution VARCHAR(255) COLLATE "C",
    sent_at BIGINT NOT NULL,
    due_at BIGINT,
    PRIMARY KEY (seq),
    CONSTRAINT durable_events_status CHECK (status IN ('buffered', 'dispatched', 'finished', 'pending', 'rejected')),
    CONSTRAINT durable_events_identity UNIQUE (identity)
);

CREATE INDEX durable_events_by_name ON durable_events (name, sent_at);

CREATE INDEX durable_events_due ON durable_events (due_at) WHERE due_at IS NOT NULL;

CREATE INDEX durable_events_inbox ON durable_events (addressee, name, status, seq) WHERE addressee IS NOT NULL;

CREATE INDEX durable_events_pending ON durable_events (status, seq) WHERE status = 'pending';

CREATE TABLE durable_executions (
    seq BIGSERIAL NOT NULL,
    id VARCHAR(255) COLLATE "C" NOT NULL,
    task VARCHAR(255) COLLATE "C" NOT NULL,
    status VARCHAR(16) NOT NULL,
    arguments TEXT NOT NULL,
    fingerprint VARCHAR(64) COLLATE "C" NOT NULL,
    route TEXT NOT NULL,
    canvas TEXT NOT NULL,
    result TEXT,
    error TEXT,
    blamed TEXT,
    progress TEXT,
    ending VARCHAR(16),
    claim BIGINT,
    run_at BIGINT,
    due_at BIGINT,
    hinted_at BIGINT,
    awaiting VARCHAR(275) COLLATE "C",
    needed INTEGER DEFAULT '0' NOT NULL,
    parked_on VARCHAR(275) COLLATE "C",
    parent_id VARCHAR(255) COLLATE "C",
    version INTEGER DEFAULT '0' NOT NULL,
    passes INTEGER DEFAULT '0' NOT NULL,
    retries INTEGER DEFAULT '0' NOT NULL,
    recoveries INTEGER DEFAULT '0' NOT NULL,
    restarts INTEGER DEFAULT '0' NOT NULL,
    generation INTEGER DEFAULT '0' NOT NULL,
    created_at BIGINT NOT NULL,
    ended_at BIGINT,
    PRIMARY KEY (seq),
    CONSTRAINT durable_executions_timer CHECK ((status <> 'running' OR claim IS NOT NULL) AND (run_at IS NULL) = (due_at IS NULL)),
    CONSTRAINT durable_executions_end CHECK ((status IN ('cancelled', 'completed', 'failed')) = (ended_at IS NOT NULL)),
    CONSTRAINT durable_executions_status CHECK (status IN ('cancelled', 'completed', 'failed', 'pending', 'retrying', 'running', 'sleeping', 'waiting')),
    CONSTRAINT durable_executions_id UNIQUE (id)
);

CREATE INDEX durable_executions_by_status ON durable_executions (status, seq);

CREATE INDEX durable_executions_by_task ON durable_executions (task, seq);

CREATE INDEX durable_executions_children ON durable_executions (parent_id) WHERE parent_id IS NOT NULL;

CREATE INDEX durable_executions_due ON durable_executions (due_at) WHERE due_at IS NOT NULL;

CREATE INDEX durable_executions_ended ON durable_executions (ended_at) WHERE ended_at IS NOT NULL;

CREATE TABLE durable_matches (
    event_seq BIGINT NOT NULL,
    execution_id VARCHAR(255) COLLATE "C" NOT NULL,
    key VARCHAR(275) COLLATE "C" NOT NULL,
    rejection TEXT,
    PRIMARY KEY (event_seq, execution_id, key)
);

CREATE TABLE durable_outbox (
    seq BIGSERIAL NOT NULL,
    send_id VARCHAR(255) COLLATE "C" NOT NULL,
    event_id VARCHAR(255) COLLATE "C" NOT NULL,
    name VARCHAR(255) COLLATE "C" NOT NULL,
    addressee VARCHAR(255) COLLATE "C",
    payload TEXT NOT NULL,
    checked BOOLEAN DEFAULT false NOT NULL,
    sent_at BIGINT NOT NULL,
    PRIMARY KEY (seq)
);

CREATE TABLE durable_steps (
    execution_id VARCHAR(255) COLLATE "C" NOT NULL,
    key VARCHAR(275) COLLATE "C" NOT NULL,
    kind VARCHAR(16) NOT NULL,
    status VARCHAR(16) NOT NULL,
    position INTEGER NOT NULL,
    result TEXT,
    error TEXT,
    attempts INTEGER DEFAULT '0' NOT NULL,
    spent INTEGER DEFAULT '0' NOT NULL,
    undoable BOOLEAN DEFAULT false NOT NULL,
    child_id VARCHAR(255) COLLATE "C",
    deadline BIGINT,
    event VARCHAR(255) COLLATE "C",
    filter TEXT,
    since BIGINT,
    earliest BIGINT,
    addressed_only BOOLEAN DEFAULT false NOT NULL,
    scanning BOOLEAN DEFAULT false NOT NULL,
    typed BOOLEAN DEFAULT false NOT NULL,
    filled INTEGER DEFAULT '0' NOT NULL,
    awaited_by VARCHAR(275) COLLATE "C",
    event_seq BIGINT,
    event_id VARCHAR(255) COLLATE "C",
    sent_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (execution_id, key),
    CONSTRAINT durable_steps_status CHECK (status IN ('closed', 'completed', 'failed', 'retrying', 'sleeping', 'timed_out', 'undone', 'waiting'))
);

CREATE INDEX durable_steps_open ON durable_steps (execution_id, status, event) WHERE event IS NOT NULL;

CREATE TABLE durable_store (
    id VARCHAR(64) COLLATE "C" NOT NULL,
    oldest_revision VARCHAR(16) NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE durable_subscriptions (
    execution_id VARCHAR(255) COLLATE "C" NOT NULL,
    key VARCHAR(275) COLLATE "C" NOT NULL,
    bucket VARCHAR(64) COLLATE "C" NOT NULL,
    shape TEXT NOT NULL,
    PRIMARY KEY (execution_id, key, bucket)
);

CREATE INDEX durable_subscriptions_bucket ON durable_subscriptions (bucket, execution_id);

CREATE TABLE durable_triggers (
    task VARCHAR(255) COLLATE "C" NOT NULL,
    event VARCHAR(255) COLLATE "C" NOT NULL,
    filter TEXT NOT NULL,
    route TEXT NOT NULL,
    canvas TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (task)
);

INSERT INTO durable_store (id, oldest_revision) VALUES ('a07a49f4080944988eea2859beca6356', '0001');

INSERT INTO durable_version (version_num) VALUES ('0001') RETURNING durable_version.version_num;

COMMIT;

INSERT INTO durable_events (seq, identity, send_id, event_id, name, addressee, payload, size, checked, status, error, fanned_bucket, fanned_execution, sent_at, due_at) VALUES
(1, 'b5fe052758471a29af08dd91fc3fa84596646579be1e5ef51f6a1493f5c291bc', '8c5ff9c4-64c6-5b9a-b4ec-996c1bf5453e', '8c5ff9c4-64c6-5b9a-b4ec-996c1bf5453e', 'sent', NULL, '1', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800235538, NULL),
(2, '359d663e981bc910ec78f896e970f93832a6b0fa603766a26008a1c715f0171c', '0399579d-408a-4f0d-acf3-81074a2fe4ea', '0399579d-408a-4f0d-acf3-81074a2fe4ea', 'item', NULL, '1', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800325339, NULL),
(3, 'e376549dd8b3dc60146460f99758af935175a8b799eb167f714af20fe81b0c73', 'bf1235bd-911a-4cbf-8402-10f5568d070f', 'bf1235bd-911a-4cbf-8402-10f5568d070f', 'item', NULL, '2', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800340986, NULL),
(4, '24edf7adb0811e08a830079da60261fe3aa4cf48200791510306d2521e8efad0', '8e58cb4f-7665-43c6-bdf4-d0f346780251', '8e58cb4f-7665-43c6-bdf4-d0f346780251', 'left', NULL, '"left"', 6, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800349520, NULL),
(5, 'f5295c015b3dded1cfb20bfddd4b00671b4ea7c0e416bffe54625e2671ee3ab4', '2436542e-88a8-4ab0-be2f-89d246f7604c', '2436542e-88a8-4ab0-be2f-89d246f7604c', 'mail', 'inbox', '"buffered"', 10, FALSE, 'buffered', NULL, NULL, NULL, 1577836800354726, NULL),
(6, '0afcb822734399f2763bb1521f0daa828ddc5619607740ee2d84b5977945e5e4', 'a022e448-94ad-49be-86fa-68275ac0f1be', 'a022e448-94ad-49be-86fa-68275ac0f1be', 'undispatched', NULL, '"stored"', 8, FALSE, 'pending', NULL, NULL, NULL, 1577836800388694, 1577836830388694);

SELECT setval(pg_get_serial_sequence('durable_events', 'seq'), max(seq)) FROM durable_events;

INSERT INTO durable_executions (seq, id, task, status, arguments, fingerprint, route, canvas, result, error, blamed, progress, ending, claim, run_at, due_at, hinted_at, awaiting, needed, parked_on, parent_id, version, passes, retries, recoveries, restarts, generation, created_at, ended_at) VALUES
(1, 'addressed', 'work', 'waiting', '{"args":["addressed"],"kwargs":{}}', '68087566284b6d4ad9b37e47fc78001449ccd30d2e570c1adf10679d328b58c3', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"addressed","timelimit":[null,null],"argsrepr":"(''addressed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'm', 0, 'm', NULL, 0, 1, 0, 0, 0, 0, 1577836800003962, NULL),
(2, 'backoff', 'work', 'retrying', '{"args":["backoff"],"kwargs":{}}', '6de40fb564d70a42a3bca678dcf2f200809248dbaac1eec8e8dd3cb00459ea79', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"backoff","timelimit":[null,null],"argsrepr":"(''backoff'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400060929, 1577840400060929, NULL, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800007009, NULL),
(3, 'both', 'work', 'waiting', '{"args":["both"],"kwargs":{}}', '3514913729621042a8b4e690383098b16d422834e41f8a64b9e3c16db49e3a81', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"both","timelimit":[null,null],"argsrepr":"(''both'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800077134, 3305836800077134, NULL, 'both', 1, 'both', NULL, 1, 1, 0, 0, 0, 0, 1577836800008232, NULL),
(4, 'cancel_on', 'work', 'waiting', '{"args":["cancel_on"],"kwargs":{}}', 'f586631d7a3dbb17ba673a88166b0cce94085d2bbb370347006b7568eb7a2a5b', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"cancel_on","timelimit":[null,null],"argsrepr":"(''cancel_on'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836800009065, NULL),
(5, 'child', 'work', 'waiting', '{"args":["child"],"kwargs":{}}', 'a113af755606a8e2c8c3bb1e3650bd326ccc54c9cf50ef38e3eda565ae429eda', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"child","timelimit":[null,null],"argsrepr":"(''child'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'child', 0, 'child', NULL, 0, 1, 0, 0, 0, 0, 1577836800009663, NULL),
(6, 'completed', 'work', 'completed', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"completed","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', '"done"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836800010338, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800010338, 1577836800122736),
(7, 'continued', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '61b0c6bb0d233104e66e004f23eee5fed0a51245715feac911394ce4db238051', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"continued","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800306824, 3305836800306824, NULL, 'go', 0, 'go', NULL, 0, 2, 0, 0, 0, 1, 1577836800010778, NULL),
(8, 'event', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"event","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800139478, 3305836800139478, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836800011220, NULL),
(9, 'failed', 'work', 'failed', '{"args":["failed"],"kwargs":{}}', '33ea13bdfb107045fb1cf8fe8fbca77cb38eaf16b52411801adcd0e83e94ae00', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"failed","timelimit":[null,null],"argsrepr":"(''failed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, '{"module":"builtins","qualname":"ConnectionError","message":"not yet","args":[{"message":true}],"attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"traceback":"Traceback (most recent call last):\n  File \"runner.py\", line 101, in _call_body\n    value = self.body(Context(current))\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"passes.py\", line 268, in _body\n    result = call()\n             ^^^^^^\n  File \"passes.py\", line 211, in call_task\n    return call(*args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^\n  File \"task.py\", line 550, in __call__\n    return self.run(*args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"decorator.py\", line 130, in run\n    return fn(*args[:bind], current.context, *args[bind:], **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"workload.py\", line 28, in play\n    return SCENARIOS[scenario](self, ctx)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"workload.py\", line 136, in <lambda>\n    \"failed\": lambda shop, ctx: ctx.step(\"flaky\", shop.flaky),\n                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"steps.py\", line 57, in step\n    return self._run(key, Call(fn, args, kwargs, self._retry, self._timeout))\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"steps.py\", line 93, in _run\n    return self._outcome(done, call)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"steps.py\", line 117, in _outcome\n    self._pass.raise_failure(done.record, done.failure)\n  File \"replay.py\", line 207, in raise_failure\n    raise failure.with_traceback(cause.__traceback__ if cause else None) from None\n  File \"attempts.py\", line 74, in attempt\n    return Attempt(run(current, record, call))\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"attempts.py\", line 111, in _invoke\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"timeouts.py\", line 25, in call\n    value = fn()\n            ^^^^\n  File \"workload.py\", line 36, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', '["flaky"]', NULL, 'failed', NULL, NULL, NULL, 1577836800011738, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800011738, 1577836800149415),
(10, 'far-sleep', 'work', 'sleeping', '{"args":["far-sleep"],"kwargs":{}}', '8fefe1b6b91fd60675bf4b437bf06e2751c99d33390ffd28b591d95238d8c820', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"far-sleep","timelimit":[null,null],"argsrepr":"(''far-sleep'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800158427, 3305836800158427, NULL, 'nap', 0, 'nap', NULL, 0, 1, 0, 0, 0, 0, 1577836800012119, NULL),
(11, 'far-timeout', 'work', 'waiting', '{"args":["far-timeout"],"kwargs":{}}', '6ec1bf3d906e7708590235cecfc3a8cd4283b92485dacf0c288c49e7e44b6b90', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"far-timeout","timelimit":[null,null],"argsrepr":"(''far-timeout'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800165895, 3305836800165895, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836800012471, NULL),
(12, 'filtered', 'work', 'waiting', '{"args":["filtered"],"kwargs":{}}', '8e519aff8ceab4bb3980bdc4e7acdef950bfea9fe62be9078fbba0037498fdae', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"filtered","timelimit":[null,null],"argsrepr":"(''filtered'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'paid', 0, 'paid', NULL, 0, 1, 0, 0, 0, 0, 1577836800012803, NULL),
(13, 'inbox', 'work', 'waiting', '{"args":["inbox"],"kwargs":{}}', '7e5325cb982c0660f65429ff36c90f49274c49fb2c18e25f5273b446bc205dad', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"inbox","timelimit":[null,null],"argsrepr":"(''inbox'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'go', 0, 'go', NULL, 1, 1, 0, 0, 0, 0, 1577836800013143, NULL),
(14, 'outbox', 'work', 'waiting', '{"args":["outbox"],"kwargs":{}}', '017acd8c21a9c6cd8b9fe7593adf9d96ac8b065d1225e9058c7fb9035dc50e04', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"outbox","timelimit":[null,null],"argsrepr":"(''outbox'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'event', 0, 'event', NULL, 0, 1, 0, 0, 0, 0, 1577836800013466, NULL),
(15, 'race', 'work', 'waiting', '{"args":["race"],"kwargs":{}}', '724e1e60db1c65f759d372e094a07c896d2b36518123b7a3729288a42882b2c2', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"race","timelimit":[null,null],"argsrepr":"(''race'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'race', 1, 'race', NULL, 0, 1, 0, 0, 0, 0, 1577836800013900, NULL),
(16, 'records', 'work', 'waiting', '{"args":["records"],"kwargs":{}}', 'e6cbfeca77d8de153d7724851645beb9a6a9e9c2d5d4016f222c8610b9d804ac', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"records","timelimit":[null,null],"argsrepr":"(''records'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, '{"done":1}', NULL, NULL, NULL, NULL, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836800014248, NULL),
(17, 'sleep', 'work', 'sleeping', '{"args":["sleep"],"kwargs":{}}', 'd5fb9c5c662b8bda8e1fade4f95968f7e8dec6c4174683deb1c6fdbf11ca6f8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"sleep","timelimit":[null,null],"argsrepr":"(''sleep'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400256074, 1577840400256074, NULL, 'nap', 0, 'nap', NULL, 0, 1, 0, 0, 0, 0, 1577836800014588, NULL),
(18, 'stream', 'work', 'waiting', '{"args":["stream"],"kwargs":{}}', 'a70135891f1f1a4f2030552dd8eab64af4a1dd180d41fe3badaf171d4905c2ca', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"stream","timelimit":[null,null],"argsrepr":"(''stream'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'items3', 0, 'items3', NULL, 2, 2, 0, 0, 0, 0, 1577836800015152, NULL),
(19, 'task_retry', 'work', 'retrying', '{"args":["task_retry"],"kwargs":{}}', '539ef493bd6a9800f8fd2402337ea4e73b08b0580fc83513bd3853eaf7c739f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"task_retry","timelimit":[null,null],"argsrepr":"(''task_retry'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400269201, 1577840400269201, NULL, NULL, 0, NULL, NULL, 0, 1, 1, 0, 0, 0, 1577836800015511, NULL),
(20, 'timeout', 'work', 'waiting', '{"args":["timeout"],"kwargs":{}}', 'c6b72f6d39143e181825d25888e2f9092133cfa1feec3fcf1d29541c5a3c09b4', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"timeout","timelimit":[null,null],"argsrepr":"(''timeout'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400277060, 1577840400277060, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836800015939, NULL),
(21, 'undispatched', 'work', 'waiting', '{"args":["undispatched"],"kwargs":{}}', 'd1a82f21ce77fb1097f13583f031c42f53696b891c805faca55d19bdb77192d5', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"undispatched","timelimit":[null,null],"argsrepr":"(''undispatched'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'event', 0, 'event', NULL, 0, 1, 0, 0, 0, 0, 1577836800016269, NULL),
(22, 'undoing', 'work', 'retrying', '{"args":["undoing"],"kwargs":{}}', '6be7dc20998d8940b9730305207c063564067368a6e1ba7c6196057cb2e6ce36', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"undoing","timelimit":[null,null],"argsrepr":"(''undoing'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, '{"module":"celery_durable.errors","qualname":"ExecutionCancelledError","message":"The execution ''undoing'' was cancelled.","args":[{"message":true},{"value":{"execution_id":"undoing","reason":null}}],"attributes":{"execution_id":{"value":"undoing"},"reason":{"value":null}},"traceback":"celery_durable.errors.ExecutionCancelledError: The execution ''undoing'' was cancelled.\n"}', NULL, NULL, 'cancelled', NULL, 1577840400366195, 1577840400366195, NULL, NULL, 0, 'never', NULL, 1, 2, 0, 0, 0, 0, 1577836800016594, NULL),
(23, 'cancelled', 'work', 'cancelled', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"cancelled","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, '{"module":"celery_durable.errors","qualname":"ExecutionCancelledError","message":"The execution ''cancelled'' was cancelled.","args":[{"message":true},{"value":{"execution_id":"cancelled","reason":null}}],"attributes":{"execution_id":{"value":"cancelled"},"reason":{"value":null}},"traceback":"celery_durable.errors.ExecutionCancelledError: The execution ''cancelled'' was cancelled.\n"}', NULL, NULL, 'cancelled', NULL, NULL, NULL, 1577836800315945, NULL, 0, 'go', NULL, 1, 2, 0, 0, 0, 0, 1577836800016978, 1577836800315945),
(24, 'chained', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"chained","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"callbacks":[{"task":"triggered","args":[],"kwargs":{},"options":{"task_id":"linked"},"subtask_type":null,"immutable":false}],"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800295819, 3305836800295819, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836800021633, NULL),
(25, 'delayed', 'work', 'pending', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"delayed","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400022950, 1577840400022950, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836800022950, NULL),
(26, 'd6dfa2a0-e959-52b2-b35f-8abc5a51fc94', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"child","parent_id":"child","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800301190, 3305836800301190, NULL, 'go', 0, 'go', 'child', 0, 1, 0, 0, 0, 0, 1577836800112956, NULL),
(27, 'plain-child', 'work', 'waiting', '{"args":["plain-child"],"kwargs":{}}', '2bf4ffe1b887829579d68e5d828f10ae21ad43ea3081a0aa55e0faa2d091fd32', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"plain-child","timelimit":[null,null],"argsrepr":"(''plain-child'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'child', 0, 'child', NULL, 0, 1, 0, 0, 0, 0, 1577836800375723, NULL),
(28, 'f44e8c3a-d689-570f-9e3e-7143c89d94c5', 'celery_durable.run_child', 'pending', '{"args":["plain",{"__type__":"tuple","__value__":[]},{}],"kwargs":{}}', '36f21ad76a9c66acabd356a4deecdcd334648aebb054010555747e1e9c71a227', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"plain-child","parent_id":"plain-child","shadow":"plain","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836800379962, 1577836830379962, 1577836800379962, NULL, 0, NULL, 'plain-child', 0, 0, 0, 0, 0, 0, 1577836800379962, NULL),
(29, 'pending', 'work', 'pending', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"pending","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836800383788, 1577836830383788, 1577836800383788, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836800383788, NULL),
(30, 'running', 'work', 'running', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"running","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"fa3fa843-c8e1-3425-98f3-89b57f3ca5b7","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, 2, 1577836830385396, 1577836830385396, 1577836800384558, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800384558, NULL);

SELECT setval(pg_get_serial_sequence('durable_executions', 'seq'), max(seq)) FROM durable_executions;

INSERT INTO durable_matches (event_seq, execution_id, key, rejection) VALUES
(2, 'stream', 'items', NULL),
(3, 'stream', 'items', NULL),
(4, 'both', 'left', NULL);

INSERT INTO durable_outbox (seq, send_id, event_id, name, addressee, payload, checked, sent_at) VALUES
(1, 's', 'e', 'committed', NULL, '"from the outbox"', FALSE, 1577836800390007);

SELECT setval(pg_get_serial_sequence('durable_outbox', 'seq'), max(seq)) FROM durable_outbox;

INSERT INTO durable_steps (execution_id, key, kind, status, position, result, error, attempts, spent, undoable, child_id, deadline, event, filter, since, earliest, addressed_only, scanning, typed, filled, awaited_by, event_seq, event_id, sent_at, created_at, updated_at) VALUES
('addressed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800034747, 1577836800034747),
('addressed', 'm', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'mail', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800048320, 1577836800048320),
('backoff', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800057908, 1577836800057908),
('backoff', 'flaky', 'step', 'retrying', 2, NULL, '{"module":"builtins","qualname":"ConnectionError","message":"not yet","args":[{"message":true}],"attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"traceback":"Traceback (most recent call last):\n  File \"attempts.py\", line 74, in attempt\n    return Attempt(run(current, record, call))\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"attempts.py\", line 111, in _invoke\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"timeouts.py\", line 25, in call\n    value = fn()\n            ^^^^\n  File \"workload.py\", line 36, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, 1577840400060929, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800061996, 1577836800061996),
('both', 'both', 'wait_all', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, 3305836800077134, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800081900, 1577836800081900),
('both', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800066654, 1577836800066654),
('both', 'go', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'both', NULL, NULL, NULL, 1577836800074263, 1577836800074263),
('both', 'left', 'event', 'completed', 2, '"left"', NULL, 0, 0, FALSE, NULL, NULL, 'left', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'both', 4, '8e58cb4f-7665-43c6-bdf4-d0f346780251', 1577836800349520, 1577836800072017, 1577836800353007),
('cancel_on', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800096682, 1577836800096682),
('cancel_on', 'hold', 'step', 'completed', 2, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800097966, 1577836800097966),
('cancel_on', 'never', 'event', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800101156, 1577836800101156),
('cancel_on', 'stop', 'cancel_on', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800099648, 1577836800099648),
('cancelled', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800288977, 1577836800288977),
('cancelled', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800291225, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800291225, 1577836800291225),
('chained', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800293668, 1577836800293668),
('chained', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800295819, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800295819, 1577836800295819),
('child', 'child', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, 'd6dfa2a0-e959-52b2-b35f-8abc5a51fc94', NULL, 'celery_durable.child.7a6b45f70a5724991239553668c90097', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800112489, 1577836800112489),
('child', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800104802, 1577836800104802),
('completed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800121085, 1577836800121085),
('continued', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800305969, 1577836800305969),
('continued', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800306824, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800306824, 1577836800306824),
('d6dfa2a0-e959-52b2-b35f-8abc5a51fc94', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800298781, 1577836800298781),
('d6dfa2a0-e959-52b2-b35f-8abc5a51fc94', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800301190, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800301190, 1577836800301190),
('event', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800137027, 1577836800137027),
('event', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800139478, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800139478, 1577836800139478),
('failed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800142382, 1577836800142382),
('failed', 'flaky', 'step', 'failed', 2, NULL, '{"module":"builtins","qualname":"ConnectionError","message":"not yet","args":[{"message":true}],"attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"traceback":"Traceback (most recent call last):\n  File \"attempts.py\", line 74, in attempt\n    return Attempt(run(current, record, call))\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"attempts.py\", line 111, in _invoke\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"timeouts.py\", line 25, in call\n    value = fn()\n            ^^^^\n  File \"workload.py\", line 36, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800143577, 1577836800143577),
('far-sleep', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800157143, 1577836800157143),
('far-sleep', 'nap', 'sleep', 'sleeping', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800158427, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800160421, 1577836800160421),
('far-timeout', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800163719, 1577836800163719),
('far-timeout', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800165895, 'never', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800165895, 1577836800165895),
('filtered', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800169250, 1577836800169250),
('filtered', 'paid', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'paid', '[["cents","$gt",5],["order.id","$eq",[7,8]]]', 0, 1577833200172981, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800172981, 1577836800172981),
('inbox', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800185780, 1577836800185780),
('inbox', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800187937, 1577836800187937),
('outbox', 'event', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'committed', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800192238, 1577836800192238),
('outbox', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800191354, 1577836800191354),
('plain-child', 'child', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, 'f44e8c3a-d689-570f-9e3e-7143c89d94c5', NULL, 'celery_durable.child.f841c2beebc54678b203501ea15d0504', '[]', 5, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800379571, 1577836800379571),
('plain-child', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800377379, 1577836800377379),
('race', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800195003, 1577836800195003),
('race', 'go', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'race', NULL, NULL, NULL, 1577836800196906, 1577836800196906),
('race', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'race', NULL, NULL, NULL, 1577836800196024, 1577836800196024),
('race', 'race', 'wait_any', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800199362, 1577836800199362),
('records', 'a', 'step', 'completed', 3, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800230801, 1577836800230801),
('records', 'b', 'step', 'completed', 4, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800231452, 1577836800231452),
('records', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800209063, 1577836800209063),
('records', 'go', 'event', 'waiting', 9, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800251963, 1577836800251963),
('records', 'now', 'now', 'completed', 7, '{"__type__":"datetime","__value__":"2020-01-01T00:00:00.249891+00:00"}', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800250580, 1577836800250580),
('records', 'patch', 'patch', 'completed', 8, 'true', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800251260, 1577836800251260),
('records', 'raises', 'step', 'failed', 6, NULL, '{"module":"builtins","qualname":"KeyError","message":"''missing''","args":[{"value":"missing"}],"attributes":{},"traceback":"Traceback (most recent call last):\n  File \"attempts.py\", line 74, in attempt\n    return Attempt(run(current, record, call))\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"attempts.py\", line 111, in _invoke\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"timeouts.py\", line 25, in call\n    value = fn()\n            ^^^^\n  File \"workload.py\", line 79, in <lambda>\n    ctx.step(\"raises\", lambda: shop.effect(\"raises\", {})[\"missing\"])\n                               ~~~~~~~~~~~~~~~~~~~~~~~~~^^^^^^^^^^^\nKeyError: ''missing''\n"}', 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800247841, 1577836800247841),
('records', 'send', 'send', 'completed', 5, 'null', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800233028, 1577836800233028),
('records', 'transaction', 'transaction', 'completed', 2, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800227934, 1577836800227934),
('sleep', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800254994, 1577836800254994),
('sleep', 'nap', 'sleep', 'sleeping', 2, NULL, NULL, 0, 0, FALSE, NULL, 1577840400256074, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800256797, 1577836800256797),
('stream', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800259969, 1577836800259969),
('stream', 'items', 'stream', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'item', '[]', 1, NULL, FALSE, FALSE, FALSE, 2, NULL, NULL, NULL, NULL, 1577836800260769, 1577836800260769),
('stream', 'items1', 'turn', 'completed', 2, '1', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 2, '0399579d-408a-4f0d-acf3-81074a2fe4ea', 1577836800325339, 1577836800262246, 1577836800337088),
('stream', 'items2', 'turn', 'completed', 2, '2', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 3, 'bf1235bd-911a-4cbf-8402-10f5568d070f', 1577836800340986, 1577836800345778, 1577836800347852),
('stream', 'items3', 'turn', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800371732, 1577836800371732),
('task_retry', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800265183, 1577836800265183),
('timeout', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800274584, 1577836800274584),
('timeout', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 1577840400277060, 'never', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800277060, 1577836800277060),
('undispatched', 'event', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'undispatched', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800282445, 1577836800282445),
('undispatched', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800281551, 1577836800281551),
('undoing', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800284995, 1577836800284995),
('undoing', 'hold', 'step', 'completed', 2, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800285795, 1577836800285795),
('undoing', 'holdundo', 'undo', 'retrying', 4, NULL, '{"module":"builtins","qualname":"ConnectionError","message":"not yet","args":[{"message":true}],"attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"traceback":"Traceback (most recent call last):\n  File \"attempts.py\", line 74, in attempt\n    return Attempt(run(current, record, call))\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"attempts.py\", line 111, in _invoke\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"timeouts.py\", line 25, in call\n    value = fn()\n            ^^^^\n  File \"undo.py\", line 57, in undo\n    value = call.fn(*args)\n            ^^^^^^^^^^^^^^\n  File \"workload.py\", line 36, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, 1577840400366195, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800367476, 1577836800367476),
('undoing', 'never', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800286413, 1577836800286413);

INSERT INTO durable_subscriptions (execution_id, key, bucket, shape) VALUES
('both', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('cancel_on', 'never', '6497e4b3d7bed1694f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('cancel_on', 'stop', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('chained', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('continued', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('d6dfa2a0-e959-52b2-b35f-8abc5a51fc94', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('event', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('far-timeout', 'never', '6497e4b3d7bed1694f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('filtered', 'paid', '268ad70eb5bc4737af6644e7b1667a7d1fef510cf30bff38', '["order.id"]'),
('filtered', 'paid', '268ad70eb5bc4737af6644e7b1667a7d21464c9498130dbe', '["order.id"]'),
('inbox', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('outbox', 'event', 'cc962289af2873dd4f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('race', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('race', 'never', '6497e4b3d7bed1694f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('records', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('stream', 'items', '4a33eacd5fa65f2b4f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('timeout', 'never', '6497e4b3d7bed1694f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('undispatched', 'event', '9bf136577d790cae4f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('undoing', 'never', '6497e4b3d7bed1694f53cda18c2baa0c4f53cda18c2baa0c', '[]');

INSERT INTO durable_triggers (task, event, filter, route, canvas, seen_at) VALUES
('triggered', 'opened', '[]', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{}}', '{"ignore_result":false}', 1577836800386610);

