-- Written by `python -m tests.release --dumps`. Do not edit.

CREATE TABLE durable_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT durable_version_pkc PRIMARY KEY (version_num)
);

-- Running upgrade  -> 0001

CREATE TABLE durable_events (
    seq INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    identity VARCHAR(64) NOT NULL,
    send_id VARCHAR(255) NOT NULL,
    event_id VARCHAR(255) NOT NULL,
    name VARCHAR(255) NOT NULL,
    addressee VARCHAR(255),
    payload TEXT NOT NULL,
    size INTEGER NOT NULL,
    checked BOOLEAN DEFAULT 0 NOT NULL,
    status VARCHAR(16) NOT NULL,
    error TEXT,
    fanned_bucket VARCHAR(64),
    fanned_execution VARCHAR(255),
    sent_at BIGINT NOT NULL,
    due_at BIGINT,
    CONSTRAINT durable_events_status CHECK (status IN ('buffered', 'dispatched', 'finished', 'pending', 'rejected')),
    CONSTRAINT durable_events_identity UNIQUE (identity)
);

CREATE INDEX durable_events_by_name ON durable_events (name, sent_at);

CREATE INDEX durable_events_due ON durable_events (due_at) WHERE due_at IS NOT NULL;

CREATE INDEX durable_events_inbox ON durable_events (addressee, name, status, seq) WHERE addressee IS NOT NULL;

CREATE INDEX durable_events_pending ON durable_events (status, seq) WHERE status = 'pending';

CREATE TABLE durable_executions (
    seq INTEGER NOT NULL,
    id VARCHAR(255) NOT NULL,
    task VARCHAR(255) NOT NULL,
    status VARCHAR(16) NOT NULL,
    arguments TEXT NOT NULL,
    fingerprint VARCHAR(64) NOT NULL,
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
    awaiting VARCHAR(275),
    needed INTEGER DEFAULT '0' NOT NULL,
    parked_on VARCHAR(275),
    parent_id VARCHAR(255),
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
    execution_id VARCHAR(255) NOT NULL,
    "key" VARCHAR(275) NOT NULL,
    rejection TEXT,
    PRIMARY KEY (event_seq, execution_id, "key")
);

CREATE TABLE durable_outbox (
    seq INTEGER NOT NULL,
    send_id VARCHAR(255) NOT NULL,
    event_id VARCHAR(255) NOT NULL,
    name VARCHAR(255) NOT NULL,
    addressee VARCHAR(255),
    payload TEXT NOT NULL,
    checked BOOLEAN DEFAULT 0 NOT NULL,
    sent_at BIGINT NOT NULL,
    PRIMARY KEY (seq)
);

CREATE TABLE durable_steps (
    execution_id VARCHAR(255) NOT NULL,
    "key" VARCHAR(275) NOT NULL,
    kind VARCHAR(16) NOT NULL,
    status VARCHAR(16) NOT NULL,
    position INTEGER NOT NULL,
    result TEXT,
    error TEXT,
    attempts INTEGER DEFAULT '0' NOT NULL,
    spent INTEGER DEFAULT '0' NOT NULL,
    undoable BOOLEAN DEFAULT 0 NOT NULL,
    child_id VARCHAR(255),
    deadline BIGINT,
    event VARCHAR(255),
    filter TEXT,
    since BIGINT,
    earliest BIGINT,
    addressed_only BOOLEAN DEFAULT 0 NOT NULL,
    scanning BOOLEAN DEFAULT 0 NOT NULL,
    typed BOOLEAN DEFAULT 0 NOT NULL,
    filled INTEGER DEFAULT '0' NOT NULL,
    awaited_by VARCHAR(275),
    event_seq BIGINT,
    event_id VARCHAR(255),
    sent_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (execution_id, "key"),
    CONSTRAINT durable_steps_status CHECK (status IN ('closed', 'completed', 'failed', 'retrying', 'sleeping', 'timed_out', 'undone', 'waiting'))
);

CREATE INDEX durable_steps_open ON durable_steps (execution_id, status, event) WHERE event IS NOT NULL;

