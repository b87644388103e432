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

INSERT INTO durable_store (id, oldest_revision) VALUES ('cfb61a97fd4e4e188dd79a9072055892', '0001');

INSERT INTO durable_version (version_num) VALUES ('0001') RETURNING durable_version.version_num;

-- Running upgrade 0001 -> 0002

LOCK TABLE durable_outbox IN SHARE UPDATE EXCLUSIVE MODE;

SET LOCAL lock_timeout = '500ms';

ALTER TABLE durable_outbox ADD COLUMN IF NOT EXISTS identity VARCHAR(64) COLLATE "C";

ALTER TABLE durable_outbox ADD COLUMN IF NOT EXISTS headers TEXT;

ALTER TABLE durable_outbox ADD COLUMN IF NOT EXISTS start TEXT;

LOCK TABLE durable_events IN SHARE UPDATE EXCLUSIVE MODE;

SET LOCAL lock_timeout = '500ms';

ALTER TABLE durable_events ADD COLUMN IF NOT EXISTS headers TEXT;

ALTER TABLE durable_events ADD COLUMN IF NOT EXISTS start TEXT;

LOCK TABLE durable_executions IN SHARE UPDATE EXCLUSIVE MODE;

SET LOCAL lock_timeout = '500ms';

ALTER TABLE durable_executions ADD COLUMN IF NOT EXISTS seen TEXT;

ALTER TABLE durable_executions ADD COLUMN IF NOT EXISTS tries TEXT;

ALTER TABLE durable_executions ADD COLUMN IF NOT EXISTS unread TEXT;

ALTER TABLE durable_executions ADD COLUMN IF NOT EXISTS merge TEXT;

ALTER TABLE durable_executions ADD COLUMN IF NOT EXISTS merged TEXT;

ALTER TABLE durable_executions ADD COLUMN IF NOT EXISTS plain_task VARCHAR(255) COLLATE "C";

ALTER TABLE durable_executions ADD COLUMN IF NOT EXISTS started_as VARCHAR(255) COLLATE "C";

ALTER TABLE durable_executions ADD COLUMN IF NOT EXISTS limited BOOLEAN;

ALTER TABLE durable_executions ADD COLUMN IF NOT EXISTS is_bare BOOLEAN;

ALTER TABLE durable_executions ADD COLUMN IF NOT EXISTS emitted BIGINT;

ALTER TABLE durable_executions ADD COLUMN IF NOT EXISTS emitted_size BIGINT;

ALTER TABLE durable_executions ADD COLUMN IF NOT EXISTS dropped BIGINT;

ALTER TABLE durable_executions ADD COLUMN IF NOT EXISTS epoch INTEGER;

LOCK TABLE durable_steps IN SHARE UPDATE EXCLUSIVE MODE;

SET LOCAL lock_timeout = '500ms';

ALTER TABLE durable_steps ADD COLUMN IF NOT EXISTS seen TEXT;

ALTER TABLE durable_steps ADD COLUMN IF NOT EXISTS child_start TEXT;

ALTER TABLE durable_steps ADD COLUMN IF NOT EXISTS handed INTEGER;

ALTER TABLE durable_steps ADD COLUMN IF NOT EXISTS duration BIGINT;

LOCK TABLE durable_triggers IN SHARE UPDATE EXCLUSIVE MODE;

SET LOCAL lock_timeout = '500ms';

ALTER TABLE durable_triggers ADD COLUMN IF NOT EXISTS limits TEXT;

ALTER TABLE durable_triggers ADD COLUMN IF NOT EXISTS merge TEXT;

ALTER TABLE durable_triggers ADD COLUMN IF NOT EXISTS labels TEXT;

LOCK TABLE durable_store IN SHARE UPDATE EXCLUSIVE MODE;

SET LOCAL lock_timeout = '500ms';

ALTER TABLE durable_store ADD COLUMN IF NOT EXISTS pruned TEXT;

ALTER TABLE durable_store ADD COLUMN IF NOT EXISTS secret TEXT;

CREATE TABLE durable_holds (
    execution_id VARCHAR(255) COLLATE "C" NOT NULL,
    event_seq BIGINT NOT NULL,
    PRIMARY KEY (execution_id, event_seq)
);

CREATE INDEX durable_holds_event ON durable_holds (event_seq);

CREATE TABLE durable_shelves (
    shelf VARCHAR(64) COLLATE "C" NOT NULL,
    event_seq BIGINT NOT NULL,
    PRIMARY KEY (shelf, event_seq)
);

CREATE INDEX durable_shelves_event ON durable_shelves (event_seq);

CREATE TABLE durable_gates (
    id VARCHAR(64) COLLATE "C" NOT NULL,
    name VARCHAR(255) COLLATE "C" NOT NULL,
    value TEXT,
    concurrency INTEGER,
    rate INTEGER,
    period BIGINT,
    declared VARCHAR(64) COLLATE "C",
    waiters INTEGER DEFAULT '0' NOT NULL,
    holders INTEGER DEFAULT '0' NOT NULL,
    reserved INTEGER DEFAULT '0' NOT NULL,
    admitted INTEGER DEFAULT '0' NOT NULL,
    last_place BIGINT DEFAULT '0' NOT NULL,
    due_at BIGINT,
    PRIMARY KEY (id)
);

CREATE INDEX durable_gates_by_name ON durable_gates (name, declared);

CREATE INDEX durable_gates_by_line ON durable_gates (waiters) WHERE waiters > 0;

