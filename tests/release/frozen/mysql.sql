-- Written by `python -m tests.release --dumps`. Do not edit.

CREATE TABLE durable_version (
    version_num VARCHAR(32) NOT NULL,
    CONSTRAINT durable_version_pkc PRIMARY KEY (version_num)
);

-- Running upgrade  -> 0001

CREATE TABLE durable_events (
    seq BIGINT NOT NULL AUTO_INCREMENT,
    identity VARCHAR(64) CHARACTER SET ascii NOT NULL,
    send_id VARBINARY(1020) NOT NULL,
    event_id VARBINARY(1020) NOT NULL,
    name VARBINARY(1020) NOT NULL,
    addressee VARBINARY(1020),
    payload LONGTEXT CHARACTER SET utf8mb4 NOT NULL,
    size INTEGER NOT NULL,
    checked BOOL NOT NULL DEFAULT false,
    status VARCHAR(16) NOT NULL,
    error LONGTEXT CHARACTER SET utf8mb4,
    fanned_bucket VARCHAR(64) CHARACTER SET ascii,
    fanned_execution VARBINARY(1020),
    sent_at BIGINT NOT NULL,
    due_at BIGINT,
    PRIMARY KEY (seq),
    CONSTRAINT durable_events_status CHECK (status IN ('buffered', 'dispatched', 'finished', 'pending', 'rejected')),
    CONSTRAINT durable_events_identity UNIQUE (identity)
);

CREATE INDEX durable_events_by_name ON durable_events (name, sent_at);

CREATE INDEX durable_events_due ON durable_events (due_at);

CREATE INDEX durable_events_inbox ON durable_events (addressee, name, status, seq);

CREATE INDEX durable_events_pending ON durable_events (status, seq);