CREATE TABLE durable_store (
    id VARCHAR(64) NOT NULL,
    oldest_revision VARCHAR(16) NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE durable_subscriptions (
    execution_id VARCHAR(255) NOT NULL,
    "key" VARCHAR(275) NOT NULL,
    bucket VARCHAR(64) NOT NULL,
    shape TEXT NOT NULL,
    PRIMARY KEY (execution_id, "key", bucket)
);

CREATE INDEX durable_subscriptions_bucket ON durable_subscriptions (bucket, execution_id);

CREATE TABLE durable_triggers (
    task VARCHAR(255) NOT NULL,
    event VARCHAR(255) NOT NULL,
    filter TEXT NOT NULL,
    route TEXT NOT NULL,
    canvas TEXT NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (task)
);

INSERT INTO durable_store (id, oldest_revision) VALUES ('2f1a021e5ee743d698bd627e6ce32023', '0001');

INSERT INTO durable_version (version_num) VALUES ('0001') RETURNING version_num;

INSERT INTO durable_events (seq, identity, send_id, event_id, name, addressee, payload, size, checked, status, error, fanned_bucket, fanned_execution, sent_at, due_at) VALUES
(1, '696e5f0e9dfc9baf10e1932236da565445196a170f3e70b4e4d8ef4b3aba3b42', '9c7356d7-e380-5635-a757-50f6424db1f0', '9c7356d7-e380-5635-a757-50f6424db1f0', 'sent', NULL, '1', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800302000, NULL),
(2, '6d294afa9e0d6601d648094f216cdee022dd7ace143e114ee6f91db2433d333f', '01caaf3b-b33a-4379-ade5-77c5c48f21d7', '01caaf3b-b33a-4379-ade5-77c5c48f21d7', 'item', NULL, '1', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800391000, NULL),
(3, '96681a01914f1ac9240b812b41d4580c7fe76a318976dbe3c04687dac444b7f7', 'feb41e9f-07de-4f94-b1e1-57aa48117c62', 'feb41e9f-07de-4f94-b1e1-57aa48117c62', 'item', NULL, '2', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800403000, NULL),
(4, '284680f65872fd59ecede3cbd6638d7ddaab3af93ed801af5ebe8f9ed5c458df', '6358a0c1-9de9-4226-92de-e5f28618e2eb', '6358a0c1-9de9-4226-92de-e5f28618e2eb', 'left', NULL, '"left"', 6, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800407000, NULL),
(5, '1b512c2a782e62c503744d0e20255b2baeeb6b27c999df722b64ab6e8296c26f', '03c7d2aa-83e9-44ad-a731-80ed6f1caae9', '03c7d2aa-83e9-44ad-a731-80ed6f1caae9', 'mail', 'inbox', '"buffered"', 10, FALSE, 'buffered', NULL, NULL, NULL, 1577836800411000, NULL),
(6, 'e715f7a0002cae1e52cba8363983882918968e5a0fba2c9e82460b7ef7edbe8e', 'a654357d-8646-4c70-bd42-2d9461905b6f', 'a654357d-8646-4c70-bd42-2d9461905b6f', 'undispatched', NULL, '"stored"', 8, FALSE, 'pending', NULL, NULL, NULL, 1577836800441000, 1577836830441000);

INSERT INTO durable_executions (seq, id, task, status, arguments, fingerprint, route, canvas, result, error, blamed, progress, ending, claim, run_at, due_at, hinted_at, awaiting, needed, parked_on, parent_id, version, passes, retries, recoveries, restarts, generation, created_at, ended_at) VALUES
(1, 'addressed', 'work', 'waiting', '{"args":["addressed"],"kwargs":{}}', '68087566284b6d4ad9b37e47fc78001449ccd30d2e570c1adf10679d328b58c3', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"addressed","timelimit":[null,null],"argsrepr":"(''addressed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'm', 0, 'm', NULL, 0, 1, 0, 0, 0, 0, 1577836800005000, NULL),
(2, 'backoff', 'work', 'retrying', '{"args":["backoff"],"kwargs":{}}', '6de40fb564d70a42a3bca678dcf2f200809248dbaac1eec8e8dd3cb00459ea79', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"backoff","timelimit":[null,null],"argsrepr":"(''backoff'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400082000, 1577840400082000, NULL, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800011000, NULL),
(3, 'both', 'work', 'waiting', '{"args":["both"],"kwargs":{}}', '3514913729621042a8b4e690383098b16d422834e41f8a64b9e3c16db49e3a81', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"both","timelimit":[null,null],"argsrepr":"(''both'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800093000, 3305836800093000, NULL, 'both', 1, 'both', NULL, 1, 1, 0, 0, 0, 0, 1577836800013000, NULL),
(4, 'cancel_on', 'work', 'waiting', '{"args":["cancel_on"],"kwargs":{}}', 'f586631d7a3dbb17ba673a88166b0cce94085d2bbb370347006b7568eb7a2a5b', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"cancel_on","timelimit":[null,null],"argsrepr":"(''cancel_on'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836800015000, NULL),
(5, 'child', 'work', 'waiting', '{"args":["child"],"kwargs":{}}', 'a113af755606a8e2c8c3bb1e3650bd326ccc54c9cf50ef38e3eda565ae429eda', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"child","timelimit":[null,null],"argsrepr":"(''child'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'child', 0, 'child', NULL, 0, 1, 0, 0, 0, 0, 1577836800016000, NULL),
(6, 'completed', 'work', 'completed', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"completed","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', '"done"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836800018000, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800018000, 1577836800121000),
(7, 'continued', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '61b0c6bb0d233104e66e004f23eee5fed0a51245715feac911394ce4db238051', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"continued","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800375000, 3305836800375000, NULL, 'go', 0, 'go', NULL, 0, 2, 0, 0, 0, 1, 1577836800019000, NULL),
(8, 'event', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"event","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800135000, 3305836800135000, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836800020000, NULL),
(9, 'failed', 'work', 'failed', '{"args":["failed"],"kwargs":{}}', '33ea13bdfb107045fb1cf8fe8fbca77cb38eaf16b52411801adcd0e83e94ae00', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"failed","timelimit":[null,null],"argsrepr":"(''failed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, '{"module":"builtins","qualname":"ConnectionError","message":"not yet","args":[{"message":true}],"attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"traceback":"Traceback (most recent call last):\n  File \"runner.py\", line 101, in _call_body\n    value = self.body(Context(current))\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"passes.py\", line 268, in _body\n    result = call()\n             ^^^^^^\n  File \"passes.py\", line 211, in call_task\n    return call(*args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^\n  File \"task.py\", line 550, in __call__\n    return self.run(*args, **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"decorator.py\", line 130, in run\n    return fn(*args[:bind], current.context, *args[bind:], **kwargs)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"workload.py\", line 28, in play\n    return SCENARIOS[scenario](self, ctx)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"workload.py\", line 136, in <lambda>\n    \"failed\": lambda shop, ctx: ctx.step(\"flaky\", shop.flaky),\n                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"steps.py\", line 57, in step\n    return self._run(key, Call(fn, args, kwargs, self._retry, self._timeout))\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"steps.py\", line 93, in _run\n    return self._outcome(done, call)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"steps.py\", line 117, in _outcome\n    self._pass.raise_failure(done.record, done.failure)\n  File \"replay.py\", line 207, in raise_failure\n    raise failure.with_traceback(cause.__traceback__ if cause else None) from None\n  File \"attempts.py\", line 74, in attempt\n    return Attempt(run(current, record, call))\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"attempts.py\", line 111, in _invoke\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"timeouts.py\", line 25, in call\n    value = fn()\n            ^^^^\n  File \"workload.py\", line 36, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', '["flaky"]', NULL, 'failed', NULL, NULL, NULL, 1577836800021000, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800021000, 1577836800147000),
(10, 'far-sleep', 'work', 'sleeping', '{"args":["far-sleep"],"kwargs":{}}', '8fefe1b6b91fd60675bf4b437bf06e2751c99d33390ffd28b591d95238d8c820', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"far-sleep","timelimit":[null,null],"argsrepr":"(''far-sleep'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800245000, 3305836800245000, NULL, 'nap', 0, 'nap', NULL, 0, 1, 0, 0, 0, 0, 1577836800022000, NULL),
(11, 'far-timeout', 'work', 'waiting', '{"args":["far-timeout"],"kwargs":{}}', '6ec1bf3d906e7708590235cecfc3a8cd4283b92485dacf0c288c49e7e44b6b90', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"far-timeout","timelimit":[null,null],"argsrepr":"(''far-timeout'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800251000, 3305836800251000, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836800023000, NULL),
(12, 'filtered', 'work', 'waiting', '{"args":["filtered"],"kwargs":{}}', '8e519aff8ceab4bb3980bdc4e7acdef950bfea9fe62be9078fbba0037498fdae', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"filtered","timelimit":[null,null],"argsrepr":"(''filtered'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'paid', 0, 'paid', NULL, 0, 1, 0, 0, 0, 0, 1577836800024000, NULL),
(13, 'inbox', 'work', 'waiting', '{"args":["inbox"],"kwargs":{}}', '7e5325cb982c0660f65429ff36c90f49274c49fb2c18e25f5273b446bc205dad', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"inbox","timelimit":[null,null],"argsrepr":"(''inbox'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'go', 0, 'go', NULL, 1, 1, 0, 0, 0, 0, 1577836800025000, NULL),
(14, 'outbox', 'work', 'waiting', '{"args":["outbox"],"kwargs":{}}', '017acd8c21a9c6cd8b9fe7593adf9d96ac8b065d1225e9058c7fb9035dc50e04', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"outbox","timelimit":[null,null],"argsrepr":"(''outbox'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'event', 0, 'event', NULL, 0, 1, 0, 0, 0, 0, 1577836800026000, NULL),
(15, 'race', 'work', 'waiting', '{"args":["race"],"kwargs":{}}', '724e1e60db1c65f759d372e094a07c896d2b36518123b7a3729288a42882b2c2', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"race","timelimit":[null,null],"argsrepr":"(''race'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'race', 1, 'race', NULL, 0, 1, 0, 0, 0, 0, 1577836800027000, NULL),
(16, 'records', 'work', 'waiting', '{"args":["records"],"kwargs":{}}', 'e6cbfeca77d8de153d7724851645beb9a6a9e9c2d5d4016f222c8610b9d804ac', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"records","timelimit":[null,null],"argsrepr":"(''records'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, '{"done":1}', NULL, NULL, NULL, NULL, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836800027000, NULL),
(17, 'sleep', 'work', 'sleeping', '{"args":["sleep"],"kwargs":{}}', 'd5fb9c5c662b8bda8e1fade4f95968f7e8dec6c4174683deb1c6fdbf11ca6f8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"sleep","timelimit":[null,null],"argsrepr":"(''sleep'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400320000, 1577840400320000, NULL, 'nap', 0, 'nap', NULL, 0, 1, 0, 0, 0, 0, 1577836800028000, NULL),
(18, 'stream', 'work', 'waiting', '{"args":["stream"],"kwargs":{}}', 'a70135891f1f1a4f2030552dd8eab64af4a1dd180d41fe3badaf171d4905c2ca', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"stream","timelimit":[null,null],"argsrepr":"(''stream'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'items3', 0, 'items3', NULL, 2, 2, 0, 0, 0, 0, 1577836800034000, NULL),
(19, 'task_retry', 'work', 'retrying', '{"args":["task_retry"],"kwargs":{}}', '539ef493bd6a9800f8fd2402337ea4e73b08b0580fc83513bd3853eaf7c739f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"task_retry","timelimit":[null,null],"argsrepr":"(''task_retry'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400334000, 1577840400334000, NULL, NULL, 0, NULL, NULL, 0, 1, 1, 0, 0, 0, 1577836800035000, NULL),
(20, 'timeout', 'work', 'waiting', '{"args":["timeout"],"kwargs":{}}', 'c6b72f6d39143e181825d25888e2f9092133cfa1feec3fcf1d29541c5a3c09b4', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"timeout","timelimit":[null,null],"argsrepr":"(''timeout'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400342000, 1577840400342000, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836800040000, NULL),
(21, 'undispatched', 'work', 'waiting', '{"args":["undispatched"],"kwargs":{}}', 'd1a82f21ce77fb1097f13583f031c42f53696b891c805faca55d19bdb77192d5', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"undispatched","timelimit":[null,null],"argsrepr":"(''undispatched'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'event', 0, 'event', NULL, 0, 1, 0, 0, 0, 0, 1577836800041000, NULL),
(22, 'undoing', 'work', 'retrying', '{"args":["undoing"],"kwargs":{}}', '6be7dc20998d8940b9730305207c063564067368a6e1ba7c6196057cb2e6ce36', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"undoing","timelimit":[null,null],"argsrepr":"(''undoing'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, '{"module":"celery_durable.errors","qualname":"ExecutionCancelledError","message":"The execution ''undoing'' was cancelled.","args":[{"message":true},{"value":{"execution_id":"undoing","reason":null}}],"attributes":{"execution_id":{"value":"undoing"},"reason":{"value":null}},"traceback":"celery_durable.errors.ExecutionCancelledError: The execution ''undoing'' was cancelled.\n"}', NULL, NULL, 'cancelled', NULL, 1577840400420000, 1577840400420000, NULL, NULL, 0, 'never', NULL, 1, 2, 0, 0, 0, 0, 1577836800042000, NULL),
(23, 'cancelled', 'work', 'cancelled', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"cancelled","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, '{"module":"celery_durable.errors","qualname":"ExecutionCancelledError","message":"The execution ''cancelled'' was cancelled.","args":[{"message":true},{"value":{"execution_id":"cancelled","reason":null}}],"attributes":{"execution_id":{"value":"cancelled"},"reason":{"value":null}},"traceback":"celery_durable.errors.ExecutionCancelledError: The execution ''cancelled'' was cancelled.\n"}', NULL, NULL, 'cancelled', NULL, NULL, NULL, 1577836800386000, NULL, 0, 'go', NULL, 1, 2, 0, 0, 0, 0, 1577836800043000, 1577836800386000),
(24, 'chained', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"chained","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"callbacks":[{"task":"triggered","args":[],"kwargs":{},"options":{"task_id":"linked"},"subtask_type":null,"immutable":false}],"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800363000, 3305836800363000, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836800049000, NULL),
(25, 'delayed', 'work', 'pending', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"delayed","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400050000, 1577840400050000, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836800050000, NULL),
(26, '7121f211-4473-564b-8922-02376dccfe28', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"child","parent_id":"child","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800369000, 3305836800369000, NULL, 'go', 0, 'go', 'child', 0, 1, 0, 0, 0, 0, 1577836800113000, NULL),
(27, 'plain-child', 'work', 'waiting', '{"args":["plain-child"],"kwargs":{}}', '2bf4ffe1b887829579d68e5d828f10ae21ad43ea3081a0aa55e0faa2d091fd32', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"plain-child","timelimit":[null,null],"argsrepr":"(''plain-child'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'child', 0, 'child', NULL, 0, 1, 0, 0, 0, 0, 1577836800428000, NULL),
(28, 'e0939dde-4994-5ebd-ad1f-b1c0043a16d6', 'celery_durable.run_child', 'pending', '{"args":["plain",{"__type__":"tuple","__value__":[]},{}],"kwargs":{}}', '36f21ad76a9c66acabd356a4deecdcd334648aebb054010555747e1e9c71a227', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"plain-child","parent_id":"plain-child","shadow":"plain","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836800433000, 1577836830433000, 1577836800433000, NULL, 0, NULL, 'plain-child', 0, 0, 0, 0, 0, 0, 1577836800433000, NULL),
(29, 'pending', 'work', 'pending', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"pending","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836800437000, 1577836830437000, 1577836800437000, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836800437000, NULL),
(30, 'running', 'work', 'running', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"running","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"f5cf7778-752c-3ccb-98fd-97320e34960f","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, 1, 1577836830439000, 1577836830439000, 1577836800438000, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800438000, NULL);

INSERT INTO durable_matches (event_seq, execution_id, "key", rejection) VALUES
(2, 'stream', 'items', NULL),
(3, 'stream', 'items', NULL),
(4, 'both', 'left', NULL);

INSERT INTO durable_outbox (seq, send_id, event_id, name, addressee, payload, checked, sent_at) VALUES
(1, 's', 'e', 'committed', NULL, '"from the outbox"', FALSE, 1577836800442000);

INSERT INTO durable_steps (execution_id, "key", kind, status, position, result, error, attempts, spent, undoable, child_id, deadline, event, filter, since, earliest, addressed_only, scanning, typed, filled, awaited_by, event_seq, event_id, sent_at, created_at, updated_at) VALUES
('7121f211-4473-564b-8922-02376dccfe28', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800368000, 1577836800368000),
('7121f211-4473-564b-8922-02376dccfe28', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800369000, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800369000, 1577836800369000),
('addressed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800063000, 1577836800063000),
('addressed', 'm', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'mail', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800068000, 1577836800068000),
('backoff', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800077000, 1577836800077000),
('backoff', 'flaky', 'step', 'retrying', 2, NULL, '{"module":"builtins","qualname":"ConnectionError","message":"not yet","args":[{"message":true}],"attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"traceback":"Traceback (most recent call last):\n  File \"attempts.py\", line 74, in attempt\n    return Attempt(run(current, record, call))\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"attempts.py\", line 111, in _invoke\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"timeouts.py\", line 25, in call\n    value = fn()\n            ^^^^\n  File \"workload.py\", line 36, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, 1577840400082000, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800083000, 1577836800083000),
('both', 'both', 'wait_all', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, 3305836800093000, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800094000, 1577836800094000),
('both', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800088000, 1577836800088000),
('both', 'go', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'both', NULL, NULL, NULL, 1577836800092000, 1577836800092000),
('both', 'left', 'event', 'completed', 2, '"left"', NULL, 0, 0, FALSE, NULL, NULL, 'left', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'both', 4, '6358a0c1-9de9-4226-92de-e5f28618e2eb', 1577836800407000, 1577836800089000, 1577836800409000),
('cancel_on', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800103000, 1577836800103000),
('cancel_on', 'hold', 'step', 'completed', 2, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800104000, 1577836800104000),
('cancel_on', 'never', 'event', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800107000, 1577836800107000),
('cancel_on', 'stop', 'cancel_on', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800106000, 1577836800106000),
('cancelled', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800357000, 1577836800357000),
('cancelled', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800358000, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800358000, 1577836800358000),
('chained', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800362000, 1577836800362000),
('chained', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800363000, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800364000, 1577836800364000),
('child', 'child', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, '7121f211-4473-564b-8922-02376dccfe28', NULL, 'celery_durable.child.3151553cf439ed66d6b51dfa7364db41', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800113000, 1577836800113000),
('child', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800111000, 1577836800111000),
('completed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800118000, 1577836800118000),
('continued', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800374000, 1577836800374000),
('continued', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800375000, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800376000, 1577836800376000),
('event', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800134000, 1577836800134000),
('event', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800135000, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800135000, 1577836800135000),
('failed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800140000, 1577836800140000),
('failed', 'flaky', 'step', 'failed', 2, NULL, '{"module":"builtins","qualname":"ConnectionError","message":"not yet","args":[{"message":true}],"attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"traceback":"Traceback (most recent call last):\n  File \"attempts.py\", line 74, in attempt\n    return Attempt(run(current, record, call))\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"attempts.py\", line 111, in _invoke\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"timeouts.py\", line 25, in call\n    value = fn()\n            ^^^^\n  File \"workload.py\", line 36, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800142000, 1577836800142000),
('far-sleep', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800244000, 1577836800244000),
('far-sleep', 'nap', 'sleep', 'sleeping', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800245000, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800245000, 1577836800245000),
('far-timeout', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800250000, 1577836800250000),
('far-timeout', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800251000, 'never', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800251000, 1577836800251000),
('filtered', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800255000, 1577836800255000),
('filtered', 'paid', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'paid', '[["cents","$gt",5],["order.id","$eq",[7,8]]]', 0, 1577833200257000, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800257000, 1577836800257000),
('inbox', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800267000, 1577836800267000),
('inbox', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800268000, 1577836800268000),
('outbox', 'event', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'committed', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800273000, 1577836800273000),
('outbox', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800272000, 1577836800272000),
('plain-child', 'child', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, 'e0939dde-4994-5ebd-ad1f-b1c0043a16d6', NULL, 'celery_durable.child.f589c364c7c4e4f2dfe694c69eedfdee', '[]', 5, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800433000, 1577836800433000),
('plain-child', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800431000, 1577836800431000),
('race', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800277000, 1577836800277000),
('race', 'go', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'race', NULL, NULL, NULL, 1577836800279000, 1577836800279000),
('race', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'race', NULL, NULL, NULL, 1577836800278000, 1577836800278000),
('race', 'race', 'wait_any', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800281000, 1577836800281000),
('records', 'a', 'step', 'completed', 3, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800296000, 1577836800296000),
('records', 'b', 'step', 'completed', 4, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800297000, 1577836800297000),
('records', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800285000, 1577836800285000),
('records', 'go', 'event', 'waiting', 9, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800315000, 1577836800315000),
('records', 'now', 'now', 'completed', 7, '{"__type__":"datetime","__value__":"2020-01-01T00:00:00.312000+00:00"}', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800313000, 1577836800313000),
('records', 'patch', 'patch', 'completed', 8, 'true', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800314000, 1577836800314000),
('records', 'raises', 'step', 'failed', 6, NULL, '{"module":"builtins","qualname":"KeyError","message":"''missing''","args":[{"value":"missing"}],"attributes":{},"traceback":"Traceback (most recent call last):\n  File \"attempts.py\", line 74, in attempt\n    return Attempt(run(current, record, call))\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"attempts.py\", line 111, in _invoke\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"timeouts.py\", line 25, in call\n    value = fn()\n            ^^^^\n  File \"workload.py\", line 79, in <lambda>\n    ctx.step(\"raises\", lambda: shop.effect(\"raises\", {})[\"missing\"])\n                               ~~~~~~~~~~~~~~~~~~~~~~~~~^^^^^^^^^^^\nKeyError: ''missing''\n"}', 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800311000, 1577836800311000),
('records', 'send', 'send', 'completed', 5, 'null', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800299000, 1577836800299000),
('records', 'transaction', 'transaction', 'completed', 2, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800293000, 1577836800293000),
('sleep', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800319000, 1577836800319000),
('sleep', 'nap', 'sleep', 'sleeping', 2, NULL, NULL, 0, 0, FALSE, NULL, 1577840400320000, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800320000, 1577836800320000),
('stream', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800324000, 1577836800324000),
('stream', 'items', 'stream', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'item', '[]', 1, NULL, FALSE, FALSE, FALSE, 2, NULL, NULL, NULL, NULL, 1577836800325000, 1577836800325000),
('stream', 'items1', 'turn', 'completed', 2, '1', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 2, '01caaf3b-b33a-4379-ade5-77c5c48f21d7', 1577836800391000, 1577836800327000, 1577836800399000),
('stream', 'items2', 'turn', 'completed', 2, '2', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 3, 'feb41e9f-07de-4f94-b1e1-57aa48117c62', 1577836800403000, 1577836800405000, 1577836800405000),
('stream', 'items3', 'turn', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800426000, 1577836800426000),
('task_retry', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800330000, 1577836800330000),
('timeout', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800341000, 1577836800341000),
('timeout', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 1577840400342000, 'never', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800343000, 1577836800343000),
('undispatched', 'event', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'undispatched', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800348000, 1577836800348000),
('undispatched', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800346000, 1577836800346000),
('undoing', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800351000, 1577836800351000),
('undoing', 'hold', 'step', 'completed', 2, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800353000, 1577836800353000),
('undoing', 'holdundo', 'undo', 'retrying', 4, NULL, '{"module":"builtins","qualname":"ConnectionError","message":"not yet","args":[{"message":true}],"attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"traceback":"Traceback (most recent call last):\n  File \"attempts.py\", line 74, in attempt\n    return Attempt(run(current, record, call))\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"attempts.py\", line 111, in _invoke\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"timeouts.py\", line 25, in call\n    value = fn()\n            ^^^^\n  File \"undo.py\", line 57, in undo\n    value = call.fn(*args)\n            ^^^^^^^^^^^^^^\n  File \"workload.py\", line 36, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, 1577840400420000, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800421000, 1577836800421000),
('undoing', 'never', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800354000, 1577836800354000);

INSERT INTO durable_subscriptions (execution_id, "key", bucket, shape) VALUES
('7121f211-4473-564b-8922-02376dccfe28', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('both', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('cancel_on', 'never', '6497e4b3d7bed1694f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('cancel_on', 'stop', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('chained', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('continued', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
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
('triggered', 'opened', '[]', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{}}', '{"ignore_result":false}', 1577836800440000);