CREATE INDEX durable_gates_due ON durable_gates (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE durable_tickets (
    id VARCHAR(64) COLLATE "C" NOT NULL,
    gate VARCHAR(64) COLLATE "C" NOT NULL,
    execution_id VARCHAR(255) COLLATE "C" NOT NULL,
    key VARCHAR(275) COLLATE "C" NOT NULL,
    holder VARCHAR(16) NOT NULL,
    status VARCHAR(16) NOT NULL,
    gates TEXT NOT NULL,
    line VARCHAR(64) COLLATE "C",
    place BIGINT NOT NULL,
    family VARCHAR(64) COLLATE "C",
    PRIMARY KEY (id, gate)
);

CREATE INDEX durable_tickets_by_execution ON durable_tickets (execution_id);

CREATE INDEX durable_tickets_by_gate ON durable_tickets (gate, status, place);

CREATE INDEX durable_tickets_by_line ON durable_tickets (line, place);

CREATE INDEX durable_tickets_firsts ON durable_tickets (gate, family, place) WHERE family IS NOT NULL;

CREATE TABLE durable_admissions (
    gate VARCHAR(64) COLLATE "C" NOT NULL,
    at BIGINT NOT NULL,
    ticket VARCHAR(64) COLLATE "C" NOT NULL,
    PRIMARY KEY (gate, at, ticket)
);

CREATE TABLE durable_reviews (
    execution_id VARCHAR(255) COLLATE "C" NOT NULL,
    demands TEXT,
    noted_at BIGINT NOT NULL,
    PRIMARY KEY (execution_id)
);

CREATE INDEX durable_reviews_by_time ON durable_reviews (noted_at, execution_id);

CREATE TABLE durable_merges (
    digest VARCHAR(64) COLLATE "C" NOT NULL,
    execution_id VARCHAR(255) COLLATE "C",
    predecessor_id VARCHAR(255) COLLATE "C",
    opened_at BIGINT,
    not_before BIGINT,
    item_count INTEGER DEFAULT '0' NOT NULL,
    size BIGINT DEFAULT '0' NOT NULL,
    PRIMARY KEY (digest)
);

CREATE TABLE durable_merge_chores (
    id VARCHAR(64) COLLATE "C" NOT NULL,
    digest VARCHAR(64) COLLATE "C" NOT NULL,
    execution_id VARCHAR(255) COLLATE "C",
    send_id VARCHAR(255) COLLATE "C",
    event VARCHAR(255) COLLATE "C",
    event_seq BIGINT,
    start TEXT,
    created_at BIGINT NOT NULL,
    due_at BIGINT NOT NULL,
    PRIMARY KEY (id)
);

CREATE INDEX durable_merge_chores_due ON durable_merge_chores (due_at);

CREATE INDEX durable_merge_chores_value ON durable_merge_chores (digest, due_at);

CREATE INDEX durable_merge_chores_execution ON durable_merge_chores (execution_id);

CREATE TABLE durable_batch_items (
    execution_id VARCHAR(255) COLLATE "C" NOT NULL,
    position INTEGER NOT NULL,
    start_id VARCHAR(255) COLLATE "C" NOT NULL,
    item TEXT NOT NULL,
    PRIMARY KEY (execution_id, position)
);

CREATE TABLE durable_output (
    execution_id VARCHAR(255) COLLATE "C" NOT NULL,
    answers VARCHAR(64) COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    size_before BIGINT NOT NULL,
    value TEXT,
    error TEXT,
    step VARCHAR(275) COLLATE "C",
    attempt INTEGER,
    epoch INTEGER,
    replied_at BIGINT,
    PRIMARY KEY (execution_id, answers, number)
);

CREATE INDEX durable_output_replies ON durable_output (answers) WHERE answers <> '';

CREATE INDEX durable_output_by_age ON durable_output (execution_id, replied_at) WHERE replied_at IS NOT NULL;

CREATE TABLE durable_output_marks (
    execution_id VARCHAR(255) COLLATE "C" NOT NULL,
    key VARCHAR(275) COLLATE "C" NOT NULL,
    number BIGINT NOT NULL,
    attempt INTEGER,
    note VARCHAR(64) COLLATE "C",
    PRIMARY KEY (execution_id, key, number)
);

CREATE TABLE durable_labels (
    execution_seq BIGINT NOT NULL,
    digest VARCHAR(64) COLLATE "C" NOT NULL,
    value_digest VARCHAR(64) COLLATE "C" NOT NULL,
    name VARCHAR(255) COLLATE "C" NOT NULL,
    value TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (execution_seq, digest, created_at)
);

CREATE INDEX durable_labels_by_digest ON durable_labels (digest, execution_seq);

CREATE INDEX durable_labels_by_value ON durable_labels (value_digest, execution_seq);

UPDATE durable_store SET secret=replace(gen_random_uuid()::text || gen_random_uuid()::text, '-', '') WHERE durable_store.secret IS NULL;

UPDATE durable_version SET version_num='0002' WHERE durable_version.version_num = '0001';

COMMIT;

DELETE FROM durable_store;

INSERT INTO durable_admissions (gate, at, ticket) VALUES
('8533126baaeaab249801047ff6bd6e1e19f9f501cb91cc16542d1da014475b1c', 1577836800439552, '5d7963c4f471e14246fe4bd27f2847bdb1aecb77938ea343');

INSERT INTO durable_batch_items (execution_id, position, start_id, item) VALUES
('a0574c7b-7295-4129-9f71-9bb40783d385', 1, 'daf14493-b968-46f0-9db0-66161c32e725', '2');

INSERT INTO durable_events (seq, identity, send_id, event_id, name, addressee, payload, size, checked, status, error, fanned_bucket, fanned_execution, sent_at, due_at, headers, start) VALUES
(1, '876af10e839589bf925c0a73be2c6cfc26b25d7513b35ee6151e31e18b0946db', 'end-0', 'end-0', 'celery_durable.child.eb194fee84a4d56d1199dfc893906f8d', '04953706-2ef4-5f9e-b99f-db703fdc69b4', '{"result": "\"plain\"", "error": null}', 38, TRUE, 'dispatched', NULL, NULL, NULL, 1577836800794160, NULL, NULL, NULL),
(2, 'e1b92256ba9d9eaa60c74032a0e1598ee1a7fda568e434c23b35505c7e7fc8b2', '0e6ad95b-e2cf-4ad4-923a-7825312830b4', '0e6ad95b-e2cf-4ad4-923a-7825312830b4', 'open', 'd7fbe01f-13cb-4d73-90b7-ee5570a87c2e', 'null', 4, FALSE, 'dispatched', NULL, NULL, NULL, 1577836801235705, NULL, NULL, '{"id": "d7fbe01f-13cb-4d73-90b7-ee5570a87c2e", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{\"is_first\":true}}", "fingerprint": "08544f03b8fadf01364c5fcd209298ecfc46a86c65a1067308d17ea2c6d9dfbc", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"d7fbe01f-13cb-4d73-90b7-ee5570a87c2e\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{''is_first'': True}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(3, 'dcdce68f04f526fead4d9575eee1ee3c87b48bdb21c9fe14a4dcaa744807e11e', '031f125e-a7d1-4ef2-bfee-a5a473ceb90f', 'add-0', 'add', '203819d5-e8d0-455e-b8f6-3df5c8153516', '0', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836801274942, NULL, NULL, '{"id": "34b53944-a706-41db-9f92-d78ca9ccb265", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"34b53944-a706-41db-9f92-d78ca9ccb265\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(4, '5e528ae5e9aad86ee78d1bc211871d0c3e6e1040df6906354eb76dae00ffbd5f', '0ea2450a-c808-4f6c-8e79-a2350d83158e', '0ea2450a-c808-4f6c-8e79-a2350d83158e', 'letter', 'sorter', '{"number":0}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836801280522, NULL, NULL, NULL),
(5, '735fdd35c88e8cc22b0b8af32e5a6f4e1e760cd33d7623c789a24791ef55570f', '3f50c455-618f-4c18-8909-fb4051ef01d9', 'add-1', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '1', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836801313454, NULL, NULL, '{"id": "bb32f2f0-afa0-48ef-b2c6-95203a48d030", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"bb32f2f0-afa0-48ef-b2c6-95203a48d030\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(6, 'a5b41b6683ffd2544b155e03dd6b161812027ae43b57504c86be9f09311ce6e4', '7f8192b1-db2d-4d56-9355-f96966c5e7b7', '7f8192b1-db2d-4d56-9355-f96966c5e7b7', 'letter', 'sorter', '{"number":1}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836801321146, NULL, NULL, NULL),
(7, '6266d8da781dbac5cb880909235c7f014ead9687715a1b60fad5b441aaee9606', '3f6da80c-c9a0-45fe-86ed-c120a0acfc18', 'add-2', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '2', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836801342072, NULL, NULL, '{"id": "e43f94cc-682e-4bce-8dfc-7d4df9d3db93", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"e43f94cc-682e-4bce-8dfc-7d4df9d3db93\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(8, '61ac9bd1d03b8c035866c8326b8103b502a16d4530407c9a688fc4c68b580feb', '28553172-c369-41b6-99b8-d268a4ee8a69', '28553172-c369-41b6-99b8-d268a4ee8a69', 'letter', 'sorter', '{"number":2}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836801343873, NULL, NULL, NULL),
(9, '659b895b563eec8e687be852d70470eafc172dda301c1a13aaebfa4a19f177b9', 'd3b4214c-eb32-4630-9886-aaae0e477995', 'add-3', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '3', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836801352594, NULL, NULL, '{"id": "74d57d50-c37f-40ee-b180-de49c27821c0", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"74d57d50-c37f-40ee-b180-de49c27821c0\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(10, 'e3682a1db6f400c2206546a6a829799fab9f0f5ed708adbfd9bb3e58283385ea', '7f654ccf-f7b4-49bf-ab80-77df835b0eea', '7f654ccf-f7b4-49bf-ab80-77df835b0eea', 'letter', 'sorter', '{"number":3}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836801354301, NULL, NULL, NULL),
(11, '55ea7a96f37b43bc14f60ff181771d7987f72592c69f1221ae66d205b43c4cd8', 'fe397053-5e46-4386-9fbf-23f090c44269', 'add-4', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '4', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836801377728, NULL, NULL, '{"id": "12fb4191-2fde-49e2-a490-615d0f814cd8", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"12fb4191-2fde-49e2-a490-615d0f814cd8\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(12, '6eae01abbbdb1ec823a980f0c78281b86f65f78c092b5783a4132194dc78a336', 'b05977b4-7e90-4a08-885c-51a812976156', 'b05977b4-7e90-4a08-885c-51a812976156', 'letter', 'sorter', '{"number":4}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836801379930, NULL, NULL, NULL),
(13, 'c778134e11c013397887618f4b2795b163498368dd01920a4f6b2e5d48652b27', '3614c5eb-d95f-4a04-b5fb-cbcc6ddb57f3', 'add-5', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '5', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836801382597, NULL, NULL, '{"id": "1a989966-019c-412d-b7e1-be16b1810fa8", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"1a989966-019c-412d-b7e1-be16b1810fa8\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(14, '1aa0c152746c5a51ba0fec8f0193a241eddadb0cf72536522ecb961ceaf3bf71', '5a7e8bad-b2f0-462b-a0c7-1a3373ab576f', '5a7e8bad-b2f0-462b-a0c7-1a3373ab576f', 'letter', 'sorter', '{"number":5}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836801387842, NULL, NULL, NULL),
(15, '76637e6f80afc1cbbd6ff14374e018aa5fd5c50d8821b1840ccfec794928d9e7', 'f3a250bb-feb4-456b-ba39-5f6008a1087a', 'add-6', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '6', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836801394315, NULL, NULL, '{"id": "0c7242d9-89e8-4d46-8616-551deccec481", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"0c7242d9-89e8-4d46-8616-551deccec481\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(16, '973464423f117ddc8b381819090015661f8de92c74b8d56ab290ab5121fc69c0', 'a5116abc-abae-4231-a352-42751a152f0e', 'a5116abc-abae-4231-a352-42751a152f0e', 'letter', 'sorter', '{"number":6}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836801402701, NULL, NULL, NULL),
(17, 'ec6ec35a47f2b87585bbafb5ab8cd883debc8ed251180f3b988bbaa3a6b09de0', '3cdb95e6-31dd-40cf-82cc-715e001aeaee', 'add-7', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '7', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836801413372, NULL, NULL, '{"id": "df922a51-f14e-44c2-a121-83600a5f51b3", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"df922a51-f14e-44c2-a121-83600a5f51b3\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(18, '01e6175b9df3b73212aca67b51b533fbfc8567fb93042e15e5b95cb61a0d52ed', '5755f58a-6ecc-4ea2-8e14-a0136a4e700d', '5755f58a-6ecc-4ea2-8e14-a0136a4e700d', 'letter', 'sorter', '{"number":7}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836801417741, NULL, NULL, NULL),
(19, 'c3591d480d369402a7b9f14dc5a8fd812b68a2d58eae6a8ee3bf8d58a913b910', '6713d1e2-8e06-4067-825c-b446c301c10d', 'add-8', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '8', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836801441814, NULL, NULL, '{"id": "5b6d129f-872d-4388-b7a8-40e348e7fd97", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"5b6d129f-872d-4388-b7a8-40e348e7fd97\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(20, 'f4ca681a81afd1b6874cc59ce4e22874e5cf58e541c0f90cd7017cf24748bf5b', '1136a4eb-6bc2-4c2a-82df-86155c53ab1f', '1136a4eb-6bc2-4c2a-82df-86155c53ab1f', 'letter', 'sorter', '{"number":8}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836801443955, NULL, NULL, NULL),
(21, '0d24f68134ef799c8ae59a41d94bfc83ec627c05c2afff0b3b026c96c6b5c10e', '38f4d5df-28fc-46ee-a7b1-8fd67d5c405c', 'add-9', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '9', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836801457952, NULL, NULL, '{"id": "67996d62-1fab-4f64-a803-e5cbd0da7340", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"67996d62-1fab-4f64-a803-e5cbd0da7340\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(22, 'd3a5f6cfe80c3151410123c0d97e1efb27b8becd625a267f2bd8a574d86a4ced', '6cf33de8-2dfe-40d6-863a-3f76648a7d3d', '6cf33de8-2dfe-40d6-863a-3f76648a7d3d', 'letter', 'sorter', '{"number":9}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836801463238, NULL, NULL, NULL),
(23, 'a8e4b69d661423f5fa7d39042e3d76d66d0c986624f11b15bcef2d7b9f497261', '23186d47-26f5-47d3-998d-bd41072d3187', 'add-10', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '10', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801497518, NULL, NULL, '{"id": "d9592d17-8b35-4244-a543-2253d999fe82", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"d9592d17-8b35-4244-a543-2253d999fe82\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(24, '39f7f58b87666449bb2a43c21d40bc7309246cb3ba873344517922841d9baa00', '0e232afd-0bf8-4e94-ad4c-fef99d5c8c82', '0e232afd-0bf8-4e94-ad4c-fef99d5c8c82', 'letter', 'sorter', '{"number":10}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801499759, NULL, NULL, NULL),
(25, 'cf23b797f2ec8cfa0bf8a71001f6759ade866954ae1b5b390ba300266143f199', '61757b8d-3ca9-4aac-8301-b326f8adad4d', 'add-11', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '11', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801528682, NULL, NULL, '{"id": "7cc222e8-9888-4c42-98f7-c14bc9490b91", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"7cc222e8-9888-4c42-98f7-c14bc9490b91\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(26, 'b388c67c769d058fe36f712394e912b16f35e3a754cece22f8fa90fd0d6e8ea3', '57027f5d-66ce-4f74-a578-846393853bcb', '57027f5d-66ce-4f74-a578-846393853bcb', 'letter', 'sorter', '{"number":11}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801534458, NULL, NULL, NULL),
(27, 'e405f6f94427198d4d231860b90d7bf2bfc1d5e5cb4d6604a41de259525da645', 'a290c192-8ee4-49c1-914c-8fe0913a0ffc', 'add-12', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '12', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801553922, NULL, NULL, '{"id": "c508d369-b93e-45e9-b017-f3f33dba2f61", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"c508d369-b93e-45e9-b017-f3f33dba2f61\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(28, '0af3e593a0a2d3ec75b727a7da384685e80c899977468b4003774041c9091627', 'cdf8c41f-20d2-4c85-bea8-4a33549a31fd', 'cdf8c41f-20d2-4c85-bea8-4a33549a31fd', 'letter', 'sorter', '{"number":12}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801564240, NULL, NULL, NULL),
(29, 'fae320fa98fbd23bb26b6763d5db0464ed81c59c0c85e811743715d83ccb0a59', '67877acd-6b0e-4ce1-93ba-83c4ca208089', 'add-13', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '13', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801589079, NULL, NULL, '{"id": "7a843b49-161b-447a-929f-834d266f9234", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"7a843b49-161b-447a-929f-834d266f9234\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(30, '06b1eba3c28e88d0dfc1b0213a53cc398f5cf12af96c2f20d36e730b35ddf56e', '4e28954f-eb0d-4a85-b046-c95ef6f60946', '4e28954f-eb0d-4a85-b046-c95ef6f60946', 'letter', 'sorter', '{"number":13}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801591240, NULL, NULL, NULL),
(31, 'd672518bc9ab2f025617acee5663f283d9efaa4a3428f20e682bc0f6ca7473a3', '065a668f-eb34-4c60-b8a4-f35130b52225', 'add-14', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '14', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801604485, NULL, NULL, '{"id": "1e77a65b-1cdb-4465-9b9e-aca594e0cd16", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"1e77a65b-1cdb-4465-9b9e-aca594e0cd16\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(32, '4b768df1397d06d2372098d3435a4c180e572a786c2a34d48159d5861a575b3d', '4602b3d4-b717-4bea-8e13-ad309b8eed22', '4602b3d4-b717-4bea-8e13-ad309b8eed22', 'letter', 'sorter', '{"number":14}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801606501, NULL, NULL, NULL),
(33, '12a0fc24a46e22835ae859eeb2f1a971856866d527b6e3e19385f0f54040ee8f', 'ee142c54-ded7-4b42-8cc9-557c245808f5', 'add-15', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '15', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801616497, NULL, NULL, '{"id": "9c03454c-a2fd-40c3-b1fe-300b3231f5fd", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"9c03454c-a2fd-40c3-b1fe-300b3231f5fd\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(34, '361af8e8f510052bf34d25f9f01efe9e646417376e47de93fe45db2f4eae2fef', 'aeca1642-1faa-49ea-9bed-5a196e1d093b', 'aeca1642-1faa-49ea-9bed-5a196e1d093b', 'letter', 'sorter', '{"number":15}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801618489, NULL, NULL, NULL),
(35, '9499d3155a777e88366b50b6cd89a41791d7171124cb31d9c581452c785059a8', '1e904ee9-4c7a-4b39-b62d-357559fdc621', 'add-16', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '16', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801629773, NULL, NULL, '{"id": "8f282e65-ed9f-492a-96d4-facabffc1319", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"8f282e65-ed9f-492a-96d4-facabffc1319\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(36, 'c9b848c8642482d70bbbfaa03cae26f595914c3542b3babc8e5316a3f3b6990d', '5231e1f4-08e3-415c-b405-024f2b248ae0', '5231e1f4-08e3-415c-b405-024f2b248ae0', 'letter', 'sorter', '{"number":16}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801631272, NULL, NULL, NULL),
(37, '35db374a977bb22bcad438cf968bc4c62cf2f4f1d5c2022779e58b3aef488df8', 'f550a501-d741-4984-9c11-53ad1ade49ed', 'add-17', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '17', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801651669, NULL, NULL, '{"id": "8b092aa2-dd64-4640-8495-f2b4dca223a7", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"8b092aa2-dd64-4640-8495-f2b4dca223a7\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(38, '89c92d4ec142293d5a8590aa8c4a03e0462aaed46b78be6d6bb020e096e96656', '3e6ad7fb-e37b-4528-9be4-045f7bc37f6f', '3e6ad7fb-e37b-4528-9be4-045f7bc37f6f', 'letter', 'sorter', '{"number":17}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801653630, NULL, NULL, NULL),
(39, '263f97c4fa34fb1ad9a6a01fc90491a11c8dd2d3fb1de48851bb6a0cfdcc468c', '5ff92386-0fb0-406c-81c6-e925b134e8f6', 'add-18', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '18', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801665331, NULL, NULL, '{"id": "5e89f79d-0341-4ee2-9d76-9f85f883e592", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"5e89f79d-0341-4ee2-9d76-9f85f883e592\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(40, '167e3f33ca25f5f7084a1ddc2e89c1399995d115b654b27dcca9e00511b60b9e', 'd2fad0b2-ae65-47a5-bbdb-1615c99bd54c', 'd2fad0b2-ae65-47a5-bbdb-1615c99bd54c', 'letter', 'sorter', '{"number":18}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801667379, NULL, NULL, NULL),
(41, 'b0168ba03b8424be966bf3e26b3a451ba7449c9f07cb2d07bd6cb34e3b0c4e34', 'ce0af978-c799-48ed-a88f-eb583b96cc8d', 'add-19', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '19', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801689606, NULL, NULL, '{"id": "8a1889d3-b5db-40bb-8ff6-eefe21e111a6", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"8a1889d3-b5db-40bb-8ff6-eefe21e111a6\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(42, '982c767a9d8a7e00a227cfd422f796e5e19c0604f35eaaf1a74ef89ee5ddf6ee', '0415d9c8-6ef1-45c1-9637-f90e37aaff09', '0415d9c8-6ef1-45c1-9637-f90e37aaff09', 'letter', 'sorter', '{"number":19}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801691687, NULL, NULL, NULL),
(43, 'e6a86c29d52a98456cf765e17fe406a1caee55d2521f79fa10b5e7966ffdaae8', '772358c8-7459-4a9b-8ef6-59dd6539de25', 'add-20', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '20', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801701749, NULL, NULL, '{"id": "ce8fd629-1efb-412f-8056-91a45b02927b", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"ce8fd629-1efb-412f-8056-91a45b02927b\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(44, '096249130f4f24d572f88b8d20c413ffe63c3641318fc1bb23cb96fdeedb3562', '7430695b-36bd-4fc3-aa7c-8905730a701a', '7430695b-36bd-4fc3-aa7c-8905730a701a', 'letter', 'sorter', '{"number":20}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801718177, NULL, NULL, NULL),
(45, '1dcdc786ecc19a72374e9e0f7c2f346eb935ba22de7bf6faad754892e39b03e8', 'e6a9acd0-75cc-4485-ac4a-6ac304c8e3e4', 'add-21', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '21', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801729921, NULL, NULL, '{"id": "55a5a089-d368-4ffb-9dc7-f00943a5475e", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"55a5a089-d368-4ffb-9dc7-f00943a5475e\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(46, 'fa0e95c2654f5526e29c5292a84714328096246eb0c04f044833b0bf939a6a1d', '23eccdac-689f-4e52-938d-4c6b0b37ddc0', '23eccdac-689f-4e52-938d-4c6b0b37ddc0', 'letter', 'sorter', '{"number":21}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801731808, NULL, NULL, NULL),
(47, '18594de0570c5893a57bcceecb5fa077861db84d13bf7216e11681aad46c6a34', '79a6a8fb-0fb4-4846-8459-8af5d8b451c5', 'add-22', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '22', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801745941, NULL, NULL, '{"id": "d8664004-1be8-4f9d-a176-55739905ddae", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"d8664004-1be8-4f9d-a176-55739905ddae\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(48, '2808b29fa1b88655b9b7c4aa71148d098ee7b593b53bbbeaaac8f1487dd982ef', 'efc3b0f4-6802-4b0c-8d23-c7bc0a7e6cc8', 'efc3b0f4-6802-4b0c-8d23-c7bc0a7e6cc8', 'letter', 'sorter', '{"number":22}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801747918, NULL, NULL, NULL),
(49, '6f4ea8fb10abd939c5ac73d610c7090755394f61fa8aae3d86326245811af906', 'fafcee53-0eb7-4958-a510-2db6b7bd65eb', 'add-23', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '23', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801781557, NULL, NULL, '{"id": "a292b2fc-3622-474d-8b6b-c1c1540ff767", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"a292b2fc-3622-474d-8b6b-c1c1540ff767\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(50, '6c38f482e83a612e86e217c8aadc9ae286dbd68a609e23be296438089dd06c1a', '49f5305b-f7bf-467a-b79f-f708166560b5', '49f5305b-f7bf-467a-b79f-f708166560b5', 'letter', 'sorter', '{"number":23}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801783596, NULL, NULL, NULL),
(51, 'b2e2116cee9f740c0acd620bb0212421e1b884a700f8cdaedf9692f928d82b01', 'f70a2f21-c16d-4c68-a122-bd24bbc483fd', 'add-24', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '24', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801793928, NULL, NULL, '{"id": "7dfbde10-dc6c-4b0c-8633-90c3ed848ed6", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"7dfbde10-dc6c-4b0c-8633-90c3ed848ed6\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(52, 'edbeb9f596f01bfd9442d800ad2e53159395c7e8f6b9698df7e2a363f9d1aeff', 'a2260466-08ac-4074-924f-da21651c3aee', 'a2260466-08ac-4074-924f-da21651c3aee', 'letter', 'sorter', '{"number":24}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801796096, NULL, NULL, NULL),
(53, '44df037931f441df3eb35abca0fc09b7843509010f29a5a6a77dee5dcf128d24', '41adeb6f-6993-4a3d-978b-4082389a6731', 'add-25', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '25', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801808827, NULL, NULL, '{"id": "a1f9f0b1-9e2f-4dde-aa71-6c3bb6b7753f", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"a1f9f0b1-9e2f-4dde-aa71-6c3bb6b7753f\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(54, '06208ade215ccafdd6ab6efb1ac3e8a31b0e0121d30c985fee37e42624196f48', '451442bb-7b2e-4e34-a238-bf6c73f027d0', '451442bb-7b2e-4e34-a238-bf6c73f027d0', 'letter', 'sorter', '{"number":25}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801810690, NULL, NULL, NULL),
(55, '1f06c91aa67033d2c5d16f730f2ef760b0f58ba44de46fb60f7ab40b3492515c', '99ba1933-c331-47e0-a81c-2429b67a32b7', 'add-26', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '26', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801825899, NULL, NULL, '{"id": "d4f8f905-aee1-45f2-be63-ed70780c5c98", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"d4f8f905-aee1-45f2-be63-ed70780c5c98\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(56, '388b63edbc04c52f09949f4024a948664bc661c88629a24dd6bc1d5215acd847', 'a1990c37-ccd6-4183-8924-db8fc5858cc1', 'a1990c37-ccd6-4183-8924-db8fc5858cc1', 'letter', 'sorter', '{"number":26}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801827892, NULL, NULL, NULL),
(57, 'a6449bf3494ac71b69d3e21cf55d186494d6fead76c30c8a24a27395c258349c', '3cbf293d-3039-4bc5-9325-be71ca39d071', 'add-27', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '27', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801847145, NULL, NULL, '{"id": "3d9bccdb-e011-478d-bc48-ab9009756ed2", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"3d9bccdb-e011-478d-bc48-ab9009756ed2\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(58, '16033d3bc702f49fdae93269c0ca1707d05245531850cabb46f67e333b63f485', 'd49aaaa1-66bf-42db-8cd8-01bfed693c2d', 'd49aaaa1-66bf-42db-8cd8-01bfed693c2d', 'letter', 'sorter', '{"number":27}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801848881, NULL, NULL, NULL),
(59, '39f0efb66bb3ed0cbde44aa6e84176a6ba752248279fb016593286e376b5bea1', '056d6ff8-9bea-4f0b-a890-1ee103faa7d2', 'add-28', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '28', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801869802, NULL, NULL, '{"id": "5186664d-5694-4d96-982e-76ca104f3072", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"5186664d-5694-4d96-982e-76ca104f3072\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(60, 'd983c6f66eff159d153bf8843a345b040dcb67a0df0eb1e891f5e17ba803c1e4', '5eafe97f-9efa-499f-b95f-7b712bbc52ce', '5eafe97f-9efa-499f-b95f-7b712bbc52ce', 'letter', 'sorter', '{"number":28}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801871526, NULL, NULL, NULL),
(61, '956ec79cdac92084b550134234edc21ad74475fd784bb140d8c9f1e62a174d2b', '20030ccc-6f2b-4d0b-8a48-8f3198f65f88', 'add-29', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '29', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801889071, NULL, NULL, '{"id": "013ab70e-b50b-4841-b68d-7d055222b3f3", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"013ab70e-b50b-4841-b68d-7d055222b3f3\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(62, 'ed314de2ae6c78f97a7620c173035a5c70b00348c0d0298ca98100a74e392f87', '1df0534d-0cb3-459d-9e79-bd03c39c7082', '1df0534d-0cb3-459d-9e79-bd03c39c7082', 'letter', 'sorter', '{"number":29}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801891161, NULL, NULL, NULL),
(63, 'c89b568797fa2694d62e74b38ee642e00ddbea95ee866ab547b4796365f637df', '752f2ae8-c1c0-4689-9741-7b65b9488a78', 'add-30', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '30', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801901833, NULL, NULL, '{"id": "12e36deb-5d4e-4c18-b6fb-219c138dfd0c", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"12e36deb-5d4e-4c18-b6fb-219c138dfd0c\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(64, '8e486b21965aff514a01eeb00623d11b3771e1ebd3e9aa38a84f4f5329d7437b', 'dd1b85c0-cedf-4f52-8ca1-463589a49817', 'dd1b85c0-cedf-4f52-8ca1-463589a49817', 'letter', 'sorter', '{"number":30}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801903404, NULL, NULL, NULL),
(65, '59d35db6c6c55037939f5bd2001aade379bc1553dcc14efdbd2e531334d43cc3', 'e0c1e4f4-f656-42e2-963e-943b4dd331fa', 'add-31', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '31', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801914346, NULL, NULL, '{"id": "d6e2ad2f-1c56-449f-97ed-e116734e87c0", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"d6e2ad2f-1c56-449f-97ed-e116734e87c0\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(66, 'b2a299b748c0f96fe550c7b9f3d6ad9f973849fa0b7e3b863c40e8e7eea4af6b', '2b98ec0e-df34-49a7-9fe8-2ca023a33a69', '2b98ec0e-df34-49a7-9fe8-2ca023a33a69', 'letter', 'sorter', '{"number":31}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801916150, NULL, NULL, NULL),
(67, 'cd59b243e4f4831f8453275bbb5ed4a17e86c451bc0e1322900755e9ddb8a9a2', '7eeb5807-3916-4c5f-950f-8bc5bb9e9bbd', 'add-32', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '32', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801933665, NULL, NULL, '{"id": "9d81b7fd-cb86-4d8e-a102-2132a6aca186", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"9d81b7fd-cb86-4d8e-a102-2132a6aca186\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(68, '10b26ed38ce730f9bfd2579b06e7ec6954541c79012cf988aa0702b2eaf75792', '5abafcd0-13c3-4975-858d-c90b742a3aec', '5abafcd0-13c3-4975-858d-c90b742a3aec', 'letter', 'sorter', '{"number":32}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801935720, NULL, NULL, NULL),
(69, '3b2cc83233cc4209a1c8f66f4d470e28a7f80f86dc0ccfc8cc3191b938c95d0a', '0851e429-f02b-409d-80fe-50c35beedf38', 'add-33', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '33', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801953589, NULL, NULL, '{"id": "e09d9495-8149-40aa-ac73-58e35d16797b", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"e09d9495-8149-40aa-ac73-58e35d16797b\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(70, '4f164aa16b2094b8b56e6fb1d4ff265a8d2ecb200ac33448dac6776f42540c1b', 'dd7e0d11-04de-4c6f-8f44-a363632cbcb8', 'dd7e0d11-04de-4c6f-8f44-a363632cbcb8', 'letter', 'sorter', '{"number":33}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801955543, NULL, NULL, NULL),
(71, '22c353003660f1e75ad2fe1b4863f421cf89ce6ddad38e852bd08fd430f66b8a', '3a5baa37-3c3a-4b98-9236-db38a5f433c8', 'add-34', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '34', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801965599, NULL, NULL, '{"id": "69f1d0d3-be20-45ce-8f66-fe2c9df63303", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"69f1d0d3-be20-45ce-8f66-fe2c9df63303\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(72, '59bcc3b8c78d3376fb583f758e0594d8c0d2b4c157a302fcb9c2f101e58ac26d', 'd8ec8987-83a7-4c4a-8f12-891695f74700', 'd8ec8987-83a7-4c4a-8f12-891695f74700', 'letter', 'sorter', '{"number":34}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836801973075, NULL, NULL, NULL),
(73, 'eeb4410bbb3259fc2b96fbe20cde62ab12471e68fd00d2c159560c39554eae03', 'f4a8e337-b9f3-43da-96ca-347926bf55ab', 'add-35', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '35', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836801998008, NULL, NULL, '{"id": "b303bebb-3d96-449d-a07c-91b8ca8ee15f", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"b303bebb-3d96-449d-a07c-91b8ca8ee15f\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(74, '54baf8046eff551ac6c7e704ee82d675de1a1088f203edbc0dc74301f283dbec', '8dbfb2b9-03fc-494f-8b83-b3748faa81fa', '8dbfb2b9-03fc-494f-8b83-b3748faa81fa', 'letter', 'sorter', '{"number":35}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836802000106, NULL, NULL, NULL),
(75, '7125a4a7528d944a02186c681770c9670741a1fc131d04b694318a4ecee13a83', 'd1ff121b-1c4e-4a12-a586-63562dfd1b8f', 'add-36', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '36', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836802010647, NULL, NULL, '{"id": "2c9c8d41-9cdc-446d-982a-4d5ab6c26b4d", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"2c9c8d41-9cdc-446d-982a-4d5ab6c26b4d\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(76, '16dbc7493eee4a9980e1efc1d727f5d1d0a3256dabbcd17ce9a66088f4f1cefd', 'c21de683-ab76-4bcb-b170-98241fe6a722', 'c21de683-ab76-4bcb-b170-98241fe6a722', 'letter', 'sorter', '{"number":36}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836802012286, NULL, NULL, NULL),
(77, 'f7a011693c5193877e5af84dd473a1a95ee1fb03be63886af4872013f0e7b4f9', 'cfb3b556-0a19-4b63-ba41-0ed20dcdfad1', 'add-37', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '37', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836802025852, NULL, NULL, '{"id": "a1852fc8-9d8d-4c67-87d2-e121d776821a", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"a1852fc8-9d8d-4c67-87d2-e121d776821a\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(78, '32d0dc5f858f4e80bfaec5f59fb18cc1fcad27917a81809b2e2f7a3e80868ac8', 'ae8d48ab-e287-4428-8d99-b7f6553a5a67', 'ae8d48ab-e287-4428-8d99-b7f6553a5a67', 'letter', 'sorter', '{"number":37}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836802027722, NULL, NULL, NULL),
(79, 'cd975e3ae0017c417f22370e327640b4c2e54a539ad43fcf1aa78bf761ad0a8d', '12fdd031-a5dd-42f7-a87e-8538ae2a7fcb', 'add-38', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '38', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836802049772, NULL, NULL, '{"id": "d38e3c80-a736-4a28-8a60-22c266bf17a3", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"d38e3c80-a736-4a28-8a60-22c266bf17a3\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(80, 'b5138b0fdd021aebfdfea7915e8150d8fdede2df817db01cabf1645de9fd955f', '9a3f8fd6-1a6e-45b4-b20e-92b26ae0d577', '9a3f8fd6-1a6e-45b4-b20e-92b26ae0d577', 'letter', 'sorter', '{"number":38}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836802051797, NULL, NULL, NULL),
(81, '6754eb1aaef0aebcd7ef867b408c9e51c2cedd84da9758f0085d4e3cf143d8f7', '3829c8f7-2ce7-4b84-b17d-fe4a59b943f3', 'add-39', 'add', 'celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0', '39', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836802066140, NULL, NULL, '{"id": "625ad6eb-3501-4937-8404-0f7c1cae3c6f", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"625ad6eb-3501-4937-8404-0f7c1cae3c6f\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(82, '41caa37b4d87c633a0ff4e50adac6ede55524f31c306234ff564e00a3c46e71f', '9ddc4fd9-49fa-4a5e-a663-0e264d3a69ab', '9ddc4fd9-49fa-4a5e-a663-0e264d3a69ab', 'letter', 'sorter', '{"number":39}', 13, FALSE, 'dispatched', NULL, NULL, NULL, 1577836802072610, NULL, NULL, NULL),
(83, 'c577bde14a5983af453292aca2022d6f1cca7639356abce7bd77c425d8208b98', '2b28bc4a-f007-4c14-a9b9-3c3a2b55dff1', '2b28bc4a-f007-4c14-a9b9-3c3a2b55dff1', 'sort', 'sorter', 'null', 4, FALSE, 'dispatched', NULL, NULL, NULL, 1577836802074030, NULL, NULL, NULL),
(84, 'decc7af998c7b983633d19f55f473a0b6cf147780eab3f9583f25bdec200583a', 'fb1c8238-bf74-49a7-a05e-01e5eddd8ed2', 'fb1c8238-bf74-49a7-a05e-01e5eddd8ed2', 'second', NULL, '"second"', 8, FALSE, 'dispatched', NULL, NULL, NULL, 1577836802097098, NULL, NULL, NULL),
(85, '0de77a10b847686997f90026dfd48605a78926a26d3a6265d193fb215abdb05b', 'eea9187e-4a4f-4411-a8bf-bc824986ebe6', 'eea9187e-4a4f-4411-a8bf-bc824986ebe6', 'member', NULL, '{"number":1}', 12, FALSE, 'dispatched', NULL, NULL, NULL, 1577836802131085, NULL, NULL, NULL),
(86, '49a405a2055ecfb222ca05dc207048ac3aaa58111fdbd30911651ee3e254bef5', 'end-0', 'end-0', 'celery_durable.child.142e13715adde555b4d9d116dcac5fb4', 'mapper', '{"result": "\"member\"", "error": null}', 39, TRUE, 'dispatched', NULL, NULL, NULL, 1577836802337301, NULL, NULL, NULL),
(87, '8e4a315af14e976c40e4a1290b13a07d0d5d10a6a906781d3473f52473ad0dc3', '45ae5917-6bff-4c7e-8aa9-b5a7a0e462b9', 'answered', 'question', 'oracle', '2', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836802494270, NULL, NULL, NULL),
(88, '809ff582b230a74d4ce6862e86c075d3239fee5f745766d396f106273a92494a', '6c340628-0cf8-4c14-82c3-8fdd0d094f2e', 'unanswered', 'question', 'oracle', '2', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836802576994, NULL, NULL, NULL),
(89, 'e278510690f3d5cd4b2683c530256c86f9a11cc698839cc9b361b798c3aac286', 'e1866dbb-9e14-50f1-ba6e-58a5b7309aa1', 'e1866dbb-9e14-50f1-ba6e-58a5b7309aa1', 'sent', NULL, '1', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836802937397, NULL, NULL, NULL),
(90, 'f3a22fce845b8d340ed3b19956475bd8f3eeb32894c425b6125d958902686c8d', '07835cea-2fcb-476b-a1c1-5a79409e82b0', '07835cea-2fcb-476b-a1c1-5a79409e82b0', 'item', NULL, '1', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836803055751, NULL, NULL, NULL),
(91, '0865839736744faa8d3d63b6cb31d99d7d3af00ad4d92a3142e39875a97102ef', 'a721f51d-393c-458d-ab5b-ed0bfc482c81', 'a721f51d-393c-458d-ab5b-ed0bfc482c81', 'item', NULL, '2', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836803066611, NULL, NULL, NULL),
(92, 'd81a88612c32fd669b288ec34c86b7709e6735b7d1c03bfc7df324fc83881413', 'fc5cfb52-e151-4960-b34f-e04e96241e9a', 'fc5cfb52-e151-4960-b34f-e04e96241e9a', 'left', NULL, '"left"', 6, FALSE, 'dispatched', NULL, NULL, NULL, 1577836803073067, NULL, NULL, NULL),
(93, '0bd89b03e8680f37617162aa07c895410e729891cf1c446c7a67367fbb1d9cb2', 'e7c97afe-623e-4fcc-ae69-bbc87bd08210', 'e7c97afe-623e-4fcc-ae69-bbc87bd08210', 'mail', 'inbox', '"buffered"', 10, FALSE, 'buffered', NULL, NULL, NULL, 1577836803081080, NULL, NULL, NULL),
(94, 'fbf0c6baa4451660d176cf1d373d15c29d71ebf812cf9cf59c04357f15eff487', '3fc0ddc7-0181-4aec-9e57-d068804f5602', '3fc0ddc7-0181-4aec-9e57-d068804f5602', 'undispatched', NULL, '"stored"', 8, FALSE, 'dispatched', NULL, NULL, NULL, 1577836803141066, NULL, NULL, NULL),
(95, '9985b5f55d133922f617c3f07733e8cc6bf93412365ce2e8dd6d465b3301f1d4', 's', 'e', 'committed', NULL, '"from the outbox"', 17, FALSE, 'dispatched', NULL, NULL, NULL, 1577836803154226, NULL, NULL, NULL),
(96, '575dcec02b11e6e39a466e3a9fa7538376a649d776183ce553fa0ce038da2fb0', '3b78b795-647f-4784-aa46-fe579dbc658a', '3b78b795-647f-4784-aa46-fe579dbc658a', 'knock', 'held', '"held"', 6, FALSE, 'pending', NULL, NULL, NULL, 1577836803197723, NULL, NULL, NULL),
(97, 'b85e3e932c8acda6b690371adcf8685335b64b9be933d34b82a533c4510b809f', 'c41a1bad-8102-4469-8405-86b257481d06', 'c41a1bad-8102-4469-8405-86b257481d06', 'echo', NULL, '3', 1, FALSE, 'pending', NULL, NULL, NULL, 1577836804350028, 1577836834350028, NULL, NULL),
(98, 'df149b287a04f6e052bfa5a1b4f1ff74f78b8c84bde00d200d5ee64f50217673', 'bfa60e1b-644d-4945-88a7-5e300a57e5d2', 'bfa60e1b-644d-4945-88a7-5e300a57e5d2', 'echo', NULL, '4', 1, FALSE, 'pending', NULL, NULL, NULL, 1577836804350028, 1577836834350028, NULL, NULL),
(99, '5f72d39ff6ef737860cbe9e557e10b4339f044dddd1b3d0eda8317c11dc21fd3', '352ad99d-a671-4555-8a25-1cca19fd2315', '352ad99d-a671-4555-8a25-1cca19fd2315', 'echo', NULL, '5', 1, FALSE, 'pending', NULL, NULL, NULL, 1577836804357529, 1577836834357529, NULL, NULL);

SELECT setval(pg_get_serial_sequence('durable_events', 'seq'), max(seq)) FROM durable_events;

INSERT INTO durable_executions (seq, id, task, status, arguments, fingerprint, route, canvas, result, error, blamed, progress, ending, claim, run_at, due_at, hinted_at, awaiting, needed, parked_on, parent_id, version, passes, retries, recoveries, restarts, generation, created_at, ended_at, seen, tries, unread, plain_task, started_as, limited, is_bare, merge, merged, emitted, emitted_size, dropped, epoch) VALUES
(1, 'export-1', 'mall.export', 'waiting', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"export-1","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 1, 1, 0, 0, 0, 0, 1577836800026547, NULL, NULL, NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(2, 'export-2', 'mall.export', 'pending', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"export-2","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836800276418, NULL, NULL, NULL, NULL, NULL, NULL, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(3, 'lock-1', 'mall.lock', 'waiting', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"lock-1","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 0, 1, 0, 0, 0, 0, 1577836800305334, NULL, NULL, NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(4, 'lock-2', 'mall.lock', 'waiting', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"lock-2","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'lock', 0, 'lock', NULL, 0, 1, 0, 0, 0, 0, 1577836800384072, NULL, NULL, NULL, NULL, NULL, NULL, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(5, 'call-1', 'mall.call', 'completed', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"call-1","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', '"called"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836800428687, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800428687, 1577836800469206, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(6, 'call-2', 'mall.call', 'waiting', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"call-2","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800475159, NULL, NULL, NULL, NULL, NULL, NULL, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(7, 'mapper', 'mall.mapper', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"mapper","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'all', 0, 'all', NULL, 1, 1, 0, 0, 0, 0, 1577836800506109, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(8, 'a4a47d0b-b8a2-57f8-ba9a-2ebba299e766', 'mall.member', 'waiting', '{"args":[0],"kwargs":{}}', '37e0043fa06b9c3790cd32d713dfda30e7ce8217f30ef142d2732c18ea0024d2', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"mapper","parent_id":"mapper","timelimit":[null,null],"argsrepr":"(0,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'm', 0, 'm', 'mapper', 0, 1, 0, 0, 0, 0, 1577836800546181, NULL, NULL, NULL, '[{"m": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(9, 'e8f86884-dd15-5294-88e0-6133a4ebb537', 'mall.member', 'completed', '{"args":[1],"kwargs":{}}', '00298c563cc3e8278371b025f8f802a3456a5156a5f94886184804e1db06a507', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"mapper","parent_id":"mapper","timelimit":[null,null],"argsrepr":"(1,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', '"member"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836802141467, NULL, 0, 'm', 'mapper', 1, 2, 0, 0, 0, 0, 1577836800546181, 1577836802334730, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(10, 'branches', 'mall.branches', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"branches","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400651286, 1577840400651286, NULL, 'first', 0, 'first', NULL, 1, 2, 0, 0, 0, 0, 1577836800597816, NULL, NULL, '{"generation": 0, "reached": 0, "parked_on": null, "failed_at": null, "park": ["first", 5], "handed": 0, "course": null, "retries": 0, "arguments": null, "kept_to": 0, "holds_to": 0, "earlier": []}', '[{"first": 0, "third": 0}, false, 2]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(11, 'replaced', 'mall.heir', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"replaced","parent_id":"replaced","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{},"replaced_task_nesting":1},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host","celery_durable_first_pass":2}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 0, 2, 0, 0, 0, 1, 1577836800672983, NULL, NULL, NULL, '[{"proceed": 0}, false, 2]', NULL, 'mall.replaced', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 2),
(12, 'replaced_by_canvas', 'celery_durable.chain', 'waiting', '{"args":[],"kwargs":{"tasks":[{"task":"celery_durable.group","args":[],"kwargs":{"tasks":[{"task":"mall.heir","args":[],"kwargs":{},"options":{"replaced_task_nesting":1},"immutable":false},{"task":"plain","args":[],"kwargs":{},"options":{"replaced_task_nesting":1},"immutable":false}]},"options":{"queue":"celery","serializer":"json","replaced_task_nesting":1},"immutable":false},{"task":"mall.echo","args":[],"kwargs":{},"options":{"replaced_task_nesting":1},"immutable":false}]}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"replaced_by_canvas","parent_id":"replaced_by_canvas","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{''tasks'': [{''task'': ''celery_durable.group'', ''args'': [...], ''kwargs'': {...}, ''options'': {...}, ''immutable'': False}, {''task'': ''mall.echo'', ''args'': [...], ''kwargs'': {...}, ''options'': {...}, ''immutable'': False}]}","stamps":{},"replaced_task_nesting":1},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host","celery_durable_first_pass":2}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'task-0', 0, 'task-0', NULL, 0, 2, 0, 0, 0, 1, 1577836800716164, NULL, NULL, NULL, NULL, NULL, 'mall.replaced_by_canvas', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 2),
(13, '04953706-2ef4-5f9e-b99f-db703fdc69b4', 'celery_durable.group', 'waiting', '{"args":[],"kwargs":{"tasks":[{"task":"mall.heir","args":[],"kwargs":{},"options":{"replaced_task_nesting":1},"immutable":false},{"task":"plain","args":[],"kwargs":{},"options":{"replaced_task_nesting":1},"immutable":false}]}}', '344bca0ab5895464793c159383611a2d8e5404fd46bfc999921fbd17cc813f0a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"replaced_by_canvas","parent_id":"replaced_by_canvas","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{''tasks'': [{''task'': ''mall.heir'', ''args'': [...], ''kwargs'': {...}, ''options'': {...}, ''immutable'': False}, {''task'': ''plain'', ''args'': [...], ''kwargs'': {...}, ''options'': {...}, ''immutable'': False}]}","stamps":{},"replaced_task_nesting":1},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'all', 1, 'all', 'replaced_by_canvas', 1, 1, 0, 0, 0, 0, 1577836800740652, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(14, '873fbbb8-98fb-50c6-bc52-5f1e7e971962', 'mall.heir', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"replaced_by_canvas","parent_id":"04953706-2ef4-5f9e-b99f-db703fdc69b4","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{},"replaced_task_nesting":1},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', '04953706-2ef4-5f9e-b99f-db703fdc69b4', 0, 1, 0, 0, 0, 0, 1577836800753591, NULL, NULL, NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(15, 'ee7d5fc2-0906-5d91-b41c-a58dfa10fb6b', 'celery_durable.run_child', 'completed', '{"args":["plain",{"__type__":"tuple","__value__":[]},{}],"kwargs":{}}', '36f21ad76a9c66acabd356a4deecdcd334648aebb054010555747e1e9c71a227', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"replaced_by_canvas","parent_id":"04953706-2ef4-5f9e-b99f-db703fdc69b4","shadow":"plain","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{},"replaced_task_nesting":1,"celery_durable_plain_task":"plain"},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', '"plain"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836800755555, NULL, 0, NULL, '04953706-2ef4-5f9e-b99f-db703fdc69b4', 0, 1, 0, 0, 0, 0, 1577836800755555, 1577836800785341, NULL, NULL, NULL, 'plain', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(16, 'speaker', 'mall.speaker', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"speaker","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 0, 1, 0, 0, 0, 0, 1577836800821878, NULL, NULL, NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, 2, 368, 0, NULL),
(17, 'oracle', 'mall.oracle', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"oracle","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 2, 3, 0, 0, 0, 0, 1577836800866837, NULL, NULL, '{"generation": 0, "reached": 0, "parked_on": null, "failed_at": null, "park": ["proceed", 4], "handed": 0, "course": null, "retries": 0, "arguments": null, "kept_to": 0, "holds_to": 0, "earlier": []}', '[{"questions": 2, "proceed": 0}, false, 3]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(18, 'values', 'mall.values', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"values","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 0, 1, 0, 0, 0, 0, 1577836800889932, NULL, NULL, NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(19, 'detour', 'mall.detour', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","priority":0,"serializer":"json"},"headers":{},"request":{"root_id":"detour","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 0, 2, 1, 0, 0, 0, 1577836800906181, NULL, NULL, '{"generation": 0, "reached": 1, "parked_on": null, "failed_at": null, "park": ["proceed", 3], "handed": 0, "course": [[1, 1]], "retries": 0, "arguments": null, "kept_to": 0, "holds_to": 1, "earlier": [{"retries": 0, "arguments": "{\"args\":[],\"kwargs\":{}}", "generation": 0, "reached": 1, "undos": ["detour"], "outcomes": {}}]}', '[{"proceed": 0}, false, 2]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(20, 'sorter', 'mall.sorter', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"sorter","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 42, 2, 0, 0, 0, 0, 1577836800958730, NULL, NULL, NULL, '[{"proceed": 0}, false, 2]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(21, 'held', 'mall.held', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"held","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'knock', 0, 'knock', NULL, 0, 1, 0, 0, 0, 0, 1577836800974150, NULL, NULL, NULL, '[{"knock": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(22, 'labelled', 'mall.labelled', 'waiting', '{"args":[{"user":7}],"kwargs":{}}', 'd924e5fcd88a17ecbb5f4ee059d521e8525e351a17720a1ea02c557f2e39d7f9', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"labelled","timelimit":[null,null],"argsrepr":"({''user'': 7},)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 0, 1, 0, 0, 0, 0, 1577836800987128, NULL, 'validated 581c3eb947eae417 545daa8dca7dd461 {"order":{"__type__":"object","__value__":{"class":"tests.release.workload_0002:Order","others":["celery_durable.core.engine.branches.order"],"fields":{"user":7,"token":{"__type__":"uuid","__value__":"611c0de0-b9e4-4f15-8716-a748c529acc5"}},"unset":["token"]}}}', NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(23, 'f97df67e-ecc2-48ed-be72-2cf2c56df939', 'mall.digest', 'pending', '{"args":["ada",2],"kwargs":{}}', '64ce39d0b1a3834a7422c2822f0452ef0bc0367ca5833c16bdd00b0c7bd329eb', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"5b5ccb93-9b44-4ead-96f3-835ef78967a9","timelimit":[null,null],"argsrepr":"(''ada'', 2)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836801122685, 3305836801122685, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836801058617, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"kind":"debounce","period":1728000000000000,"digest":"d6de34b0c6b4803825ea05996ffc989f8d06430debfd322fcddf6a6589aeed4c"}', NULL, NULL, NULL, NULL, NULL),
(24, 'a0574c7b-7295-4129-9f71-9bb40783d385', 'mall.gather', 'pending', '{"args":[[1]],"kwargs":{}}', '0d877cf150896ca86c14b412553f0b0a89d450a5fc75b8f9b8e4b6c1aa58ac39', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"a0574c7b-7295-4129-9f71-9bb40783d385","timelimit":[null,null],"argsrepr":"([1],)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836801093730, 3305836801093730, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836801093730, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"kind":"batch","max_wait":1728000000000000,"size":3,"digest":"58b07d14b68bf98be3b649e0badae4e30b594b9887370536a070658d2cb27409"}', NULL, NULL, NULL, NULL, NULL),
(25, '0a29729c-2216-4e02-9a73-939bb3533001', 'mall.rebuild', 'retrying', '{"args":[1],"kwargs":{}}', '00298c563cc3e8278371b025f8f802a3456a5156a5f94886184804e1db06a507', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"0a29729c-2216-4e02-9a73-939bb3533001","timelimit":[null,null],"argsrepr":"(1,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, '{"module":"celery_durable.errors","qualname":"ExecutionCancelledError","bases":["celery_durable.errors:DurableError","builtins:Exception"],"message":"The execution ''0a29729c-2216-4e02-9a73-939bb3533001'' was cancelled: it was replaced by ''10910c64-879a-4280-a95a-5b3fae37f293''","attributes":{"execution_id":{"value":"0a29729c-2216-4e02-9a73-939bb3533001"},"reason":{"value":"it was replaced by ''10910c64-879a-4280-a95a-5b3fae37f293''"}},"args":[{"message":true},{"value":{"execution_id":"0a29729c-2216-4e02-9a73-939bb3533001","reason":"it was replaced by ''10910c64-879a-4280-a95a-5b3fae37f293''"}}],"traceback":"celery_durable.errors.ExecutionCancelledError: The execution ''0a29729c-2216-4e02-9a73-939bb3533001'' was cancelled: it was replaced by ''10910c64-879a-4280-a95a-5b3fae37f293''\n"}', NULL, NULL, 'cancelled', NULL, 1577840401193078, 1577840401193078, NULL, NULL, 0, 'proceed', NULL, 2, 2, 0, 0, 0, 0, 1577836801109558, NULL, NULL, NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, NULL, NULL, '{"kind":"unique","replace":true,"digest":"065b8a8dc2ea578b655e15cea4df4d0e22b703f0d26dc78a9ca3b0b6d8601e2e"}', NULL, NULL, NULL, NULL, NULL),
(26, '10910c64-879a-4280-a95a-5b3fae37f293', 'mall.rebuild', 'pending', '{"args":[2],"kwargs":{}}', '81fa75b2d7529eae32c359249a17cbd9e15e7d86cd860cdc9b609a4f37100269', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"10910c64-879a-4280-a95a-5b3fae37f293","timelimit":[null,null],"argsrepr":"(2,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836801182120, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"kind":"unique","replace":true,"digest":"065b8a8dc2ea578b655e15cea4df4d0e22b703f0d26dc78a9ca3b0b6d8601e2e"}', NULL, NULL, NULL, NULL, NULL),
(27, '9d294082-1072-4ea4-be6e-65b1a1224c21', 'mall.once', 'completed', '{"args":["ada"],"kwargs":{}}', '7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"9d294082-1072-4ea4-be6e-65b1a1224c21","timelimit":[null,null],"argsrepr":"(''ada'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', '"ada"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836801214551, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836801214551, 1577836802150202, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"kind":"unique","within":1728000000000000,"digest":"0eb69a61c857c44f79ebd07d452773d2f6b947c6a860e1bb9e6c0c0a595402d7"}', NULL, NULL, NULL, NULL, NULL),
(28, 'd7fbe01f-13cb-4d73-90b7-ee5570a87c2e', 'mall.cart', 'completed', '{"args":["ada"],"kwargs":{"is_first":true}}', '08544f03b8fadf01364c5fcd209298ecfc46a86c65a1067308d17ea2c6d9dfbc', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"d7fbe01f-13cb-4d73-90b7-ee5570a87c2e","timelimit":[null,null],"argsrepr":"(''ada'',)","kwargsrepr":"{''is_first'': True}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', '"open"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836801229897, NULL, 0, NULL, NULL, 42, 1, 0, 0, 0, 0, 1577836801229897, 1577836802184392, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"kind":"unique","digest":"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da","started_for":"0e6ad95b-e2cf-4ad4-923a-7825312830b4"}', NULL, NULL, NULL, NULL, NULL),
(29, '203819d5-e8d0-455e-b8f6-3df5c8153516', 'mall.cart', 'waiting', '{"args":["ada"],"kwargs":{}}', '7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"34b53944-a706-41db-9f92-d78ca9ccb265","timelimit":[null,null],"argsrepr":"(''ada'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to": "33f189c9-bd91-3f30-bfaf-832f1ac135ed", "ignore_result": false, "origin": "gen20647@host", "eta": null, "expires": null}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 1, 1, 0, 0, 0, 0, 1577836802224105, NULL, NULL, NULL, '[{"items": 1, "proceed": 0}, false, 1]', NULL, NULL, NULL, NULL, '{"kind":"unique","digest":"d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da","started_for":"031f125e-a7d1-4ef2-bfee-a5a473ceb90f","mailbox":"celery_durable.mailbox.d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da.0008843e232f4468b589137c65286bc0"}', NULL, NULL, NULL, NULL, NULL),
(30, '62c92d7c-ec91-57a4-9847-f3aee7721a09', 'mall.member', 'waiting', '{"args":[2],"kwargs":{}}', '81fa75b2d7529eae32c359249a17cbd9e15e7d86cd860cdc9b609a4f37100269', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"mapper","parent_id":"mapper","timelimit":[null,null],"argsrepr":"(2,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'm', 0, 'm', 'mapper', 0, 1, 0, 0, 0, 0, 1577836802348606, NULL, NULL, NULL, '[{"m": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(31, 'addressed', 'work', 'waiting', '{"args":["addressed"],"kwargs":{}}', '68087566284b6d4ad9b37e47fc78001449ccd30d2e570c1adf10679d328b58c3', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"addressed","timelimit":[null,null],"argsrepr":"(''addressed'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'm', 0, 'm', NULL, 0, 1, 0, 0, 0, 0, 1577836802614536, NULL, NULL, NULL, '[{"m": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(32, 'backoff', 'work', 'retrying', '{"args":["backoff"],"kwargs":{}}', '6de40fb564d70a42a3bca678dcf2f200809248dbaac1eec8e8dd3cb00459ea79', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"backoff","timelimit":[null,null],"argsrepr":"(''backoff'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840402702004, 1577840402702004, NULL, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836802617954, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(33, 'both', 'work', 'waiting', '{"args":["both"],"kwargs":{}}', '3514913729621042a8b4e690383098b16d422834e41f8a64b9e3c16db49e3a81', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"both","timelimit":[null,null],"argsrepr":"(''both'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836802715448, 3305836802715448, NULL, 'both', 1, 'both', NULL, 1, 1, 0, 0, 0, 0, 1577836802621815, NULL, NULL, NULL, '[{"left": 0, "go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(34, 'cancel_on', 'work', 'waiting', '{"args":["cancel_on"],"kwargs":{}}', 'f586631d7a3dbb17ba673a88166b0cce94085d2bbb370347006b7568eb7a2a5b', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"cancel_on","timelimit":[null,null],"argsrepr":"(''cancel_on'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836802625800, NULL, NULL, NULL, '[{"never": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(35, 'child', 'work', 'waiting', '{"args":["child"],"kwargs":{}}', 'a113af755606a8e2c8c3bb1e3650bd326ccc54c9cf50ef38e3eda565ae429eda', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"child","timelimit":[null,null],"argsrepr":"(''child'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'child', 0, 'child', NULL, 0, 1, 0, 0, 0, 0, 1577836802631382, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(36, 'completed', 'work', 'completed', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"completed","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', '"done"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836802632246, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836802632246, 1577836802761070, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(37, 'continued', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '61b0c6bb0d233104e66e004f23eee5fed0a51245715feac911394ce4db238051', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"continued","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836803029589, 3305836803029589, NULL, 'go', 0, 'go', NULL, 0, 2, 0, 0, 0, 1, 1577836802632895, NULL, NULL, NULL, '[{"go": 0}, false, 2]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 2),
(38, 'event', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"event","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836802778974, 3305836802778974, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836802641070, NULL, NULL, NULL, '[{"go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(39, 'failed', 'work', 'failed', '{"args":["failed"],"kwargs":{}}', '33ea13bdfb107045fb1cf8fe8fbca77cb38eaf16b52411801adcd0e83e94ae00', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"failed","timelimit":[null,null],"argsrepr":"(''failed'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, '{"module":"builtins","qualname":"ConnectionError","bases":["builtins:OSError","builtins:Exception"],"message":"not yet","attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"args":[{"message":true}],"frames":[["tests/release/workload.py",30,"play"],["tests/release/workload.py",140,"<lambda>"],["tests/release/workload.py",38,"flaky"]],"traceback":"Traceback (most recent call last):\n  File \"workload.py\", line 30, in play\n    return SCENARIOS[scenario](self, ctx)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"workload.py\", line 140, in <lambda>\n    \"failed\": lambda shop, ctx: ctx.step(\"flaky\", shop.flaky),\n                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"workload.py\", line 38, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', '["flaky"]', NULL, 'failed', NULL, NULL, NULL, 1577836802645082, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836802645082, 1577836802802647, NULL, '{"generation": 0, "reached": 2, "parked_on": null, "failed_at": 2, "park": null, "handed": 0, "course": [[1, 2]], "retries": 0, "arguments": null, "kept_to": 0, "holds_to": 1, "earlier": []}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(40, 'far-sleep', 'work', 'sleeping', '{"args":["far-sleep"],"kwargs":{}}', '8fefe1b6b91fd60675bf4b437bf06e2751c99d33390ffd28b591d95238d8c820', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"far-sleep","timelimit":[null,null],"argsrepr":"(''far-sleep'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836802827986, 3305836802827986, NULL, 'nap', 0, 'nap', NULL, 0, 1, 0, 0, 0, 0, 1577836802649900, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(41, 'far-timeout', 'work', 'waiting', '{"args":["far-timeout"],"kwargs":{}}', '6ec1bf3d906e7708590235cecfc3a8cd4283b92485dacf0c288c49e7e44b6b90', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"far-timeout","timelimit":[null,null],"argsrepr":"(''far-timeout'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836802833489, 3305836802833489, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836802650652, NULL, NULL, NULL, '[{"never": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(42, 'filtered', 'work', 'waiting', '{"args":["filtered"],"kwargs":{}}', '8e519aff8ceab4bb3980bdc4e7acdef950bfea9fe62be9078fbba0037498fdae', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"filtered","timelimit":[null,null],"argsrepr":"(''filtered'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'paid', 0, 'paid', NULL, 0, 1, 0, 0, 0, 0, 1577836802653745, NULL, NULL, NULL, '[{"paid": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(43, 'inbox', 'work', 'waiting', '{"args":["inbox"],"kwargs":{}}', '7e5325cb982c0660f65429ff36c90f49274c49fb2c18e25f5273b446bc205dad', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"inbox","timelimit":[null,null],"argsrepr":"(''inbox'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'go', 0, 'go', NULL, 1, 1, 0, 0, 0, 0, 1577836802654440, NULL, NULL, NULL, '[{"go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(44, 'outbox', 'work', 'pending', '{"args":["outbox"],"kwargs":{}}', '017acd8c21a9c6cd8b9fe7593adf9d96ac8b065d1225e9058c7fb9035dc50e04', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"outbox","timelimit":[null,null],"argsrepr":"(''outbox'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836804279527, 1577836834279527, 1577836804279527, NULL, 0, 'event', NULL, 1, 1, 0, 0, 0, 0, 1577836802657607, NULL, NULL, NULL, '[{"event": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(45, 'race', 'work', 'waiting', '{"args":["race"],"kwargs":{}}', '724e1e60db1c65f759d372e094a07c896d2b36518123b7a3729288a42882b2c2', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"race","timelimit":[null,null],"argsrepr":"(''race'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'race', 1, 'race', NULL, 0, 1, 0, 0, 0, 0, 1577836802661661, NULL, NULL, NULL, '[{"never": 0, "go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(46, 'records', 'work', 'waiting', '{"args":["records"],"kwargs":{}}', 'e6cbfeca77d8de153d7724851645beb9a6a9e9c2d5d4016f222c8610b9d804ac', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"records","timelimit":[null,null],"argsrepr":"(''records'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, '{"done":1}', NULL, NULL, NULL, NULL, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836802664180, NULL, NULL, NULL, '[{"go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(47, 'sleep', 'work', 'sleeping', '{"args":["sleep"],"kwargs":{}}', 'd5fb9c5c662b8bda8e1fade4f95968f7e8dec6c4174683deb1c6fdbf11ca6f8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"sleep","timelimit":[null,null],"argsrepr":"(''sleep'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840402951342, 1577840402951342, NULL, 'nap', 0, 'nap', NULL, 0, 1, 0, 0, 0, 0, 1577836802664849, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(48, 'stream', 'work', 'waiting', '{"args":["stream"],"kwargs":{}}', 'a70135891f1f1a4f2030552dd8eab64af4a1dd180d41fe3badaf171d4905c2ca', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"stream","timelimit":[null,null],"argsrepr":"(''stream'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'items3', 0, 'items3', NULL, 2, 2, 0, 0, 0, 0, 1577836802673128, NULL, NULL, NULL, '[{"items": 2}, false, 2]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(49, 'task_retry', 'work', 'retrying', '{"args":["task_retry"],"kwargs":{}}', '539ef493bd6a9800f8fd2402337ea4e73b08b0580fc83513bd3853eaf7c739f1', '{"options":{"queue":"celery","priority":0,"serializer":"json"},"headers":{},"request":{"root_id":"task_retry","timelimit":[null,null],"argsrepr":"(''task_retry'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840402962002, 1577840402962002, NULL, NULL, 0, NULL, NULL, 0, 1, 1, 0, 0, 0, 1577836802674069, NULL, NULL, '{"generation": 0, "reached": 1, "parked_on": null, "failed_at": null, "park": null, "handed": 0, "course": [[1, 1]], "retries": 0, "arguments": null, "kept_to": 0, "holds_to": 1, "earlier": []}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(50, 'timeout', 'work', 'waiting', '{"args":["timeout"],"kwargs":{}}', 'c6b72f6d39143e181825d25888e2f9092133cfa1feec3fcf1d29541c5a3c09b4', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"timeout","timelimit":[null,null],"argsrepr":"(''timeout'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840402975240, 1577840402975240, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836802674667, NULL, NULL, NULL, '[{"never": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(51, 'undispatched', 'work', 'pending', '{"args":["undispatched"],"kwargs":{}}', 'd1a82f21ce77fb1097f13583f031c42f53696b891c805faca55d19bdb77192d5', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"undispatched","timelimit":[null,null],"argsrepr":"(''undispatched'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836804279527, 1577836834279527, 1577836804279527, NULL, 0, 'event', NULL, 1, 1, 0, 0, 0, 0, 1577836802675457, NULL, NULL, NULL, '[{"event": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(52, 'undoing', 'work', 'retrying', '{"args":["undoing"],"kwargs":{}}', '6be7dc20998d8940b9730305207c063564067368a6e1ba7c6196057cb2e6ce36', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"undoing","timelimit":[null,null],"argsrepr":"(''undoing'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, '{"module":"celery_durable.errors","qualname":"ExecutionCancelledError","bases":["celery_durable.errors:DurableError","builtins:Exception"],"message":"The execution ''undoing'' was cancelled.","attributes":{"execution_id":{"value":"undoing"},"reason":{"value":null}},"args":[{"message":true},{"value":{"execution_id":"undoing","reason":null}}],"traceback":"celery_durable.errors.ExecutionCancelledError: The execution ''undoing'' was cancelled.\n"}', NULL, NULL, 'cancelled', NULL, 1577840403094662, 1577840403094662, NULL, NULL, 0, 'never', NULL, 2, 2, 0, 0, 0, 0, 1577836802676036, NULL, NULL, NULL, '[{"never": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(53, 'cancelled', 'work', 'cancelled', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"cancelled","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, '{"module":"celery_durable.errors","qualname":"ExecutionCancelledError","bases":["celery_durable.errors:DurableError","builtins:Exception"],"message":"The execution ''cancelled'' was cancelled.","attributes":{"execution_id":{"value":"cancelled"},"reason":{"value":null}},"args":[{"message":true},{"value":{"execution_id":"cancelled","reason":null}}],"traceback":"celery_durable.errors.ExecutionCancelledError: The execution ''cancelled'' was cancelled.\n"}', NULL, NULL, 'cancelled', NULL, NULL, NULL, 1577836803043891, NULL, 0, 'go', NULL, 1, 2, 0, 0, 0, 0, 1577836802677857, 1577836803043891, NULL, NULL, '[{"go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(54, 'chained', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"chained","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"callbacks":[{"task":"triggered","args":[],"kwargs":{},"options":{"task_id":"linked"},"subtask_type":null,"immutable":false}],"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836803013827, 3305836803013827, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836802686037, NULL, NULL, NULL, '[{"go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(55, 'delayed', 'work', 'pending', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"delayed","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"eta":"2027-01-02T10:29:53.219115+00:00","origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840402686975, 1577840402686975, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836802686975, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(56, 'c4e2f844-515a-5e95-95ad-6407c3a8bf9c', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"child","parent_id":"child","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836803016813, 3305836803016813, NULL, 'go', 0, 'go', 'child', 0, 1, 0, 0, 0, 0, 1577836802749498, NULL, NULL, NULL, '[{"go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(57, 'plain-child', 'work', 'waiting', '{"args":["plain-child"],"kwargs":{}}', '2bf4ffe1b887829579d68e5d828f10ae21ad43ea3081a0aa55e0faa2d091fd32', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"plain-child","timelimit":[null,null],"argsrepr":"(''plain-child'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'child', 0, 'child', NULL, 0, 1, 0, 0, 0, 0, 1577836803109067, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(58, '2e76c6db-c927-5072-8dd5-4876cc4c4ba1', 'celery_durable.run_child', 'pending', '{"args":["plain",{"__type__":"tuple","__value__":[]},{}],"kwargs":{}}', '36f21ad76a9c66acabd356a4deecdcd334648aebb054010555747e1e9c71a227', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"plain-child","parent_id":"plain-child","shadow":"plain","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{},"celery_durable_plain_task":"plain"},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836803118766, 1577836833118766, 1577836803118766, NULL, 0, NULL, 'plain-child', 0, 0, 0, 0, 0, 0, 1577836803118766, NULL, NULL, NULL, NULL, 'plain', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(59, 'pending', 'work', 'pending', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"pending","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836803130386, 1577836833130386, 1577836803130386, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836803130386, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(60, 'running', 'work', 'running', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"running","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, 3, 1577836833131751, 1577836833131751, 1577836803131169, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836803131169, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(61, 'by-start', 'mall.echo', 'pending', '{"args":["start"],"kwargs":{}}', 'e4891dcfa802e46fc55b2039bc1fa52dba645937d57b2c4a8faedb22e4d7c399', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"by-start","timelimit":[null,null],"argsrepr":"(''start'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836804309808, 1577836834309808, 1577836804309808, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836804309808, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(62, 'by-many-1', 'mall.echo', 'pending', '{"args":[1],"kwargs":{}}', '71189f3c5a2a79ea33dae7569d33dab69de497fe2f4345321fec023773246bdb', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"by-many-1","timelimit":[null,null],"argsrepr":"(1,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836804322437, 1577836834322437, 1577836804322437, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836804322437, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(63, 'by-many-2', 'mall.echo', 'pending', '{"args":[2],"kwargs":{}}', '53865729cd3ad7d129f53aae1d33052442b7ca240a10328c9c5e15d2f2960c96', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"by-many-2","timelimit":[null,null],"argsrepr":"(2,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836804322437, 1577836834322437, 1577836804322437, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836804322437, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(64, 'export-3', 'mall.export', 'pending', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"export-3","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836804362278, NULL, NULL, NULL, NULL, NULL, NULL, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(65, 'f363d3b8-5d0a-4f0a-a505-ff9ae5b8b94f', 'mall.cart', 'pending', '{"args":["bob"],"kwargs":{}}', '2761ab6b391f4bca86f6774ace4b94ea445ef87b963bb2bcf03cb2ed60604da9', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"f363d3b8-5d0a-4f0a-a505-ff9ae5b8b94f","timelimit":[null,null],"argsrepr":"(''bob'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"33f189c9-bd91-3f30-bfaf-832f1ac135ed","ignore_result":false,"origin":"gen20647@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836804401092, 1577836834401092, 1577836804401092, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836804401092, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"kind":"unique","digest":"a836a3f901bdc3c5acda1e2d947e268badecc3bf9a6be1f9b6235663831bff55","started_for":"51ddbde6-c5f8-4182-9f47-1216a4f8e22f"}', NULL, NULL, NULL, NULL, NULL);

SELECT setval(pg_get_serial_sequence('durable_executions', 'seq'), max(seq)) FROM durable_executions;

INSERT INTO durable_gates (id, name, value, concurrency, rate, period, declared, waiters, holders, reserved, admitted, last_place, due_at) VALUES
('102233e88ac83fe6edba96e2a47d128c354ed573b3e77c0e9fd8c8fe0c12caeb', 'account', 'acme', 1, NULL, NULL, '1 None None', 1, 1, 0, 0, 1577836800412913, NULL),
('7fe3f9050056dfc5b70b70cf9838b26d524c6bb8450053344950b6d29b52afcb', 'exports', 'acme', 1, NULL, NULL, '1 None None', 1, 1, 0, 0, 1577836800292147, NULL),
('8533126baaeaab249801047ff6bd6e1e19f9f501cb91cc16542d1da014475b1c', 'calls', NULL, NULL, 1, 1728000000000000, 'None 1 1728000000000000', 1, 0, 0, 1, 1577836800490040, 3305836800439552);

INSERT INTO durable_holds (execution_id, event_seq) VALUES
('held', 96);

INSERT INTO durable_labels (execution_seq, digest, value_digest, name, value, created_at) VALUES
(1, 'd9f551ec7c187c67a1af86fa3be96cf068a47196d78651dffb5755f639456438', '9558e78d6aaf5def9880051ff519866793cb8d7b36502133c4580b26067ab4e8', 'tenant', '"acme"', 1577836800026547),
(2, 'd9f551ec7c187c67a1af86fa3be96cf068a47196d78651dffb5755f639456438', '9558e78d6aaf5def9880051ff519866793cb8d7b36502133c4580b26067ab4e8', 'tenant', '"acme"', 1577836800276418),
(22, 'ee28c04473f7d260323b38e3915c5ef967cc93eab2b9926aefdd9cc642892f89', 'ed42e7559ce472de00bc379f3b75ff3d146cf5730dfaf040562a6c89a0c1211c', 'stage', '"packed"', 1577836800987128),
(22, 'ee40625193c91b3870da12d5c4906e73f6745b8b3926af53b8da6a54d5eedd61', '950cd3e7ac9062b06029b953f20799e6253f3fe8be53ecdce10f1613bd24c054', 'order.user', '7', 1577836800987128),
(23, 'e396db7f814838ae4869089548b8677466640a71dded6779122550eaa437f31b', '79e283a9023de764cbfdcc62b4d12dda69c7ab7f55e0d2358b63cdb6eda865cb', 'user', '"ada"', 1577836801058617),
(28, 'e396db7f814838ae4869089548b8677466640a71dded6779122550eaa437f31b', '79e283a9023de764cbfdcc62b4d12dda69c7ab7f55e0d2358b63cdb6eda865cb', 'user', '"ada"', 1577836801229897),
(29, 'e396db7f814838ae4869089548b8677466640a71dded6779122550eaa437f31b', '79e283a9023de764cbfdcc62b4d12dda69c7ab7f55e0d2358b63cdb6eda865cb', 'user', '"ada"', 1577836802224105),
(64, 'd9f551ec7c187c67a1af86fa3be96cf068a47196d78651dffb5755f639456438', '9558e78d6aaf5def9880051ff519866793cb8d7b36502133c4580b26067ab4e8', 'tenant', '"acme"', 1577836804362278),
(65, '4eb697c50f1f6f233e1c24f5580d4d318b0fe9137987ab1570eafaf5d7559ac3', 'f2e36eb1beda8b765f585e46390d5a1c8fbd8a59d9c82cf7a3ed585b8794bf4a', 'user', '"bob"', 1577836804401092);

INSERT INTO durable_matches (event_seq, execution_id, key, rejection) VALUES
(1, '04953706-2ef4-5f9e-b99f-db703fdc69b4', 'task-1', NULL),
(2, 'd7fbe01f-13cb-4d73-90b7-ee5570a87c2e', 'open', NULL),
(3, '203819d5-e8d0-455e-b8f6-3df5c8153516', 'items', NULL),
(82, 'sorter', '39', NULL),
(83, 'sorter', 'sort', NULL),
(84, 'branches', 'second', NULL),
(85, 'e8f86884-dd15-5294-88e0-6133a4ebb537', 'm', NULL),
(86, 'mapper', 'all1', NULL),
(87, 'oracle', 'questions', NULL),
(88, 'oracle', 'questions', NULL),
(90, 'stream', 'items', NULL),
(91, 'stream', 'items', NULL),
(92, 'both', 'left', NULL),
(94, 'undispatched', 'event', NULL),
(95, 'outbox', 'event', NULL);

INSERT INTO durable_merge_chores (id, digest, execution_id, send_id, event, event_seq, start, created_at, due_at) VALUES
('2be743e6730740afa36325229d62c273', '065b8a8dc2ea578b655e15cea4df4d0e22b703f0d26dc78a9ca3b0b6d8601e2e', '0a29729c-2216-4e02-9a73-939bb3533001', NULL, NULL, NULL, NULL, 1577836801182041, 1577836806183927),
('3eb8d383fed8450f851a1c85b6e69b06', '065b8a8dc2ea578b655e15cea4df4d0e22b703f0d26dc78a9ca3b0b6d8601e2e', '10910c64-879a-4280-a95a-5b3fae37f293', NULL, NULL, NULL, NULL, 1577836801182390, 1577836831182390),
('9637cdc7fe3c4d6bbf6c98895bf06c9c', '0eb69a61c857c44f79ebd07d452773d2f6b947c6a860e1bb9e6c0c0a595402d7', NULL, NULL, NULL, NULL, NULL, 1577836802152557, 3305836801215953),
('a02b22fa31fc4c70ad171b6eb05be8a1', 'a836a3f901bdc3c5acda1e2d947e268badecc3bf9a6be1f9b6235663831bff55', 'f363d3b8-5d0a-4f0a-a505-ff9ae5b8b94f', NULL, NULL, NULL, NULL, 1577836804406621, 1577836834406621),
('a32a44366bcf489f980f2f734369f5eb', 'd6de34b0c6b4803825ea05996ffc989f8d06430debfd322fcddf6a6589aeed4c', 'f97df67e-ecc2-48ed-be72-2cf2c56df939', NULL, NULL, NULL, NULL, 1577836801069333, 1577836831069333),
('ae647e93ecc943c4be012e077c788f0b', 'd163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da', '203819d5-e8d0-455e-b8f6-3df5c8153516', NULL, NULL, NULL, NULL, 1577836802224548, 1577836832224548),
('ba6104c30d9f4a5ea37d927fb5b06a18', '065b8a8dc2ea578b655e15cea4df4d0e22b703f0d26dc78a9ca3b0b6d8601e2e', '0a29729c-2216-4e02-9a73-939bb3533001', NULL, NULL, NULL, NULL, 1577836801109984, 1577836831109984),
('c1befc57c8ed41ea83fa54da65b9772c', '58b07d14b68bf98be3b649e0badae4e30b594b9887370536a070658d2cb27409', 'a0574c7b-7295-4129-9f71-9bb40783d385', NULL, NULL, NULL, NULL, 1577836801095105, 1577836831095105);

INSERT INTO durable_merges (digest, execution_id, predecessor_id, opened_at, not_before, item_count, size) VALUES
('065b8a8dc2ea578b655e15cea4df4d0e22b703f0d26dc78a9ca3b0b6d8601e2e', '10910c64-879a-4280-a95a-5b3fae37f293', '0a29729c-2216-4e02-9a73-939bb3533001', 1577836801156250, NULL, 0, 0),
('0eb69a61c857c44f79ebd07d452773d2f6b947c6a860e1bb9e6c0c0a595402d7', '9d294082-1072-4ea4-be6e-65b1a1224c21', NULL, 1577836801214178, NULL, 0, 0),
('58b07d14b68bf98be3b649e0badae4e30b594b9887370536a070658d2cb27409', 'a0574c7b-7295-4129-9f71-9bb40783d385', NULL, 1577836801080345, NULL, 2, 28),
('a836a3f901bdc3c5acda1e2d947e268badecc3bf9a6be1f9b6235663831bff55', 'f363d3b8-5d0a-4f0a-a505-ff9ae5b8b94f', NULL, 1577836804398349, NULL, 0, 0),
('d163f3c4cc6f8c5d9774d373b69a358ed83b896b0e37b5505fd746c6113e09da', '203819d5-e8d0-455e-b8f6-3df5c8153516', NULL, 1577836802184953, NULL, 0, 0),
('d6de34b0c6b4803825ea05996ffc989f8d06430debfd322fcddf6a6589aeed4c', 'f97df67e-ecc2-48ed-be72-2cf2c56df939', NULL, 1577836801051344, NULL, 0, 0);

INSERT INTO durable_outbox (seq, send_id, event_id, name, addressee, payload, checked, sent_at, headers, start, identity) VALUES
(2, '51ddbde6-c5f8-4182-9f47-1216a4f8e22f', '51ddbde6-c5f8-4182-9f47-1216a4f8e22f', 'add', 'f363d3b8-5d0a-4f0a-a505-ff9ae5b8b94f', '"from the outbox"', FALSE, 1577836804413437, NULL, '{"id": "f363d3b8-5d0a-4f0a-a505-ff9ae5b8b94f", "task": "mall.cart", "arguments": "{\"args\":[\"bob\"],\"kwargs\":{}}", "fingerprint": "2761ab6b391f4bca86f6774ace4b94ea445ef87b963bb2bcf03cb2ed60604da9", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"f363d3b8-5d0a-4f0a-a505-ff9ae5b8b94f\",\"timelimit\":[null,null],\"argsrepr\":\"(''bob'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a836a3f901bdc3c5acda1e2d947e268badecc3bf9a6be1f9b6235663831bff55\"}", "demands": [], "labels": {"user": {"be717fc679a86520ec71172f7f337f52a69dc4455940e29266177f2e3be107bd": "\"bob\""}}, "not_before": null}', '829235ac98e7d51deef2600b03be17cd354a6b6d48da80e76504b1d391cbe52c');

SELECT setval(pg_get_serial_sequence('durable_outbox', 'seq'), max(seq)) FROM durable_outbox;

INSERT INTO durable_output (execution_id, answers, number, size_before, value, error, step, attempt, epoch, replied_at) VALUES
('oracle', '8e4a315af14e976c40e4a1290b13a07d0d5d10a6a906781d3473f52473ad0dc3', 0, 0, '"the first answer"', NULL, 'first', NULL, NULL, 1577836802545449),
('speaker', '', 1, 0, '{"__type__":"object","__value__":{"class":"tests.release.workload_0002:Shipment","fields":{"parcel":{"__type__":"object","__value__":{"class":"tests.release.workload_0002:Parcel","fields":{"weight":3}}},"tags":{"__type__":"root","__value__":{"class":"","fields":{"root":{"__type__":"set","__value__":["cold","fragile","urgent"]}},"as":{"steady":true}}}}}}', NULL, NULL, NULL, 1, NULL),
('speaker', '', 2, 355, '"from a step"', NULL, 'speak', 1, 1, NULL);

INSERT INTO durable_output_marks (execution_id, key, number, attempt, note) VALUES
('speaker', '', 1, NULL, '80f085092facf66d 8278b102c4e6e110 0.0'),
('speaker', 'speak', 2, 1, NULL);

INSERT INTO durable_reviews (execution_id, demands, noted_at) VALUES
('export-3', '[["7fe3f9050056dfc5b70b70cf9838b26d524c6bb8450053344950b6d29b52afcb", "exports", "acme", [1, null, null], true]]', 1577836804369295);

INSERT INTO durable_shelves (shelf, event_seq) VALUES
('5f4525ec19a9ebb5', 5),
('5f4525ec19a9ebb5', 7),
('5f4525ec19a9ebb5', 9),
('5f4525ec19a9ebb5', 11),
('5f4525ec19a9ebb5', 13),
('5f4525ec19a9ebb5', 15),
('5f4525ec19a9ebb5', 17),
('5f4525ec19a9ebb5', 19),
('5f4525ec19a9ebb5', 21),
('5f4525ec19a9ebb5', 23),
('5f4525ec19a9ebb5', 25),
('5f4525ec19a9ebb5', 27),
('5f4525ec19a9ebb5', 29),
('5f4525ec19a9ebb5', 31),
('5f4525ec19a9ebb5', 33),
('5f4525ec19a9ebb5', 35),
('5f4525ec19a9ebb5', 37),
('5f4525ec19a9ebb5', 39),
('5f4525ec19a9ebb5', 41),
('5f4525ec19a9ebb5', 43),
('5f4525ec19a9ebb5', 45),
('5f4525ec19a9ebb5', 47),
('5f4525ec19a9ebb5', 49),
('5f4525ec19a9ebb5', 51),
('5f4525ec19a9ebb5', 53),
('5f4525ec19a9ebb5', 55),
('5f4525ec19a9ebb5', 57),
('5f4525ec19a9ebb5', 59),
('5f4525ec19a9ebb5', 61),
('5f4525ec19a9ebb5', 63),
('5f4525ec19a9ebb5', 65),
('5f4525ec19a9ebb5', 67),
('5f4525ec19a9ebb5', 69),
('5f4525ec19a9ebb5', 71),
('5f4525ec19a9ebb5', 73),
('5f4525ec19a9ebb5', 75),
('5f4525ec19a9ebb5', 77),
('5f4525ec19a9ebb5', 79),
('5f4525ec19a9ebb5', 81),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 5),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 7),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 9),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 11),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 13),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 15),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 17),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 19),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 21),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 23),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 25),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 27),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 29),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 31),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 33),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 35),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 37),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 39),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 41),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 43),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 45),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 47),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 49),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 51),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 53),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 55),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 57),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 59),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 61),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 63),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 65),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 67),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 69),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 71),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 73),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 75),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 77),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 79),
('6a316df93fea18654f53cda18c2baa0ck4970a9d6d585025', 81),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k01adb5e9139f5f2', 6),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k0bbcb60255f3bd4', 20),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k128601d53b004ef', 76),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k28073dd729f0207', 74),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k2d4960ee12ba565', 32),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k3772cdc63b6e87c', 60),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k3902bb8fb7f30c9', 64),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k3b006bd6e2238a7', 22),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k3f3c35c9d27816d', 52),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k4244b6159107a76', 26),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k4ca5a025d81d951', 38),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k5036775ee6a8111', 68),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k57d36bc3c775c98', 34),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k5f1791e9b329179', 42),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k6642672983d0106', 24),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k691508005dae9f5', 70),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k6a7df50c53297a1', 72),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k6af17fd01e2fa56', 48),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k6ed7d93630091fb', 46),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k8a20e52f18fdbd8', 14),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k8b1c12e6f0f45ca', 12),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k8fea870b59dcaab', 58),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k931ea744ed40c92', 80),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k9913291fda07009', 4),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k9aaf8d3b0e62b80', 36),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k9f716cdac0a8ad7', 82),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kabe25135291240a', 44),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kae46c42969253fc', 78),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kaedf7753afbf55b', 10),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kb3c7ca0f0c909cc', 30),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kb7fddbbcc0f1a5e', 28),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kbae625362e58202', 8),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kc30f74fc246139c', 16),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kc6f59dc9b07c52e', 62),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kc9e66def7652672', 56),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kcc499a412f013d9', 50),
('fa7cd0713da3bb3128cb2aa5c78fb0e3ke5e269c95eb1639', 66),
('fa7cd0713da3bb3128cb2aa5c78fb0e3ke608b6470d3e0ed', 40),
('fa7cd0713da3bb3128cb2aa5c78fb0e3ke99d094af9061d0', 18),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kfc15421a009b91d', 54);