CREATE TABLE durable_executions (
    seq BIGINT NOT NULL AUTO_INCREMENT,
    id VARBINARY(1020) NOT NULL,
    task VARBINARY(1020) NOT NULL,
    status VARCHAR(16) NOT NULL,
    arguments LONGTEXT CHARACTER SET utf8mb4 NOT NULL,
    fingerprint VARCHAR(64) CHARACTER SET ascii NOT NULL,
    route LONGTEXT CHARACTER SET utf8mb4 NOT NULL,
    canvas LONGTEXT CHARACTER SET utf8mb4 NOT NULL,
    result LONGTEXT CHARACTER SET utf8mb4,
    error LONGTEXT CHARACTER SET utf8mb4,
    blamed LONGTEXT CHARACTER SET utf8mb4,
    progress LONGTEXT CHARACTER SET utf8mb4,
    ending VARCHAR(16),
    claim BIGINT,
    run_at BIGINT,
    due_at BIGINT,
    hinted_at BIGINT,
    awaiting VARBINARY(1040),
    needed INTEGER NOT NULL DEFAULT '0',
    parked_on VARBINARY(1040),
    parent_id VARBINARY(1020),
    version INTEGER NOT NULL DEFAULT '0',
    passes INTEGER NOT NULL DEFAULT '0',
    retries INTEGER NOT NULL DEFAULT '0',
    recoveries INTEGER NOT NULL DEFAULT '0',
    restarts INTEGER NOT NULL DEFAULT '0',
    generation INTEGER NOT NULL DEFAULT '0',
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

CREATE INDEX durable_executions_children ON durable_executions (parent_id);

CREATE INDEX durable_executions_due ON durable_executions (due_at);

CREATE INDEX durable_executions_ended ON durable_executions (ended_at);

CREATE TABLE durable_matches (
    event_seq BIGINT NOT NULL,
    execution_id VARBINARY(1020) NOT NULL,
    `key` VARBINARY(1040) NOT NULL,
    rejection LONGTEXT CHARACTER SET utf8mb4,
    PRIMARY KEY (event_seq, execution_id, `key`)
);

CREATE TABLE durable_outbox (
    seq BIGINT NOT NULL AUTO_INCREMENT,
    send_id VARBINARY(1020) NOT NULL,
    event_id VARBINARY(1020) NOT NULL,
    name VARBINARY(1020) NOT NULL,
    addressee VARBINARY(1020),
    payload LONGTEXT CHARACTER SET utf8mb4 NOT NULL,
    checked BOOL NOT NULL DEFAULT false,
    sent_at BIGINT NOT NULL,
    PRIMARY KEY (seq)
);

CREATE TABLE durable_steps (
    execution_id VARBINARY(1020) NOT NULL,
    `key` VARBINARY(1040) NOT NULL,
    kind VARCHAR(16) NOT NULL,
    status VARCHAR(16) NOT NULL,
    position INTEGER NOT NULL,
    result LONGTEXT CHARACTER SET utf8mb4,
    error LONGTEXT CHARACTER SET utf8mb4,
    attempts INTEGER NOT NULL DEFAULT '0',
    spent INTEGER NOT NULL DEFAULT '0',
    undoable BOOL NOT NULL DEFAULT false,
    child_id VARBINARY(1020),
    deadline BIGINT,
    event VARBINARY(1020),
    filter LONGTEXT CHARACTER SET utf8mb4,
    since BIGINT,
    earliest BIGINT,
    addressed_only BOOL NOT NULL DEFAULT false,
    scanning BOOL NOT NULL DEFAULT false,
    typed BOOL NOT NULL DEFAULT false,
    filled INTEGER NOT NULL DEFAULT '0',
    awaited_by VARBINARY(1040),
    event_seq BIGINT,
    event_id VARBINARY(1020),
    sent_at BIGINT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (execution_id, `key`),
    CONSTRAINT durable_steps_status CHECK (status IN ('closed', 'completed', 'failed', 'retrying', 'sleeping', 'timed_out', 'undone', 'waiting'))
);

CREATE INDEX durable_steps_open ON durable_steps (execution_id, status, event);

CREATE TABLE durable_store (
    id VARCHAR(64) CHARACTER SET ascii NOT NULL,
    oldest_revision VARCHAR(16) NOT NULL,
    PRIMARY KEY (id)
);

CREATE TABLE durable_subscriptions (
    execution_id VARBINARY(1020) NOT NULL,
    `key` VARBINARY(1040) NOT NULL,
    bucket VARCHAR(64) CHARACTER SET ascii NOT NULL,
    shape LONGTEXT CHARACTER SET utf8mb4 NOT NULL,
    PRIMARY KEY (execution_id, `key`, bucket)
);

CREATE INDEX durable_subscriptions_bucket ON durable_subscriptions (bucket, execution_id);

CREATE TABLE durable_triggers (
    task VARBINARY(1020) NOT NULL,
    event VARBINARY(1020) NOT NULL,
    filter LONGTEXT CHARACTER SET utf8mb4 NOT NULL,
    route LONGTEXT CHARACTER SET utf8mb4 NOT NULL,
    canvas LONGTEXT CHARACTER SET utf8mb4 NOT NULL,
    seen_at BIGINT NOT NULL,
    PRIMARY KEY (task)
);

INSERT INTO durable_store (id, oldest_revision) VALUES ('ae156f7a7a904e96873016f3369471cf', '0001');

INSERT INTO durable_version (version_num) VALUES ('0001');

INSERT INTO durable_events (seq, identity, send_id, event_id, name, addressee, payload, size, checked, status, error, fanned_bucket, fanned_execution, sent_at, due_at) VALUES
(1, '7f886b9a40afad52cb0f28c9aef640c03dbcdb0691fab84c18278ba2bc323c66', '54cda2e1-571b-5d8e-a60e-5bf8d1089bb7', '54cda2e1-571b-5d8e-a60e-5bf8d1089bb7', 'sent', NULL, '1', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800283081, NULL),
(2, '4dd9e6b9a8e03234d125288751545a9c6177bd066f75c46291585e213d3066cc', 'e5f4bc10-4f65-4fe5-aff5-b5c2529bb90b', 'e5f4bc10-4f65-4fe5-aff5-b5c2529bb90b', 'item', NULL, '1', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800417227, NULL),
(3, 'd3e19580ce98ca790b0f545363787b52ad379b0d5d2c108c1d4fd0dc56df52ac', 'c572afc9-46fe-478f-8520-3949ab25541a', 'c572afc9-46fe-478f-8520-3949ab25541a', 'item', NULL, '2', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800430299, NULL),
(4, '99bbff84e0bad0abfaf6eb2bb0a65b065373925de5450878076ae9ce22941a57', 'afb4253d-3484-4a14-8dc9-6f465db87971', 'afb4253d-3484-4a14-8dc9-6f465db87971', 'left', NULL, '"left"', 6, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800439391, NULL),
(5, 'fa42a3d97833a668574906124e4732e40ada7c54197844dedec5b02fd63f73cf', '7d4149ee-3f1f-4c45-8e69-13cd3ba8e221', '7d4149ee-3f1f-4c45-8e69-13cd3ba8e221', 'mail', 'inbox', '"buffered"', 10, FALSE, 'buffered', NULL, NULL, NULL, 1577836800445955, NULL),
(6, 'f99b152bc364866670b0639ae1c53267dae89c43c009d33581d0648a76c2e95e', 'd9aafa99-bda2-49cc-be61-a7a6585114d3', 'd9aafa99-bda2-49cc-be61-a7a6585114d3', 'undispatched', NULL, '"stored"', 8, FALSE, 'pending', NULL, NULL, NULL, 1577836800497853, 1577836830497853);

INSERT INTO durable_executions (seq, id, task, status, arguments, fingerprint, route, canvas, result, error, blamed, progress, ending, claim, run_at, due_at, hinted_at, awaiting, needed, parked_on, parent_id, version, passes, retries, recoveries, restarts, generation, created_at, ended_at) VALUES
(1, 'addressed', 'work', 'waiting', '{"args":["addressed"],"kwargs":{}}', '68087566284b6d4ad9b37e47fc78001449ccd30d2e570c1adf10679d328b58c3', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"addressed","timelimit":[null,null],"argsrepr":"(''addressed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'm', 0, 'm', NULL, 0, 1, 0, 0, 0, 0, 1577836800004857, NULL),
(2, 'backoff', 'work', 'retrying', '{"args":["backoff"],"kwargs":{}}', '6de40fb564d70a42a3bca678dcf2f200809248dbaac1eec8e8dd3cb00459ea79', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"backoff","timelimit":[null,null],"argsrepr":"(''backoff'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400066790, 1577840400066790, NULL, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800007547, NULL),
(3, 'both', 'work', 'waiting', '{"args":["both"],"kwargs":{}}', '3514913729621042a8b4e690383098b16d422834e41f8a64b9e3c16db49e3a81', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"both","timelimit":[null,null],"argsrepr":"(''both'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800083425, 3305836800083425, NULL, 'both', 1, 'both', NULL, 1, 1, 0, 0, 0, 0, 1577836800009219, NULL),
(4, 'cancel_on', 'work', 'waiting', '{"args":["cancel_on"],"kwargs":{}}', 'f586631d7a3dbb17ba673a88166b0cce94085d2bbb370347006b7568eb7a2a5b', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"cancel_on","timelimit":[null,null],"argsrepr":"(''cancel_on'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836800010577, NULL),
(5, 'child', 'work', 'waiting', '{"args":["child"],"kwargs":{}}', 'a113af755606a8e2c8c3bb1e3650bd326ccc54c9cf50ef38e3eda565ae429eda', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"child","timelimit":[null,null],"argsrepr":"(''child'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'child', 0, 'child', NULL, 0, 1, 0, 0, 0, 0, 1577836800011868, NULL),
(6, 'completed', 'work', 'completed', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"completed","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', '"done"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836800012839, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800012839, 1577836800122917),
(7, 'continued', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '61b0c6bb0d233104e66e004f23eee5fed0a51245715feac911394ce4db238051', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"continued","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800398516, 3305836800398516, NULL, 'go', 0, 'go', NULL, 0, 2, 0, 0, 0, 1, 1577836800013822, NULL),
(8, 'event', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"event","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800141848, 3305836800141848, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836800014675, NULL),
(9, 'failed', 'work', 'failed', '{"args":["failed"],"kwargs":{}}', '33ea13bdfb107045fb1cf8fe8fbca77cb38eaf16b52411801adcd0e83e94ae00', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"failed","timelimit":[null,null],"argsrepr":"(''failed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, '{"module":"builtins","qualname":"ConnectionError","message":"not yet","args":[{"message":true}],"attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"traceback":"Traceback (most recent call last):\\n  File \\"runner.py\\", line 101, in _call_body\\n    value = self.body(Context(current))\\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"passes.py\\", line 268, in _body\\n    result = call()\\n             ^^^^^^\\n  File \\"passes.py\\", line 211, in call_task\\n    return call(*args, **kwargs)\\n           ^^^^^^^^^^^^^^^^^^^^^\\n  File \\"task.py\\", line 550, in __call__\\n    return self.run(*args, **kwargs)\\n           ^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"decorator.py\\", line 130, in run\\n    return fn(*args[:bind], current.context, *args[bind:], **kwargs)\\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"workload.py\\", line 28, in play\\n    return SCENARIOS[scenario](self, ctx)\\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"workload.py\\", line 136, in <lambda>\\n    \\"failed\\": lambda shop, ctx: ctx.step(\\"flaky\\", shop.flaky),\\n                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"steps.py\\", line 57, in step\\n    return self._run(key, Call(fn, args, kwargs, self._retry, self._timeout))\\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"steps.py\\", line 93, in _run\\n    return self._outcome(done, call)\\n           ^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"steps.py\\", line 117, in _outcome\\n    self._pass.raise_failure(done.record, done.failure)\\n  File \\"replay.py\\", line 207, in raise_failure\\n    raise failure.with_traceback(cause.__traceback__ if cause else None) from None\\n  File \\"attempts.py\\", line 74, in attempt\\n    return Attempt(run(current, record, call))\\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"attempts.py\\", line 111, in _invoke\\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"timeouts.py\\", line 25, in call\\n    value = fn()\\n            ^^^^\\n  File \\"workload.py\\", line 36, in flaky\\n    raise ConnectionError(\\"not yet\\")\\nConnectionError: not yet\\n"}', '["flaky"]', NULL, 'failed', NULL, NULL, NULL, 1577836800015469, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800015469, 1577836800155778),
(10, 'far-sleep', 'work', 'sleeping', '{"args":["far-sleep"],"kwargs":{}}', '8fefe1b6b91fd60675bf4b437bf06e2751c99d33390ffd28b591d95238d8c820', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"far-sleep","timelimit":[null,null],"argsrepr":"(''far-sleep'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800166111, 3305836800166111, NULL, 'nap', 0, 'nap', NULL, 0, 1, 0, 0, 0, 0, 1577836800016195, NULL),
(11, 'far-timeout', 'work', 'waiting', '{"args":["far-timeout"],"kwargs":{}}', '6ec1bf3d906e7708590235cecfc3a8cd4283b92485dacf0c288c49e7e44b6b90', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"far-timeout","timelimit":[null,null],"argsrepr":"(''far-timeout'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800173538, 3305836800173538, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836800016947, NULL),
(12, 'filtered', 'work', 'waiting', '{"args":["filtered"],"kwargs":{}}', '8e519aff8ceab4bb3980bdc4e7acdef950bfea9fe62be9078fbba0037498fdae', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"filtered","timelimit":[null,null],"argsrepr":"(''filtered'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'paid', 0, 'paid', NULL, 0, 1, 0, 0, 0, 0, 1577836800017633, NULL),
(13, 'inbox', 'work', 'waiting', '{"args":["inbox"],"kwargs":{}}', '7e5325cb982c0660f65429ff36c90f49274c49fb2c18e25f5273b446bc205dad', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"inbox","timelimit":[null,null],"argsrepr":"(''inbox'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'go', 0, 'go', NULL, 1, 1, 0, 0, 0, 0, 1577836800018242, NULL),
(14, 'outbox', 'work', 'waiting', '{"args":["outbox"],"kwargs":{}}', '017acd8c21a9c6cd8b9fe7593adf9d96ac8b065d1225e9058c7fb9035dc50e04', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"outbox","timelimit":[null,null],"argsrepr":"(''outbox'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'event', 0, 'event', NULL, 0, 1, 0, 0, 0, 0, 1577836800018851, NULL),
(15, 'race', 'work', 'waiting', '{"args":["race"],"kwargs":{}}', '724e1e60db1c65f759d372e094a07c896d2b36518123b7a3729288a42882b2c2', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"race","timelimit":[null,null],"argsrepr":"(''race'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'race', 1, 'race', NULL, 0, 1, 0, 0, 0, 0, 1577836800019442, NULL),
(16, 'records', 'work', 'waiting', '{"args":["records"],"kwargs":{}}', 'e6cbfeca77d8de153d7724851645beb9a6a9e9c2d5d4016f222c8610b9d804ac', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"records","timelimit":[null,null],"argsrepr":"(''records'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, '{"done":1}', NULL, NULL, NULL, NULL, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836800020259, NULL),
(17, 'sleep', 'work', 'sleeping', '{"args":["sleep"],"kwargs":{}}', 'd5fb9c5c662b8bda8e1fade4f95968f7e8dec6c4174683deb1c6fdbf11ca6f8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"sleep","timelimit":[null,null],"argsrepr":"(''sleep'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400312358, 1577840400312358, NULL, 'nap', 0, 'nap', NULL, 0, 1, 0, 0, 0, 0, 1577836800020894, NULL),
(18, 'stream', 'work', 'waiting', '{"args":["stream"],"kwargs":{}}', 'a70135891f1f1a4f2030552dd8eab64af4a1dd180d41fe3badaf171d4905c2ca', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"stream","timelimit":[null,null],"argsrepr":"(''stream'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'items3', 0, 'items3', NULL, 2, 2, 0, 0, 0, 0, 1577836800021462, NULL),
(19, 'task_retry', 'work', 'retrying', '{"args":["task_retry"],"kwargs":{}}', '539ef493bd6a9800f8fd2402337ea4e73b08b0580fc83513bd3853eaf7c739f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"task_retry","timelimit":[null,null],"argsrepr":"(''task_retry'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400338291, 1577840400338291, NULL, NULL, 0, NULL, NULL, 0, 1, 1, 0, 0, 0, 1577836800022035, NULL),
(20, 'timeout', 'work', 'waiting', '{"args":["timeout"],"kwargs":{}}', 'c6b72f6d39143e181825d25888e2f9092133cfa1feec3fcf1d29541c5a3c09b4', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"timeout","timelimit":[null,null],"argsrepr":"(''timeout'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400347569, 1577840400347569, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836800022588, NULL),
(21, 'undispatched', 'work', 'waiting', '{"args":["undispatched"],"kwargs":{}}', 'd1a82f21ce77fb1097f13583f031c42f53696b891c805faca55d19bdb77192d5', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"undispatched","timelimit":[null,null],"argsrepr":"(''undispatched'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'event', 0, 'event', NULL, 0, 1, 0, 0, 0, 0, 1577836800023155, NULL),
(22, 'undoing', 'work', 'retrying', '{"args":["undoing"],"kwargs":{}}', '6be7dc20998d8940b9730305207c063564067368a6e1ba7c6196057cb2e6ce36', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"undoing","timelimit":[null,null],"argsrepr":"(''undoing'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, '{"module":"celery_durable.errors","qualname":"ExecutionCancelledError","message":"The execution ''undoing'' was cancelled.","args":[{"message":true},{"value":{"execution_id":"undoing","reason":null}}],"attributes":{"execution_id":{"value":"undoing"},"reason":{"value":null}},"traceback":"celery_durable.errors.ExecutionCancelledError: The execution ''undoing'' was cancelled.\\n"}', NULL, NULL, 'cancelled', NULL, 1577840400460978, 1577840400460978, NULL, NULL, 0, 'never', NULL, 1, 2, 0, 0, 0, 0, 1577836800023747, NULL),
(23, 'cancelled', 'work', 'cancelled', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"cancelled","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, '{"module":"celery_durable.errors","qualname":"ExecutionCancelledError","message":"The execution ''cancelled'' was cancelled.","args":[{"message":true},{"value":{"execution_id":"cancelled","reason":null}}],"attributes":{"execution_id":{"value":"cancelled"},"reason":{"value":null}},"traceback":"celery_durable.errors.ExecutionCancelledError: The execution ''cancelled'' was cancelled.\\n"}', NULL, NULL, 'cancelled', NULL, NULL, NULL, 1577836800410264, NULL, 0, 'go', NULL, 1, 2, 0, 0, 0, 0, 1577836800024366, 1577836800410264),
(24, 'chained', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"chained","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"callbacks":[{"task":"triggered","args":[],"kwargs":{},"options":{"task_id":"linked"},"subtask_type":null,"immutable":false}],"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800380713, 3305836800380713, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836800030252, NULL),
(25, 'delayed', 'work', 'pending', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"delayed","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400031867, 1577840400031867, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836800031867, NULL),
(26, '1f84fcab-5eea-5124-816a-55dd7d152e99', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"child","parent_id":"child","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800388227, 3305836800388227, NULL, 'go', 0, 'go', 'child', 0, 1, 0, 0, 0, 0, 1577836800113429, NULL),
(27, 'plain-child', 'work', 'waiting', '{"args":["plain-child"],"kwargs":{}}', '2bf4ffe1b887829579d68e5d828f10ae21ad43ea3081a0aa55e0faa2d091fd32', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"plain-child","timelimit":[null,null],"argsrepr":"(''plain-child'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'child', 0, 'child', NULL, 0, 1, 0, 0, 0, 0, 1577836800475457, NULL),
(28, '6922668d-4f8b-5bb9-ad73-4eec569a2948', 'celery_durable.run_child', 'pending', '{"args":["plain",{"__type__":"tuple","__value__":[]},{}],"kwargs":{}}', '36f21ad76a9c66acabd356a4deecdcd334648aebb054010555747e1e9c71a227', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"plain-child","parent_id":"plain-child","shadow":"plain","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836800486832, 1577836830486832, 1577836800486832, NULL, 0, NULL, 'plain-child', 0, 0, 0, 0, 0, 0, 1577836800486832, NULL),
(29, 'pending', 'work', 'pending', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"pending","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836800493126, 1577836830493126, 1577836800493126, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836800493126, NULL),
(30, 'running', 'work', 'running', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"running","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}}}', '{"reply_to":"c292f4c1-cccc-3df7-aa8e-9a56ab882527","ignore_result":false,"origin":"gen16618@host"}', NULL, NULL, NULL, NULL, NULL, 3, 1577836830494791, 1577836830494791, 1577836800494145, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800494145, NULL);

INSERT INTO durable_matches (event_seq, execution_id, `key`, rejection) VALUES
(2, 'stream', 'items', NULL),
(3, 'stream', 'items', NULL),
(4, 'both', 'left', NULL);

INSERT INTO durable_outbox (seq, send_id, event_id, name, addressee, payload, checked, sent_at) VALUES
(1, 's', 'e', 'committed', NULL, '"from the outbox"', FALSE, 1577836800499295);

INSERT INTO durable_steps (execution_id, `key`, kind, status, `position`, result, error, attempts, spent, undoable, child_id, deadline, event, filter, since, earliest, addressed_only, scanning, typed, filled, awaited_by, event_seq, event_id, sent_at, created_at, updated_at) VALUES
('1f84fcab-5eea-5124-816a-55dd7d152e99', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800386576, 1577836800386576),
('1f84fcab-5eea-5124-816a-55dd7d152e99', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800388227, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800389118, 1577836800389118),
('addressed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800048252, 1577836800048252),
('addressed', 'm', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'mail', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800054438, 1577836800054438),
('backoff', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800063240, 1577836800063240),
('backoff', 'flaky', 'step', 'retrying', 2, NULL, '{"module":"builtins","qualname":"ConnectionError","message":"not yet","args":[{"message":true}],"attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"traceback":"Traceback (most recent call last):\\n  File \\"attempts.py\\", line 74, in attempt\\n    return Attempt(run(current, record, call))\\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"attempts.py\\", line 111, in _invoke\\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"timeouts.py\\", line 25, in call\\n    value = fn()\\n            ^^^^\\n  File \\"workload.py\\", line 36, in flaky\\n    raise ConnectionError(\\"not yet\\")\\nConnectionError: not yet\\n"}', 1, 0, FALSE, NULL, 1577840400066790, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800068698, 1577836800068698),
('both', 'both', 'wait_all', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, 3305836800083425, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800085098, 1577836800085098),
('both', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800074613, 1577836800074613),
('both', 'go', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'both', NULL, NULL, NULL, 1577836800081038, 1577836800081038),
('both', 'left', 'event', 'completed', 2, '"left"', NULL, 0, 0, FALSE, NULL, NULL, 'left', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'both', 4, 'afb4253d-3484-4a14-8dc9-6f465db87971', 1577836800439391, 1577836800076956, 1577836800442792),
('cancel_on', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800099143, 1577836800099143),
('cancel_on', 'hold', 'step', 'completed', 2, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800100794, 1577836800100794),
('cancel_on', 'never', 'event', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800105042, 1577836800105042),
('cancel_on', 'stop', 'cancel_on', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800102481, 1577836800102481),
('cancelled', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800371311, 1577836800371311),
('cancelled', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800372571, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800373278, 1577836800373278),
('chained', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800379387, 1577836800379387),
('chained', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800380713, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800381425, 1577836800381425),
('child', 'child', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, '1f84fcab-5eea-5124-816a-55dd7d152e99', NULL, 'celery_durable.child.c2e885e96916f9d17b955961aa52bcbd', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800112878, 1577836800112878),
('child', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800110094, 1577836800110094),
('completed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800121212, 1577836800121212),
('continued', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800397111, 1577836800397111),
('continued', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800398516, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800399231, 1577836800399231),
('event', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800140422, 1577836800140422),
('event', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800141848, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800142616, 1577836800142616),
('failed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800148288, 1577836800148288),
('failed', 'flaky', 'step', 'failed', 2, NULL, '{"module":"builtins","qualname":"ConnectionError","message":"not yet","args":[{"message":true}],"attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"traceback":"Traceback (most recent call last):\\n  File \\"attempts.py\\", line 74, in attempt\\n    return Attempt(run(current, record, call))\\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"attempts.py\\", line 111, in _invoke\\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"timeouts.py\\", line 25, in call\\n    value = fn()\\n            ^^^^\\n  File \\"workload.py\\", line 36, in flaky\\n    raise ConnectionError(\\"not yet\\")\\nConnectionError: not yet\\n"}', 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800150773, 1577836800150773),
('far-sleep', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800164781, 1577836800164781),
('far-sleep', 'nap', 'sleep', 'sleeping', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800166111, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800167300, 1577836800167300),
('far-timeout', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800172049, 1577836800172049),
('far-timeout', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800173538, 'never', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800174383, 1577836800174383),
('filtered', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800179803, 1577836800179803),
('filtered', 'paid', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'paid', '[["cents","$gt",5],["order.id","$eq",[7,8]]]', 0, 1577833200181887, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800181887, 1577836800181887),
('inbox', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800195189, 1577836800195189),
('inbox', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800197649, 1577836800197649),
('outbox', 'event', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'committed', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800206576, 1577836800206576),
('outbox', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800204013, 1577836800204013),
('plain-child', 'child', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, '6922668d-4f8b-5bb9-ad73-4eec569a2948', NULL, 'celery_durable.child.4f74642f1332d8b40866e1f5fc8499ed', '[]', 5, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800486146, 1577836800486146),
('plain-child', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800482439, 1577836800482439),
('race', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800212642, 1577836800212642),
('race', 'go', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'race', NULL, NULL, NULL, 1577836800219247, 1577836800219247),
('race', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'race', NULL, NULL, NULL, 1577836800215038, 1577836800215038),
('race', 'race', 'wait_any', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800223065, 1577836800223065),
('records', 'a', 'step', 'completed', 3, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800278202, 1577836800278202),
('records', 'b', 'step', 'completed', 4, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800279340, 1577836800279340),
('records', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800231070, 1577836800231070),
('records', 'go', 'event', 'waiting', 9, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800303694, 1577836800303694),
('records', 'now', 'now', 'completed', 7, '{"__type__":"datetime","__value__":"2020-01-01T00:00:00.296153+00:00"}', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800299253, 1577836800299253),
('records', 'patch', 'patch', 'completed', 8, 'true', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800301634, 1577836800301634),
('records', 'raises', 'step', 'failed', 6, NULL, '{"module":"builtins","qualname":"KeyError","message":"''missing''","args":[{"value":"missing"}],"attributes":{},"traceback":"Traceback (most recent call last):\\n  File \\"attempts.py\\", line 74, in attempt\\n    return Attempt(run(current, record, call))\\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"attempts.py\\", line 111, in _invoke\\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"timeouts.py\\", line 25, in call\\n    value = fn()\\n            ^^^^\\n  File \\"workload.py\\", line 79, in <lambda>\\n    ctx.step(\\"raises\\", lambda: shop.effect(\\"raises\\", {})[\\"missing\\"])\\n                               ~~~~~~~~~~~~~~~~~~~~~~~~~^^^^^^^^^^^\\nKeyError: ''missing''\\n"}', 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800291781, 1577836800291781),
('records', 'send', 'send', 'completed', 5, 'null', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800281110, 1577836800281110),
('records', 'transaction', 'transaction', 'completed', 2, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800274687, 1577836800274687),
('sleep', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800311004, 1577836800311004),
('sleep', 'nap', 'sleep', 'sleeping', 2, NULL, NULL, 0, 0, FALSE, NULL, 1577840400312358, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800313226, 1577836800313226),
('stream', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800317546, 1577836800317546),
('stream', 'items', 'stream', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'item', '[]', 1, NULL, FALSE, FALSE, FALSE, 2, NULL, NULL, NULL, NULL, 1577836800319806, 1577836800319806),
('stream', 'items1', 'turn', 'completed', 2, '1', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 2, 'e5f4bc10-4f65-4fe5-aff5-b5c2529bb90b', 1577836800417227, 1577836800323848, 1577836800426131),
('stream', 'items2', 'turn', 'completed', 2, '2', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 3, 'c572afc9-46fe-478f-8520-3949ab25541a', 1577836800430299, 1577836800434742, 1577836800435629),
('stream', 'items3', 'turn', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800470949, 1577836800470949),
('task_retry', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800333898, 1577836800333898),
('timeout', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800345856, 1577836800345856),
('timeout', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 1577840400347569, 'never', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800348461, 1577836800348461),
('undispatched', 'event', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'undispatched', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800356707, 1577836800356707),
('undispatched', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800354743, 1577836800354743),
('undoing', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\\\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800361803, 1577836800361803),
('undoing', 'hold', 'step', 'completed', 2, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800363799, 1577836800363799),
('undoing', 'holdundo', 'undo', 'retrying', 4, NULL, '{"module":"builtins","qualname":"ConnectionError","message":"not yet","args":[{"message":true}],"attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"traceback":"Traceback (most recent call last):\\n  File \\"attempts.py\\", line 74, in attempt\\n    return Attempt(run(current, record, call))\\n                   ^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"attempts.py\\", line 111, in _invoke\\n    value = timeouts.call(bound, show_key(record.key), call.timeout)\\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"timeouts.py\\", line 25, in call\\n    value = fn()\\n            ^^^^\\n  File \\"undo.py\\", line 57, in undo\\n    value = call.fn(*args)\\n            ^^^^^^^^^^^^^^\\n  File \\"workload.py\\", line 36, in flaky\\n    raise ConnectionError(\\"not yet\\")\\nConnectionError: not yet\\n"}', 1, 0, FALSE, NULL, 1577840400460978, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800463113, 1577836800463113),
('undoing', 'never', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800365338, 1577836800365338);

INSERT INTO durable_subscriptions (execution_id, `key`, bucket, shape) VALUES
('1f84fcab-5eea-5124-816a-55dd7d152e99', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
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
('triggered', 'opened', '[]', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{}}', '{"ignore_result":false}', 1577836800496395);