INSERT INTO durable_steps (execution_id, key, kind, status, position, result, error, attempts, spent, undoable, child_id, deadline, event, filter, since, earliest, addressed_only, scanning, typed, filled, awaited_by, event_seq, event_id, sent_at, created_at, updated_at, seen, child_start, handed, duration) VALUES
('04953706-2ef4-5f9e-b99f-db703fdc69b4', 'all', 'wait_all', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800756389, 1577836800756389, NULL, NULL, NULL, NULL),
('04953706-2ef4-5f9e-b99f-db703fdc69b4', 'task-0', 'child', 'waiting', 1, NULL, NULL, 0, 0, FALSE, '873fbbb8-98fb-50c6-bc52-5f1e7e971962', NULL, 'celery_durable.child.4ace995a400f1254bd6a5c1c9f32d45e', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, 'all', NULL, NULL, NULL, 1577836800753371, 1577836800753371, NULL, NULL, NULL, NULL),
('04953706-2ef4-5f9e-b99f-db703fdc69b4', 'task-1', 'child', 'completed', 2, '"plain"', NULL, 0, 0, FALSE, 'ee7d5fc2-0906-5d91-b41c-a58dfa10fb6b', NULL, 'celery_durable.child.eb194fee84a4d56d1199dfc893906f8d', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, 'all', 1, 'end-0', 1577836800794160, 1577836800755413, 1577836800805074, NULL, NULL, NULL, NULL),
('0a29729c-2216-4e02-9a73-939bb3533001', 'hold', 'step', 'completed', 1, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836801112108, 1577836801112108, NULL, NULL, NULL, 19),
('0a29729c-2216-4e02-9a73-939bb3533001', 'holdundo', 'undo', 'retrying', 3, NULL, '{"module":"builtins","qualname":"ConnectionError","bases":["builtins:OSError","builtins:Exception"],"message":"not yet","attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"args":[{"message":true}],"frames":[["tests/release/workload.py",38,"flaky"]],"traceback":"Traceback (most recent call last):\n  File \"workload.py\", line 38, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, 1577840401193078, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836801201616, 1577836801201616, NULL, NULL, NULL, 26),
('0a29729c-2216-4e02-9a73-939bb3533001', 'proceed', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836801117933, 1577836801117933, NULL, NULL, NULL, NULL),
('203819d5-e8d0-455e-b8f6-3df5c8153516', 'begin', 'step', 'completed', 2, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802432646, 1577836802432646, NULL, NULL, NULL, 33),
('203819d5-e8d0-455e-b8f6-3df5c8153516', 'items', 'stream', 'waiting', 1, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'add', '[]', 86, NULL, FALSE, TRUE, FALSE, 1, NULL, NULL, NULL, NULL, 1577836802388410, 1577836802388410, NULL, NULL, NULL, NULL),
('203819d5-e8d0-455e-b8f6-3df5c8153516', 'items1', 'turn', 'completed', 1, '0', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 3, 'add-0', 1577836801274942, 1577836802417994, 1577836802430994, NULL, NULL, NULL, NULL),
('203819d5-e8d0-455e-b8f6-3df5c8153516', 'proceed', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 86, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802454604, 1577836802454604, NULL, NULL, NULL, NULL),
('62c92d7c-ec91-57a4-9847-f3aee7721a09', 'm', 'event', 'waiting', 1, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'member', '[["number","$eq",[2]]]', 86, 1577833202477074, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802477074, 1577836802477074, NULL, NULL, NULL, NULL),
('873fbbb8-98fb-50c6-bc52-5f1e7e971962', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800774613, 1577836800774613, NULL, NULL, NULL, 19),
('873fbbb8-98fb-50c6-bc52-5f1e7e971962', 'proceed', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 0, 1577833200777606, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800777606, 1577836800777606, NULL, NULL, NULL, NULL),
('9d294082-1072-4ea4-be6e-65b1a1224c21', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802149679, 1577836802149679, NULL, NULL, NULL, 16),
('a4a47d0b-b8a2-57f8-ba9a-2ebba299e766', 'm', 'event', 'waiting', 1, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'member', '[["number","$eq",[0]]]', 0, 1577833200565674, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800565674, 1577836800565674, NULL, NULL, NULL, NULL),
('addressed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802691604, 1577836802691604, NULL, NULL, NULL, 17),
('addressed', 'm', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'mail', '[]', 88, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802692433, 1577836802692433, NULL, NULL, NULL, NULL),
('backoff', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802701064, 1577836802701064, NULL, NULL, NULL, 14),
('backoff', 'flaky', 'step', 'retrying', 2, NULL, '{"module":"builtins","qualname":"ConnectionError","bases":["builtins:OSError","builtins:Exception"],"message":"not yet","attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"args":[{"message":true}],"frames":[["tests/release/workload.py",38,"flaky"]],"traceback":"Traceback (most recent call last):\n  File \"workload.py\", line 38, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, 1577840402702004, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802702221, 1577836802702221, NULL, NULL, NULL, 76),
('both', 'both', 'wait_all', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, 3305836802715448, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802715653, 1577836802715653, NULL, NULL, NULL, NULL),
('both', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802713884, 1577836802713884, NULL, NULL, NULL, 17),
('both', 'go', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, 'both', NULL, NULL, NULL, 1577836802715031, 1577836802715031, NULL, NULL, NULL, NULL),
('both', 'left', 'event', 'completed', 2, '"left"', NULL, 0, 0, FALSE, NULL, NULL, 'left', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, 'both', 92, 'fc5cfb52-e151-4960-b34f-e04e96241e9a', 1577836803073067, 1577836802714404, 1577836803077982, NULL, NULL, NULL, NULL),
('branches', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800604352, 1577836800604352, NULL, NULL, NULL, 132),
('branches', 'first', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'first', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800626355, 1577836800626355, NULL, NULL, NULL, NULL),
('branches', 'nap', 'sleep', 'sleeping', 5, NULL, NULL, 0, 0, FALSE, NULL, 1577840400651286, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, 'branch', NULL, NULL, NULL, 1577836800655465, 1577836800655465, NULL, NULL, NULL, NULL),
('branches', 'second', 'event', 'completed', 3, '"second"', NULL, 0, 0, FALSE, NULL, NULL, 'second', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, 84, 'fb1c8238-bf74-49a7-a05e-01e5eddd8ed2', 1577836802097098, 1577836800642605, 1577836802120174, NULL, NULL, 1, NULL),
('branches', 'third', 'event', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'third', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'branch', NULL, NULL, NULL, 1577836800649120, 1577836800649120, NULL, NULL, NULL, NULL),
('c4e2f844-515a-5e95-95ad-6407c3a8bf9c', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836803015728, 1577836803015728, NULL, NULL, NULL, 13),
('c4e2f844-515a-5e95-95ad-6407c3a8bf9c', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836803016813, 'go', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836803016813, 1577836803016813, NULL, NULL, NULL, NULL),
('call-1', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800430592, 1577836800430592, NULL, NULL, NULL, 19),
('call-1', 'call', 'step', 'completed', 2, '"called"', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800448019, 1577836800448019, NULL, NULL, NULL, 25),
('call-2', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800477077, 1577836800477077, NULL, NULL, NULL, 20),
('cancel_on', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802732615, 1577836802732615, NULL, NULL, NULL, 17),
('cancel_on', 'hold', 'step', 'completed', 2, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802733048, 1577836802733048, NULL, NULL, NULL, 13),
('cancel_on', 'never', 'event', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802739932, 1577836802739932, NULL, NULL, NULL, NULL),
('cancel_on', 'stop', 'cancel_on', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802739407, 1577836802739407, NULL, NULL, NULL, NULL),
('cancelled', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836803001928, 1577836803001928, NULL, NULL, NULL, 12),
('cancelled', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836803002362, 'go', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836803002362, 1577836803002362, NULL, NULL, NULL, NULL),
('chained', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836803013202, 1577836803013202, NULL, NULL, NULL, 13),
('chained', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836803013827, 'go', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836803013827, 1577836803013827, NULL, NULL, NULL, NULL),
('child', 'child', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, 'c4e2f844-515a-5e95-95ad-6407c3a8bf9c', NULL, 'celery_durable.child.362e5600821a90dc2c653fad460f2178', '[]', 88, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802749340, 1577836802749340, NULL, NULL, NULL, NULL),
('child', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802745815, 1577836802745815, NULL, NULL, NULL, 19),
('completed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802751645, 1577836802751645, NULL, NULL, NULL, 13),
('continued', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836803029053, 1577836803029053, NULL, NULL, NULL, 15),
('continued', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836803029589, 'go', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836803029589, 1577836803029589, NULL, NULL, NULL, NULL),
('d7fbe01f-13cb-4d73-90b7-ee5570a87c2e', 'open', 'event', 'completed', 1, 'null', NULL, 0, 0, FALSE, NULL, NULL, 'open', '[]', 85, NULL, FALSE, FALSE, FALSE, 0, NULL, 2, '0e6ad95b-e2cf-4ad4-923a-7825312830b4', 1577836801235705, 1577836802165456, 1577836802182519, NULL, NULL, NULL, NULL),
('detour', 'begin', 'step', 'completed', 2, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800948747, 1577836800948747, NULL, NULL, NULL, 20),
('detour', 'detour', 'step', 'completed', 1, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800907742, 1577836800907742, NULL, NULL, NULL, 15),
('detour', 'proceed', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800949389, 1577836800949389, NULL, NULL, NULL, NULL),
('e8f86884-dd15-5294-88e0-6133a4ebb537', 'm', 'event', 'completed', 1, '{"number":1}', NULL, 0, 0, FALSE, NULL, NULL, 'member', '[["number","$eq",[1]]]', 0, 1577833200586404, FALSE, FALSE, FALSE, 0, NULL, 85, 'eea9187e-4a4f-4411-a8bf-bc824986ebe6', 1577836802131085, 1577836800586404, 1577836802141467, NULL, NULL, NULL, NULL),
('event', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802776506, 1577836802776506, NULL, NULL, NULL, 17),
('event', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836802778974, 'go', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802778974, 1577836802778974, NULL, NULL, NULL, NULL),
('export-1', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800145536, 1577836800145536, NULL, NULL, NULL, 32),
('export-1', 'proceed', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 0, 1577833200164185, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800164185, 1577836800164185, NULL, NULL, NULL, NULL),
('failed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802790116, 1577836802790116, NULL, NULL, NULL, 17),
('failed', 'flaky', 'step', 'failed', 2, NULL, '{"module":"builtins","qualname":"ConnectionError","bases":["builtins:OSError","builtins:Exception"],"message":"not yet","attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"args":[{"message":true}],"frames":[["tests/release/workload.py",38,"flaky"]],"traceback":"Traceback (most recent call last):\n  File \"workload.py\", line 38, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802790917, 1577836802790917, NULL, NULL, NULL, 21),
('far-sleep', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802827419, 1577836802827419, NULL, NULL, NULL, 19),
('far-sleep', 'nap', 'sleep', 'sleeping', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836802827986, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802828257, 1577836802828257, NULL, NULL, NULL, NULL),
('far-timeout', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802829872, 1577836802829872, NULL, NULL, NULL, 14),
('far-timeout', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836802833489, 'never', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802833489, 1577836802833489, NULL, NULL, NULL, NULL),
('filtered', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802838739, 1577836802838739, NULL, NULL, NULL, 15),
('filtered', 'paid', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'paid', '[["cents","$gt",5],["order.id","$eq",[7,8]]]', 88, 1577833202839457, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802839457, 1577836802839457, NULL, NULL, NULL, NULL),
('held', 'knock', 'event', 'waiting', 1, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'knock', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800977530, 1577836800977530, NULL, NULL, NULL, NULL),
('inbox', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802851192, 1577836802851192, NULL, NULL, NULL, 16),
('inbox', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802851633, 1577836802851633, NULL, NULL, NULL, NULL),
('labelled', 'begin', 'step', 'completed', 2, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836801028089, 1577836801028089, NULL, NULL, NULL, 18),
('labelled', 'proceed', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836801037190, 1577836801037190, NULL, NULL, NULL, NULL),
('labelled', 'token', 'step', 'completed', 1, '{"__type__":"uuid","__value__":"611c0de0-b9e4-4f15-8716-a748c529acc5"}', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836801027671, 1577836801027671, NULL, NULL, NULL, 39),
('lock-1', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800317793, 1577836800317793, NULL, NULL, NULL, 18),
('lock-1', 'lock', 'permit', 'completed', 2, 'null', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800332675, 1577836800332675, NULL, NULL, NULL, NULL),
('lock-1', 'proceed', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 0, 1577833200341434, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800341434, 1577836800341434, NULL, NULL, NULL, NULL),
('lock-2', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800389630, 1577836800389630, NULL, NULL, NULL, 20),
('lock-2', 'lock', 'permit', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800416470, 1577836800416470, NULL, NULL, NULL, NULL),
('mapper', 'all', 'map', 'waiting', 2, '{"children": 5, "concurrency": 2, "return_exceptions": false, "running": 2, "in_line": 2, "next": 3, "stopped": null, "restarts": 0}', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800519226, 1577836802350131, NULL, NULL, NULL, NULL),
('mapper', 'all0', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, 'a4a47d0b-b8a2-57f8-ba9a-2ebba299e766', NULL, 'celery_durable.child.9270b12bb20793b7abb9ce4013b7ec1d', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, 'all', NULL, NULL, NULL, 1577836800520378, 1577836800550525, 'signature 227884d51d6c40c5', NULL, NULL, NULL),
('mapper', 'all1', 'child', 'completed', 2, '"member"', NULL, 0, 0, FALSE, 'e8f86884-dd15-5294-88e0-6133a4ebb537', NULL, 'celery_durable.child.142e13715adde555b4d9d116dcac5fb4', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, 'all', 86, 'end-0', 1577836802337301, 1577836800520511, 1577836802339615, 'signature 772159c8143f43d9', NULL, NULL, NULL),
('mapper', 'all2', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, '62c92d7c-ec91-57a4-9847-f3aee7721a09', NULL, 'celery_durable.child.80a1069b11c0380e35479497a670a900', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, 'all', NULL, NULL, NULL, 1577836800525170, 1577836802350015, 'signature 1205bd7c426f7281', NULL, NULL, NULL),
('mapper', 'all3', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800525196, 1577836800525196, 'signature ab008d3033014eac', '{"id": "05243b52-4f2d-5bae-a5a8-62e3a342da42", "task": "mall.member", "plain_task": null, "fingerprint": "b4c91946c87dcaa2574f25fa9288709d1d28f84df10d6ccd9a790a4d65e3ef11", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"mapper\",\"parent_id\":\"mapper\",\"timelimit\":[null,null],\"argsrepr\":\"(3,)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "has_new_id": true, "at": null}
{"args":[3],"kwargs":{}}', NULL, NULL),
('mapper', 'all4', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800525211, 1577836800525211, 'signature 72557d38ebbc8f3b', '{"id": "a8193bb8-ce2d-54af-88d9-81705f48530e", "task": "mall.member", "plain_task": null, "fingerprint": "f1efefe1bfc2ea469070998354695fde369d122350bc3a276aab588863a70666", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"mapper\",\"parent_id\":\"mapper\",\"timelimit\":[null,null],\"argsrepr\":\"(4,)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"33f189c9-bd91-3f30-bfaf-832f1ac135ed\",\"ignore_result\":false,\"origin\":\"gen20647@host\"}", "has_new_id": true, "at": null}
{"args":[4],"kwargs":{}}', NULL, NULL),
('mapper', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800510586, 1577836800510586, NULL, NULL, NULL, 35),
('oracle', 'begin', 'step', 'completed', 3, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802594521, 1577836802594521, NULL, NULL, NULL, 25),
('oracle', 'first', 'reply', 'completed', 2, '{"event":"question","event_id":"answered"}', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802544287, 1577836802544287, NULL, NULL, NULL, NULL),
('oracle', 'proceed', 'event', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802597400, 1577836802597400, NULL, NULL, NULL, NULL),
('oracle', 'questions', 'stream', 'waiting', 1, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'question', '[]', 1, NULL, FALSE, FALSE, FALSE, 2, NULL, NULL, NULL, NULL, 1577836800877424, 1577836800877424, NULL, NULL, NULL, NULL),
('oracle', 'questions1', 'turn', 'completed', 1, '2', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 87, 'answered', 1577836802494270, 1577836800883168, 1577836802502446, NULL, NULL, NULL, NULL),
('oracle', 'questions2', 'turn', 'completed', 1, '2', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 88, 'unanswered', 1577836802576994, 1577836802563782, 1577836802589841, NULL, NULL, NULL, NULL),
('outbox', 'event', 'event', 'completed', 2, '"from the outbox"', NULL, 0, 0, FALSE, NULL, NULL, 'committed', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, 95, 'e', 1577836803154226, 1577836802861446, 1577836804279166, NULL, NULL, NULL, NULL),
('outbox', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802857672, 1577836802857672, NULL, NULL, NULL, 14),
('plain-child', 'child', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, '2e76c6db-c927-5072-8dd5-4876cc4c4ba1', NULL, 'celery_durable.child.fa4a14b723a9650ae8a1edb274d7b736', '[]', 93, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836803118622, 1577836803118622, NULL, NULL, NULL, NULL),
('plain-child', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836803117219, 1577836803117219, NULL, NULL, NULL, 17),
('race', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802863030, 1577836802863030, NULL, NULL, NULL, 13),
('race', 'go', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, 'race', NULL, NULL, NULL, 1577836802863855, 1577836802863855, NULL, NULL, NULL, NULL),
('race', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, 'race', NULL, NULL, NULL, 1577836802863538, 1577836802863538, NULL, NULL, NULL, NULL),
('race', 'race', 'wait_any', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802864337, 1577836802864337, NULL, NULL, NULL, NULL),
('records', 'a', 'step', 'completed', 3, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802934857, 1577836802934857, NULL, NULL, NULL, 28),
('records', 'b', 'step', 'completed', 4, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802935413, 1577836802935413, NULL, NULL, NULL, 20),
('records', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802874730, 1577836802874730, NULL, NULL, NULL, 14),
('records', 'go', 'event', 'waiting', 9, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802945310, 1577836802945310, NULL, NULL, NULL, NULL),
('records', 'now', 'now', 'completed', 7, '{"__type__":"datetime","__value__":"2020-01-01T00:00:02.944341+00:00"}', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802944682, 1577836802944682, NULL, NULL, NULL, NULL),
('records', 'patch', 'patch', 'completed', 8, 'true', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802944921, 1577836802944921, NULL, NULL, NULL, NULL),
('records', 'raises', 'step', 'failed', 6, NULL, '{"module":"builtins","qualname":"KeyError","bases":["builtins:LookupError","builtins:Exception"],"message":"''missing''","attributes":{},"args":[{"value":"missing"}],"frames":[["tests/release/workload.py",83,"<lambda>"]],"traceback":"Traceback (most recent call last):\n  File \"workload.py\", line 83, in <lambda>\n    ctx.step(\"raises\", lambda: shop.effect(\"raises\", {})[\"missing\"])\n                               ~~~~~~~~~~~~~~~~~~~~~~~~~^^^^^^^^^^^\nKeyError: ''missing''\n"}', 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802943292, 1577836802943292, NULL, NULL, NULL, 28),
('records', 'send', 'send', 'completed', 5, 'null', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802937318, 1577836802937318, NULL, NULL, NULL, NULL),
('records', 'transaction', 'transaction', 'completed', 2, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802926936, 1577836802926936, NULL, NULL, NULL, 43),
('replaced', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800706845, 1577836800706845, NULL, NULL, NULL, 22),
('replaced', 'proceed', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 0, 1577833200707761, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800707761, 1577836800707761, NULL, NULL, NULL, NULL),
('replaced_by_canvas', 'task-0', 'child', 'waiting', 1, NULL, NULL, 0, 0, FALSE, '04953706-2ef4-5f9e-b99f-db703fdc69b4', NULL, 'celery_durable.child.7622cbb77b998134c98760f7240cda45', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800740486, 1577836800740486, NULL, NULL, NULL, NULL),
('sleep', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802950981, 1577836802950981, NULL, NULL, NULL, 14),
('sleep', 'nap', 'sleep', 'sleeping', 2, NULL, NULL, 0, 0, FALSE, NULL, 1577840402951342, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802951536, 1577836802951536, NULL, NULL, NULL, NULL),
('sorter', '39', 'event', 'completed', 2, '{"number":39}', NULL, 0, 0, FALSE, NULL, NULL, 'letter', '[["number","$eq",[39]]]', 85, NULL, FALSE, FALSE, FALSE, 0, NULL, 82, '9ddc4fd9-49fa-4a5e-a663-0e264d3a69ab', 1577836802072610, 1577836802262547, 1577836802278881, NULL, NULL, NULL, NULL),
('sorter', 'begin', 'step', 'completed', 3, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802280304, 1577836802280304, NULL, NULL, NULL, 26),
('sorter', 'proceed', 'event', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 85, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802280697, 1577836802280697, NULL, NULL, NULL, NULL),
('sorter', 'sort', 'event', 'completed', 1, 'null', NULL, 0, 0, FALSE, NULL, NULL, 'sort', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, 83, '2b28bc4a-f007-4c14-a9b9-3c3a2b55dff1', 1577836802074030, 1577836800965904, 1577836802087694, NULL, NULL, NULL, NULL),
('speaker', 'begin', 'step', 'completed', 2, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800844144, 1577836800844144, NULL, NULL, NULL, 28),
('speaker', 'proceed', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800844827, 1577836800844827, NULL, NULL, NULL, NULL),
('speaker', 'speak', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800842199, 1577836800842199, NULL, NULL, NULL, 290),
('stream', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802952788, 1577836802952788, NULL, NULL, NULL, 11),
('stream', 'items', 'stream', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'item', '[]', 89, NULL, FALSE, FALSE, FALSE, 2, NULL, NULL, NULL, NULL, 1577836802953214, 1577836802953214, NULL, NULL, NULL, NULL),
('stream', 'items1', 'turn', 'completed', 2, '1', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 90, '07835cea-2fcb-476b-a1c1-5a79409e82b0', 1577836803055751, 1577836802957054, 1577836803065388, NULL, NULL, NULL, NULL),
('stream', 'items2', 'turn', 'completed', 2, '2', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 91, 'a721f51d-393c-458d-ab5b-ed0bfc482c81', 1577836803066611, 1577836803069717, 1577836803069808, NULL, NULL, NULL, NULL),
('stream', 'items3', 'turn', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836803105499, 1577836803105499, NULL, NULL, NULL, NULL),
('task_retry', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802958526, 1577836802958526, NULL, NULL, NULL, 11),
('timeout', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802974660, 1577836802974660, NULL, NULL, NULL, 28),
('timeout', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 1577840402975240, 'never', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802975240, 1577836802975240, NULL, NULL, NULL, NULL),
('undispatched', 'event', 'event', 'completed', 2, '"stored"', NULL, 0, 0, FALSE, NULL, NULL, 'undispatched', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, 94, '3fc0ddc7-0181-4aec-9e57-d068804f5602', 1577836803141066, 1577836802989511, 1577836804278905, NULL, NULL, NULL, NULL),
('undispatched', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802985972, 1577836802985972, NULL, NULL, NULL, 16),
('undoing', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802993474, 1577836802993474, NULL, NULL, NULL, 18),
('undoing', 'hold', 'step', 'completed', 2, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802993954, 1577836802993954, NULL, NULL, NULL, 13),
('undoing', 'holdundo', 'undo', 'retrying', 4, NULL, '{"module":"builtins","qualname":"ConnectionError","bases":["builtins:OSError","builtins:Exception"],"message":"not yet","attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"args":[{"message":true}],"frames":[["tests/release/workload.py",38,"flaky"]],"traceback":"Traceback (most recent call last):\n  File \"workload.py\", line 38, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, 1577840403094662, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836803097265, 1577836803097265, NULL, NULL, NULL, 18),
('undoing', 'never', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836802994298, 1577836802994298, NULL, NULL, NULL, NULL),
('values', 'begin', 'step', 'completed', 3, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800899544, 1577836800899544, NULL, NULL, NULL, 19),
('values', 'decline', 'step', 'failed', 2, NULL, '{"module":"tests.release.workload_0002","qualname":"DeclinedError","bases":["builtins:Exception"],"message":"declined with 51","attributes":{"code":{"value":51}},"args":[{"message":true}],"frames":[["tests/release/workload_0002.py",68,"decline"]],"cause":{"module":"builtins","qualname":"KeyError","bases":["builtins:LookupError","builtins:Exception"],"message":"''card''","attributes":{},"args":[{"value":"card"}]},"suppress":true,"traceback":"KeyError: ''card''\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"workload_0002.py\", line 68, in decline\n    raise DeclinedError(51) from KeyError(\"card\")\ntests.release.workload_0002.DeclinedError: declined with 51\n"}', 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800899041, 1577836800899041, NULL, NULL, NULL, 37),
('values', 'proceed', 'event', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800900238, 1577836800900238, NULL, NULL, NULL, NULL),
('values', 'values', 'step', 'completed', 1, '[{"__type__":"object","__value__":{"class":"tests.release.workload_0002:Shipment","fields":{"parcel":{"__type__":"object","__value__":{"class":"tests.release.workload_0002:Parcel","fields":{"weight":3}}},"tags":{"__type__":"root","__value__":{"class":"","fields":{"root":{"__type__":"set","__value__":["cold","fragile","urgent"]}},"as":{"steady":true}}}}}},{"__type__":"root","__value__":{"class":"","fields":{"root":{"__type__":"datetime","__value__":"2020-03-28T09:00:00+01:00"}},"as":{"zone":"Europe/Berlin","fold":0}}},{"__type__":"root","__value__":{"class":"","fields":{"root":{"a":2,"b":1}},"as":{"class":"collections:Counter"}}},{"__type__":"root","__value__":{"class":"","fields":{"root":{"b":1,"a":2}},"as":{"class":"collections:OrderedDict"}}},{"__type__":"root","__value__":{"class":"","fields":{"root":{"a":[1]}},"as":{"class":"collections:defaultdict","factory":"builtins:list"}}},{"__type__":"root","__value__":{"class":"","fields":{"root":[1]},"as":{"class":"collections:deque","maxlen":2}}}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800892987, 1577836800892987, NULL, NULL, NULL, 20);

INSERT INTO durable_store (id, oldest_revision, pruned, secret) VALUES
('a3b5a5f55f0d4c93923227e74344700b', '0001', NULL, '9a9961201fc03c4b283f3890e03c51786b2ffc93ae7af204d4eec5af6188f4b0');

INSERT INTO durable_subscriptions (execution_id, key, bucket, shape) VALUES
('0a29729c-2216-4e02-9a73-939bb3533001', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('203819d5-e8d0-455e-b8f6-3df5c8153516', 'items', '7e9e5ac30f2216fd4f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('203819d5-e8d0-455e-b8f6-3df5c8153516', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('62c92d7c-ec91-57a4-9847-f3aee7721a09', 'm', 'e31ab643c44f7a0e28cb2aa5c78fb0e32ad9b9a64ae4db2b', '["number"]'),
('873fbbb8-98fb-50c6-bc52-5f1e7e971962', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('a4a47d0b-b8a2-57f8-ba9a-2ebba299e766', 'm', 'e31ab643c44f7a0e28cb2aa5c78fb0e3a37bbbb0764cc5bf', '["number"]'),
('both', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('branches', 'first', 'a7937b64b8caa58f4f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('branches', 'third', 'b1e99324505bd32d4f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('c4e2f844-515a-5e95-95ad-6407c3a8bf9c', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('cancel_on', 'never', '6497e4b3d7bed1694f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('cancel_on', 'stop', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('chained', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('continued', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('detour', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('event', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('export-1', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('far-timeout', 'never', '6497e4b3d7bed1694f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('filtered', 'paid', '268ad70eb5bc4737af6644e7b1667a7d1fef510cf30bff38', '["order.id"]'),
('filtered', 'paid', '268ad70eb5bc4737af6644e7b1667a7d21464c9498130dbe', '["order.id"]'),
('held', 'knock', '392245974134021a4f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('inbox', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('labelled', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('lock-1', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('oracle', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('oracle', 'questions', '1f5087db919ced5c4f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('race', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('race', 'never', '6497e4b3d7bed1694f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('records', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('replaced', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('sorter', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('speaker', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('stream', 'items', '4a33eacd5fa65f2b4f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('timeout', 'never', '6497e4b3d7bed1694f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('undoing', 'never', '6497e4b3d7bed1694f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('values', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]');

INSERT INTO durable_tickets (id, gate, execution_id, key, holder, status, gates, line, place, family) VALUES
('3ba8dced2e729b169f9faf6a3f92436b811ab251d5439045', '8533126baaeaab249801047ff6bd6e1e19f9f501cb91cc16542d1da014475b1c', 'call-2', 'call', 'step', 'waiting', '8533126baaeaab249801047ff6bd6e1e19f9f501cb91cc16542d1da014475b1c', '89a969768e501dabcedb7806e6f9f84c9fb55eecb0c9f0230eea44d487e09415', 1577836800490040, '89a969768e501dabcedb7806e6f9f84c9fb55eecb0c9f0230eea44d487e09415'),
('3c74922e6974e1277da9b2e213d747ac83878602b2dd889d', '102233e88ac83fe6edba96e2a47d128c354ed573b3e77c0e9fd8c8fe0c12caeb', 'lock-2', 'lock', 'block', 'waiting', '102233e88ac83fe6edba96e2a47d128c354ed573b3e77c0e9fd8c8fe0c12caeb', 'ce3895e204e7744996903c2dfed1fe6232fe35883f704c8540e79e8106d79418', 1577836800412913, 'ce3895e204e7744996903c2dfed1fe6232fe35883f704c8540e79e8106d79418'),
('3de4ec6d5e4c94ccfda09396788b43cca6f5741579521976', '102233e88ac83fe6edba96e2a47d128c354ed573b3e77c0e9fd8c8fe0c12caeb', 'lock-1', 'lock', 'block', 'held', '102233e88ac83fe6edba96e2a47d128c354ed573b3e77c0e9fd8c8fe0c12caeb', NULL, 1577836800329623, NULL),
('9acc8ca248e323795b3afd0b5128409d9bd82724664ec6c6', '7fe3f9050056dfc5b70b70cf9838b26d524c6bb8450053344950b6d29b52afcb', 'export-1', 'task', 'task', 'held', '7fe3f9050056dfc5b70b70cf9838b26d524c6bb8450053344950b6d29b52afcb', NULL, 1577836800060613, NULL),
('fb4a445769f1c4eeacf5b4fe7379466d91d2eb8c3160716b', '7fe3f9050056dfc5b70b70cf9838b26d524c6bb8450053344950b6d29b52afcb', 'export-2', 'task', 'task', 'waiting', '7fe3f9050056dfc5b70b70cf9838b26d524c6bb8450053344950b6d29b52afcb', 'ba169674d1d59ea90e40ff9d618b2628f34365b42ef152f711a8dfad3823d39e', 1577836800292147, 'ba169674d1d59ea90e40ff9d618b2628f34365b42ef152f711a8dfad3823d39e');

INSERT INTO durable_triggers (task, event, filter, route, canvas, seen_at, limits, labels, merge) VALUES
('mall.echo', 'echo', '[]', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{},"whole":1}', '{"ignore_result":false}', 1577836803132596, NULL, NULL, NULL),
('triggered', 'opened', '[]', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{},"whole":1}', '{"ignore_result":false}', 1577836803132388, NULL, NULL, NULL);

