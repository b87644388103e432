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

INSERT INTO durable_store (id, oldest_revision) VALUES ('501610303a6547ec8bff76d30699b5d0', '0001');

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
('5f6977a64634ddf012944d1e69258eaa65001facd36f4529d8255dd2a1062571', 1577836800082560, '5d7963c4f471e1421c30505bd3e74ef291a7fcedfcd25b57');

INSERT INTO durable_batch_items (execution_id, position, start_id, item) VALUES
('2b12bc49-44cb-4749-afed-a226e3d23750', 1, '0880d32b-c507-406c-982e-217deddc5333', '2');

INSERT INTO durable_events (seq, identity, send_id, event_id, name, addressee, payload, size, checked, status, error, fanned_bucket, fanned_execution, sent_at, due_at, headers, start) VALUES
(1, '878de7248b85eeab3d4a35d463f07d528de46a20d90a39afd3f00f8994e0445a', 'end-0', 'end-0', 'celery_durable.child.b04443a9fdd7764a1dad0571782a2a07', 'b7c0672b-268f-5abf-83f1-15861f867e7e', '{"result": "\"plain\"", "error": null}', 38, TRUE, 'dispatched', NULL, NULL, NULL, 1577836800170177, NULL, NULL, NULL),
(2, 'b0e73c4249c7383258e132a25a6b0b89f3d6f9faa725cba3c1f8d6f78beed441', 'cede92af-9f27-4fea-9e31-bb485a9476f3', 'cede92af-9f27-4fea-9e31-bb485a9476f3', 'open', 'e39f8883-f331-4db0-a167-48b7723c0263', 'null', 4, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800242984, NULL, NULL, '{"id": "e39f8883-f331-4db0-a167-48b7723c0263", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{\"is_first\":true}}", "fingerprint": "08544f03b8fadf01364c5fcd209298ecfc46a86c65a1067308d17ea2c6d9dfbc", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"e39f8883-f331-4db0-a167-48b7723c0263\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{''is_first'': True}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(3, '0375f714541b91504c77df2313c0df30c01b31f7515a483401e636d00019faf0', '0e356883-7e76-4890-98ef-ee8e696b534c', 'add-0', 'add', 'fcf41ec3-b7c3-4bda-8219-9604d4f33d20', '0', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800248527, NULL, NULL, '{"id": "1a991320-e3e0-4438-81fa-baf44732db12", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"1a991320-e3e0-4438-81fa-baf44732db12\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(4, '1c4f664535981cf31366b00cf06a57f14c468ccaa6bbc4b3c351d866d4cf4e3d', 'd6664fd0-518d-4ef2-bb67-d5a1e5ad5af9', 'd6664fd0-518d-4ef2-bb67-d5a1e5ad5af9', 'letter', 'sorter', '{"number":0}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836800249715, NULL, NULL, NULL),
(5, '6bbf848402b51daf03dd9110d9039781a2359dfc7d30dac8b8f81721616e43e9', '146f982a-be7c-4be7-8da0-d9ebefb03648', 'add-1', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '1', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836800253902, NULL, NULL, '{"id": "10bb4ec5-f899-4ec3-ba36-a800f8fa27d5", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"10bb4ec5-f899-4ec3-ba36-a800f8fa27d5\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(6, '1805a3d052d53cb950be647cfb641e2e1ec255059375245cfe74cc685c959f10', '6316c8d0-51a9-476b-b649-c8032b806c98', '6316c8d0-51a9-476b-b649-c8032b806c98', 'letter', 'sorter', '{"number":1}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836800255664, NULL, NULL, NULL),
(7, '8fd72aa9e0222df1377d863542b2f89eb4c2f3d5a170395396cbeffa7e362a1e', '5a521d38-8739-4b83-83a9-9ec27a1f3c19', 'add-2', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '2', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836800257735, NULL, NULL, '{"id": "5c771748-29e2-44e7-8728-a9a91e8f14b2", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"5c771748-29e2-44e7-8728-a9a91e8f14b2\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(8, 'a62089a9cf22da17742e7d481d8910a277e4f6512de03360c148f525d3cb9986', '18efdcb2-f19a-4a6e-a13d-acae14967bb4', '18efdcb2-f19a-4a6e-a13d-acae14967bb4', 'letter', 'sorter', '{"number":2}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836800258565, NULL, NULL, NULL),
(9, 'd72b4424c23e41412dedd19b2b92d49ddc70be553e426a0c5baf568097ca8a85', '2a00d32b-7ef1-4cdb-9232-1acd77004640', 'add-3', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '3', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836800260028, NULL, NULL, '{"id": "10e7c04b-93ba-4956-8f54-ee51ff97626a", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"10e7c04b-93ba-4956-8f54-ee51ff97626a\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(10, '6446abe715a6c4c4649c40ff29203538572698429212549ea8cfd973e32aa42e', '1c47633a-155e-4fa7-827c-eb36064e1c76', '1c47633a-155e-4fa7-827c-eb36064e1c76', 'letter', 'sorter', '{"number":3}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836800260761, NULL, NULL, NULL),
(11, 'dcd08cc12df90d95c0155b625611c335765e6f1ce881df893e276cc7626330f6', '78de9f22-1440-48e0-a633-26ee3d9a02d2', 'add-4', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '4', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836800262178, NULL, NULL, '{"id": "e10782f4-6d56-4beb-ba59-6ab5a515a6fe", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"e10782f4-6d56-4beb-ba59-6ab5a515a6fe\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(12, '4850581c991a5eb8f9e3d79065dceeead9eb8e1b8442145626b8cec720e66c4c', 'bc51e73e-536c-47ab-8543-ecba74b06aa3', 'bc51e73e-536c-47ab-8543-ecba74b06aa3', 'letter', 'sorter', '{"number":4}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836800263133, NULL, NULL, NULL),
(13, '7103715269eec97f13812abc5f21b6a8625fd77701b2c02f19bbd6ef5b49e477', '3a1d3c8e-f21d-45ec-8d87-56f7262d7c23', 'add-5', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '5', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836800264444, NULL, NULL, '{"id": "f3a1c1ad-370e-4894-953d-f882a803fc98", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"f3a1c1ad-370e-4894-953d-f882a803fc98\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(14, '7ab566c28332aadbf859bd921f1615b9c34edd2ba9ee11ea65885a0c3619e5bd', '2debadcc-0e52-47fa-ab4b-50acf8eb11d3', '2debadcc-0e52-47fa-ab4b-50acf8eb11d3', 'letter', 'sorter', '{"number":5}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836800265172, NULL, NULL, NULL),
(15, 'f764b18a7fd5b800b2509a21dd1c57b0a07d592da5e8da40583c1d4d456a2ed5', 'ba6d32cc-b435-4e84-9b0f-88078aba6ffc', 'add-6', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '6', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836800266503, NULL, NULL, '{"id": "404837c6-3526-4dca-98a1-68650af1c164", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"404837c6-3526-4dca-98a1-68650af1c164\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(16, '7e1c91613568cbe3cd7c935d7c853cc9fa06e711af429368c1d3fbdb075e9c84', '1628071c-7f19-4160-8328-46a688b19487', '1628071c-7f19-4160-8328-46a688b19487', 'letter', 'sorter', '{"number":6}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836800267234, NULL, NULL, NULL),
(17, '194f2f90b744b8ede098828412d037d5aaa5794b8688b2c9a53ccd37aee92017', '834e2b54-5df8-4906-925d-0610b846ec78', 'add-7', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '7', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836800268510, NULL, NULL, '{"id": "0d00084c-b9ae-492f-9ea1-6232bcb16182", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"0d00084c-b9ae-492f-9ea1-6232bcb16182\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(18, '63fc1c0bade887c483d018a8fb0cb0f8d627fb9d2bae93f52da67a2cb4925fb5', 'c6e8443a-ae06-44e8-a640-ac8ec0d32a87', 'c6e8443a-ae06-44e8-a640-ac8ec0d32a87', 'letter', 'sorter', '{"number":7}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836800269241, NULL, NULL, NULL),
(19, 'b1e23067f221ea57d431f46a77d0de9c8a47fe99a9e4990d41bd475c55ba7014', '16e2452b-3730-430e-80ff-e74cf80c8367', 'add-8', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '8', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836800270562, NULL, NULL, '{"id": "49c39e7e-a12d-4b2a-afc8-74c17627a27c", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"49c39e7e-a12d-4b2a-afc8-74c17627a27c\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(20, '14b39335652ddc494979a9c181a1b8949a0453762e508af34e0734063f39cf19', 'a24eda37-f984-4940-a6e3-97a908b6b6a2', 'a24eda37-f984-4940-a6e3-97a908b6b6a2', 'letter', 'sorter', '{"number":8}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836800271284, NULL, NULL, NULL),
(21, '15f3e257f43a2d13d401ba3eb873f819db6a721f97f087d925c081becf0381c5', '25761355-a60d-40b1-829e-06e89d62b827', 'add-9', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '9', 1, FALSE, 'buffered', NULL, NULL, NULL, 1577836800272664, NULL, NULL, '{"id": "0c6c578d-67a7-4fa5-8c1e-6f179ecc5d81", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"0c6c578d-67a7-4fa5-8c1e-6f179ecc5d81\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(22, 'eeaefff9a44dcc830b2ed6c301109638459ef5d48ca6bfab58eb8d6bb31052e1', '88b60243-acc2-45d3-b6b6-bddd0d1c1941', '88b60243-acc2-45d3-b6b6-bddd0d1c1941', 'letter', 'sorter', '{"number":9}', 12, FALSE, 'buffered', NULL, NULL, NULL, 1577836800273437, NULL, NULL, NULL),
(23, 'f1a01e15189b6ebd7f8f4662282396d5649cd48616a06c6162c43f44a04c111d', '87e47b1c-d0e3-49da-917a-b1faaee8e7f5', 'add-10', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '10', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800274771, NULL, NULL, '{"id": "857ea4ba-591f-40ef-b11f-6940ae118226", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"857ea4ba-591f-40ef-b11f-6940ae118226\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(24, '45d70db962f838b6e89030b2cb922e3db4078cf203736ddf14b5ba9287669720', '3e26c31f-04d3-4a58-a1be-51568e2a4a16', '3e26c31f-04d3-4a58-a1be-51568e2a4a16', 'letter', 'sorter', '{"number":10}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800275492, NULL, NULL, NULL),
(25, 'b1a5a1611e83698364278d1111e36de514d2a021d00eef807181df7b4a52d921', 'ff85e679-cfbd-4c12-bbc0-1d39f69884d2', 'add-11', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '11', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800276744, NULL, NULL, '{"id": "f3698891-afde-47ce-a9d1-7c5372b1376e", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"f3698891-afde-47ce-a9d1-7c5372b1376e\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(26, '9b74a8d4f6aa150b68702bc42dad0c7b65a905afdca2624648e2f4a0b63b5b71', '097f5a39-996d-4dbf-9c6c-495560f0af88', '097f5a39-996d-4dbf-9c6c-495560f0af88', 'letter', 'sorter', '{"number":11}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800277452, NULL, NULL, NULL),
(27, 'cdce2bb88ec84078e27853f8100f47e01c45be42dc30b69c5b0d16377dfe04f1', '6571ae5a-0a98-4de1-8d43-f9c4cc7524bb', 'add-12', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '12', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800278768, NULL, NULL, '{"id": "4f0953e7-786b-4c71-95d9-28e68faf7914", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"4f0953e7-786b-4c71-95d9-28e68faf7914\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(28, 'b12937a1cc4b785605a9b3063f7fdddf6b0e907c87fc48b2d17765fc7f187a64', 'f1b8329e-decd-4983-a9b7-4672ae325d94', 'f1b8329e-decd-4983-a9b7-4672ae325d94', 'letter', 'sorter', '{"number":12}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800279493, NULL, NULL, NULL),
(29, '8780ac83bcd845143020c5ebd00930fdfb8d19f656c638a89a90279217493aca', '5559ce25-2cbe-4c1d-9849-9d472f5f68e8', 'add-13', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '13', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800280744, NULL, NULL, '{"id": "e9caab13-3bd7-4d8d-8c6e-9f4d710c4ef2", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"e9caab13-3bd7-4d8d-8c6e-9f4d710c4ef2\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(30, '731e08a00d1d6a5ba43188baa3cc11c02ec08af93e5ef214ceb4e57c1a07f18e', '4c2916af-cc5e-4294-b887-4ad0d2501b23', '4c2916af-cc5e-4294-b887-4ad0d2501b23', 'letter', 'sorter', '{"number":13}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800281520, NULL, NULL, NULL),
(31, 'a734eb78d99c48c4eb3569aa620fe85209b908992fada3584bb81a7f64fe1c5c', '9b5d6670-ed35-4cb4-8591-0516d3a5248a', 'add-14', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '14', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800282892, NULL, NULL, '{"id": "3a61d1fa-b66e-4fcd-9a43-55bf163fb776", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"3a61d1fa-b66e-4fcd-9a43-55bf163fb776\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(32, '31de5bc5c9024a6ffc46ca9d68e5b803a657ecfdf56295e7acd4fb4191dd9348', '1e307775-8b41-4655-abcd-cf1b8584e571', '1e307775-8b41-4655-abcd-cf1b8584e571', 'letter', 'sorter', '{"number":14}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800283668, NULL, NULL, NULL),
(33, 'fc280cb5da2741d58d546bdac021ee94874b999a3e56b19901372fffe55a547b', '0c8dc9ba-1cbb-4bdb-8ca6-643267ad8fc2', 'add-15', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '15', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800284928, NULL, NULL, '{"id": "92de5026-aad1-43e1-bd84-168da03db950", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"92de5026-aad1-43e1-bd84-168da03db950\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(34, '281160e05a13c7384ab1d5f22015af9ee02a5b300f1e50e90b50dfbdea537427', '90ff4d59-4642-46cf-8a38-97b6c7ecbed2', '90ff4d59-4642-46cf-8a38-97b6c7ecbed2', 'letter', 'sorter', '{"number":15}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800285634, NULL, NULL, NULL),
(35, 'e64cc9afffd576c9640d33585e86e6a4d0932819832317231008f30361d40890', '883f4042-6508-4e94-b2f6-f7b7f88fe4a4', 'add-16', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '16', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800286950, NULL, NULL, '{"id": "abc626ef-99b9-411a-af94-df7b28fadd3e", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"abc626ef-99b9-411a-af94-df7b28fadd3e\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(36, 'c30b245db0288f3c93c53b69e2386920d994b842ffcddedb7b570920c84ea931', '7b761d86-d701-4601-8cc4-02d34e85abad', '7b761d86-d701-4601-8cc4-02d34e85abad', 'letter', 'sorter', '{"number":16}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800287767, NULL, NULL, NULL),
(37, '04b3d1810c2483197f0d4df62e297e932bb7e96842ed4d534715c6252e3b7116', '9351871b-554a-49cd-af99-d0bdcbe4bae7', 'add-17', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '17', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800289010, NULL, NULL, '{"id": "6abac6a4-ae3d-455b-92c3-5d5ec6e8b35e", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"6abac6a4-ae3d-455b-92c3-5d5ec6e8b35e\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(38, '4ecccbcfd20770cca8adc25b3aa8690bbe73a1f5fb1bb03ffbf3e3c3eee70fdf', 'fb5595ee-e4f1-472a-84fa-ea582e3e06e6', 'fb5595ee-e4f1-472a-84fa-ea582e3e06e6', 'letter', 'sorter', '{"number":17}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800289709, NULL, NULL, NULL),
(39, '87aae19db8476dc0b376387259f1c70ef9bb531f6a4b0a295701c862eab7e73b', '8f6d28e3-8763-462d-8156-1c09f78169de', 'add-18', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '18', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800291034, NULL, NULL, '{"id": "fe39a512-6305-42d9-920f-b334e7cacdc7", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"fe39a512-6305-42d9-920f-b334e7cacdc7\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(40, '237527234f58ec55dd847cfdb55d0c802f2c7cbf21ed96e375f8cfb8355b63a9', '2a06f4af-6daa-4e7e-8bea-8d2a870b809c', '2a06f4af-6daa-4e7e-8bea-8d2a870b809c', 'letter', 'sorter', '{"number":18}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800291817, NULL, NULL, NULL),
(41, 'be2071bdf79a4d832f5f8fb6c01ce99cd89ee03da0fd58b4001c9c1de13fe081', 'ff5d9475-c3c7-4b78-8360-c950a9795650', 'add-19', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '19', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800293190, NULL, NULL, '{"id": "0b6629f6-24f5-4726-803c-1f283f6083fd", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"0b6629f6-24f5-4726-803c-1f283f6083fd\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(42, '58b575759b62f9b91a4f7509d55b3edb9fbd20aecde8259ce2c18afb9f41b508', '0af5fc3b-b0ef-4663-96f1-e78319bcbf20', '0af5fc3b-b0ef-4663-96f1-e78319bcbf20', 'letter', 'sorter', '{"number":19}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800293950, NULL, NULL, NULL),
(43, '82eee59c8216ef8e31d6188fcfc791391a766b98edc29e7ead0429687e78ab7e', '16a18dce-d97a-4b6c-a2b6-c5c05f37df44', 'add-20', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '20', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800295259, NULL, NULL, '{"id": "c317203d-f902-40d2-a4a1-4400af5b4e0e", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"c317203d-f902-40d2-a4a1-4400af5b4e0e\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(44, '1281b9731673dbf7e7b6e8b77e2a52787d664065b67bb17073bc1e0cb9b66383', 'bfcb078c-c7a7-4006-ae21-1509a133cbdf', 'bfcb078c-c7a7-4006-ae21-1509a133cbdf', 'letter', 'sorter', '{"number":20}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800295956, NULL, NULL, NULL),
(45, 'b808ee2a0627c4b96a7574fc5406d5b2d06e1ca010b406ff485c1d1686a4dae7', 'ae9eb220-6945-4331-812a-98484fdc8d36', 'add-21', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '21', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800297200, NULL, NULL, '{"id": "eb03a6bf-7c3c-48a8-8412-b22772c1114c", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"eb03a6bf-7c3c-48a8-8412-b22772c1114c\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(46, 'ddef14a413d11d04d776867ffd0f93be6f4d86b521e026cbce7e796bd59eb85f', 'fcdbe31b-837a-4531-8343-b88a9b9e7dee', 'fcdbe31b-837a-4531-8343-b88a9b9e7dee', 'letter', 'sorter', '{"number":21}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800297894, NULL, NULL, NULL),
(47, 'dc260de6ec27cb9735fd385a73e0e7aa6c48dfa69a028f03a5c58db68d31f8f9', '20ecc879-8e64-42bc-b6ef-7f84c0f3fc76', 'add-22', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '22', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800299175, NULL, NULL, '{"id": "223df0d0-021b-42be-8593-4bd345d90b42", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"223df0d0-021b-42be-8593-4bd345d90b42\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(48, 'c521a3fe81941752e460e819a0c98fe1052d9522d1c904ba7e295d971de8f83d', '0a63db1b-33ea-4135-a6aa-be2dc74ae649', '0a63db1b-33ea-4135-a6aa-be2dc74ae649', 'letter', 'sorter', '{"number":22}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800299877, NULL, NULL, NULL),
(49, '3b4797bc2f8b377429e27c6190acc3be5249ab31ddbd7a42967762a3ad41f840', '2dbd0606-e98f-4343-894f-5103dfe29ee0', 'add-23', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '23', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800301098, NULL, NULL, '{"id": "b3fe039b-8076-4bb0-a4f2-fbe92999d768", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"b3fe039b-8076-4bb0-a4f2-fbe92999d768\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(50, '0690e1d9639eab7ee7e4b8f515b0a7fa1cab53c691522b8b4e88ec1ad7d7c83a', 'd6c124d2-b147-42d3-adbe-f638fb46cba1', 'd6c124d2-b147-42d3-adbe-f638fb46cba1', 'letter', 'sorter', '{"number":23}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800301914, NULL, NULL, NULL),
(51, '1ffaa5f8e8b9b189ad3c52bdc062855e76d333097ad304256c0ed25a3d30e490', '1abc2100-4542-4239-8ba3-20e08e278f77', 'add-24', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '24', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800303270, NULL, NULL, '{"id": "2ed34eed-2856-40ee-b46b-c6a004346df2", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"2ed34eed-2856-40ee-b46b-c6a004346df2\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(52, '4cadbdfd61477e17d88db8e99164a2cd336be274a361b998ab791936b63eeb1e', '8dd47bfe-6f34-4f81-8756-cf3a9c39eb0c', '8dd47bfe-6f34-4f81-8756-cf3a9c39eb0c', 'letter', 'sorter', '{"number":24}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800304022, NULL, NULL, NULL),
(53, '3a08381522ff24c20248115e13dedcff56348ac4a1ae41b8c23943b276488d66', '2b557284-5dc8-49ec-b3ee-9552c4052bf5', 'add-25', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '25', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800305330, NULL, NULL, '{"id": "e7bb8096-1b8b-4e50-a933-78abd386878b", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"e7bb8096-1b8b-4e50-a933-78abd386878b\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(54, '3d62d38e83c7f9479ac78d2358b41c4983302c3394e1bddba020e70322011e42', 'ad7b5599-493e-4b0b-9078-87e815f09262', 'ad7b5599-493e-4b0b-9078-87e815f09262', 'letter', 'sorter', '{"number":25}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800306026, NULL, NULL, NULL),
(55, 'a02ceb4a2d978a8b075a646e9c5d0b8cb0d84499598b6b00b599ade6b7eec8e1', 'bec3d685-4776-463b-8535-b9c0d424fe70', 'add-26', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '26', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800307312, NULL, NULL, '{"id": "6821177f-ad9a-42cf-a45d-75abea94f5f4", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"6821177f-ad9a-42cf-a45d-75abea94f5f4\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(56, '41c7e7592687af4e1f8edc0e5ae1a2da12aaa9fdafb120f1c91c8f6a55a379da', '94b28d6f-2208-40f7-ab26-f5a24561f307', '94b28d6f-2208-40f7-ab26-f5a24561f307', 'letter', 'sorter', '{"number":26}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800308114, NULL, NULL, NULL),
(57, '4221e76697df88a913a9ba59c5d89bf97d83b29449d9fe09212b5248742122c3', 'f43623a6-c3dd-48bb-98a2-60b1996696ff', 'add-27', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '27', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800309341, NULL, NULL, '{"id": "73a643fc-b28b-403d-a1b4-d85abf88bdee", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"73a643fc-b28b-403d-a1b4-d85abf88bdee\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(58, '3a79c880ff0a8d15eacb9450b44dd45f0617119d5cded08374c192ef69b0e0af', 'd5d177bf-0f1e-4bdd-b3dc-9e780c8916a2', 'd5d177bf-0f1e-4bdd-b3dc-9e780c8916a2', 'letter', 'sorter', '{"number":27}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800310135, NULL, NULL, NULL),
(59, '49313e393285644b0af3213e85ec76b2be9821bf8503e8554ed8353f9eeb6d45', '1fbe9114-ae5e-4472-8a19-8c1fd2435b7e', 'add-28', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '28', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800311439, NULL, NULL, '{"id": "fe0c698e-bf1f-45f9-b3cc-f16e0209c857", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"fe0c698e-bf1f-45f9-b3cc-f16e0209c857\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(60, '28c4cae2352e570267f4161985750228cb9aabfc887883b743d41898f2b68ed0', '90478f71-c736-41c9-aeee-71d7457f9e3a', '90478f71-c736-41c9-aeee-71d7457f9e3a', 'letter', 'sorter', '{"number":28}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800312166, NULL, NULL, NULL),
(61, '1da2d299fd0d04b2a8ddde952e36c1a52f6c172afc90350f3c32a97be7ed1046', '54e5f9b0-59a9-4808-b53c-6b020c32a7c9', 'add-29', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '29', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800313541, NULL, NULL, '{"id": "7859e59a-ca14-4cfe-a32c-2bdb6baa0ba4", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"7859e59a-ca14-4cfe-a32c-2bdb6baa0ba4\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(62, '95fc6ee47ad66aaec83ca9b5498985b2cf6413881fc70cf3cc69b9addde075e9', 'd17f9137-118d-4279-bbdc-237fa3501f31', 'd17f9137-118d-4279-bbdc-237fa3501f31', 'letter', 'sorter', '{"number":29}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800314352, NULL, NULL, NULL),
(63, '313a6e50fc2679b80f304a2ac1d502aa7a19cc4f9bb9060d8c42b793110578f1', '258c2bbb-9195-4177-b236-23dc938c92f7', 'add-30', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '30', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800315596, NULL, NULL, '{"id": "8e6dab4d-96f6-4400-afd5-b5465d8bb3d6", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"8e6dab4d-96f6-4400-afd5-b5465d8bb3d6\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(64, '7e91fe426ff2428a266aeae253590bfc1ec13dd4e5f112bfd5e6fd1a997d5db3', 'bfdb5011-e8b0-4196-b9a1-e6ce0813ed4b', 'bfdb5011-e8b0-4196-b9a1-e6ce0813ed4b', 'letter', 'sorter', '{"number":30}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800316289, NULL, NULL, NULL),
(65, '7d5e01e9469a428afe2c366761f78cb4840fa6580908ccd846013fbcb7977d61', '28f3e97e-2f74-440b-a351-116fd93f0d5c', 'add-31', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '31', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800317516, NULL, NULL, '{"id": "f4066f8c-a2b3-4eb6-8e72-1319f96707bc", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"f4066f8c-a2b3-4eb6-8e72-1319f96707bc\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(66, 'b208b628df44b53ca414e72cb6289387dfa6f489b850210e7a103deb0b171d78', '74944796-811e-4033-a7d1-41022be3a0f2', '74944796-811e-4033-a7d1-41022be3a0f2', 'letter', 'sorter', '{"number":31}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800318362, NULL, NULL, NULL),
(67, '963b9d05d5b846486b944efc83d2ac0ae863889a8d049ef4809bd65f00561e2b', '2e2a60f6-961e-410c-846a-aa5454b89038', 'add-32', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '32', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800319607, NULL, NULL, '{"id": "b4cbaa7d-69a2-49fe-b7ba-024baa6486a3", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"b4cbaa7d-69a2-49fe-b7ba-024baa6486a3\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(68, '3b55078c267b2af5bf3542f4a585f7a0362d5a1e5d0d9c94c784dde99f7eab82', '4ea3cee6-31ff-4234-9af9-6a0e21287913', '4ea3cee6-31ff-4234-9af9-6a0e21287913', 'letter', 'sorter', '{"number":32}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800320402, NULL, NULL, NULL),
(69, 'e1bc2046147f01de34cfd921f2906db9ec97c0e9c7ac460d8f131ee0db77887f', 'a4929bbd-2356-4458-ae0f-44e031fbe09f', 'add-33', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '33', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800321701, NULL, NULL, '{"id": "c4796d7e-17d9-41b1-a1c3-3d338fac318a", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"c4796d7e-17d9-41b1-a1c3-3d338fac318a\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(70, 'fbadc717ace6b6f71dd1219c255da545f6508558d68fac9b6797d327f09cee47', 'a30c44ab-76cd-4948-8237-8085dec13a0e', 'a30c44ab-76cd-4948-8237-8085dec13a0e', 'letter', 'sorter', '{"number":33}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800322471, NULL, NULL, NULL),
(71, '119408a9374669c37c2fcaa69ebce7b678155ed657baf1ccedc6852b1df4477e', 'abbf2bda-66c9-4198-a7b0-2478b2e5f5c7', 'add-34', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '34', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800323773, NULL, NULL, '{"id": "6096ed98-651c-45d5-96a0-220dc53f30bf", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"6096ed98-651c-45d5-96a0-220dc53f30bf\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(72, 'a60e4a26a543f6f8136528f566212f1939525a5708498cec9d9a91c46e11b117', '47dc5ed8-3659-4034-ac55-e20db918aee1', '47dc5ed8-3659-4034-ac55-e20db918aee1', 'letter', 'sorter', '{"number":34}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800324512, NULL, NULL, NULL),
(73, 'e20cd78caa0123e290f869c34999e275f04b29dd80c9d74aeeaf0ddbdee689d2', 'b8635624-8459-4769-81e5-ca0e49c671fa', 'add-35', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '35', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800325733, NULL, NULL, '{"id": "c1267c86-3444-45a8-973a-3aa2ad37962d", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"c1267c86-3444-45a8-973a-3aa2ad37962d\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(74, 'efb65f882e7d4b52c482217f22bfe76354a9c2800fda58173ab5ee50f5a1ffad', 'dfb928db-2424-446c-97d3-4cf005119304', 'dfb928db-2424-446c-97d3-4cf005119304', 'letter', 'sorter', '{"number":35}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800326536, NULL, NULL, NULL),
(75, '0342585da5cdd2a856e95970819ea501bb9f3869ff2bff13780dd6d69a365033', '9cf73d2b-a18a-402a-a881-1caf4bc8a66c', 'add-36', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '36', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800327767, NULL, NULL, '{"id": "d787fb68-9af4-4df6-b096-34825967ccd3", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"d787fb68-9af4-4df6-b096-34825967ccd3\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(76, '802aedf9f7e35d0932ebce24d3488f070fbbcc933c068cd5592414594216c531', 'ce330669-51a9-4380-881e-170e939d6f5f', 'ce330669-51a9-4380-881e-170e939d6f5f', 'letter', 'sorter', '{"number":36}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800328535, NULL, NULL, NULL),
(77, '315c88b95e38b6484f297c3de355f520ad10b7c4d7a8e92e67bd95a2874f8bcd', 'fe27ca7e-f62f-4b6a-9999-a38244f914c6', 'add-37', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '37', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800329763, NULL, NULL, '{"id": "fabb51f6-eb32-450e-a589-613c77a16a2d", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"fabb51f6-eb32-450e-a589-613c77a16a2d\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(78, '43623c69c00d75618dd729af6151a78bb89a221d06a7c6c18b5672dec32f19bb', 'ca22954b-15b4-4c44-b84b-81c43acc9271', 'ca22954b-15b4-4c44-b84b-81c43acc9271', 'letter', 'sorter', '{"number":37}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800330516, NULL, NULL, NULL),
(79, '8270e057d8f18475188bfe68c33918ae8d6d070f9ea78eb1691e8e952227cafd', '760bcdd1-cbc0-4366-9dfe-6af8af6077e8', 'add-38', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '38', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800331807, NULL, NULL, '{"id": "d93d9670-d426-4a7a-b23b-f9533785f504", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"d93d9670-d426-4a7a-b23b-f9533785f504\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(80, '0566979d5553795b96eac1374fc794e871e9b902fca8fdc3f53a34f5c0259dea', 'dc978f71-dca5-47a3-8462-079c34d8b7f8', 'dc978f71-dca5-47a3-8462-079c34d8b7f8', 'letter', 'sorter', '{"number":38}', 13, FALSE, 'buffered', NULL, NULL, NULL, 1577836800332510, NULL, NULL, NULL),
(81, '358cb3b61c7a00bf70aa5120609c39598a9bf4c20b2664074dcc545c4dd2ca65', '406a28de-433f-4926-a1a1-33f976de1537', 'add-39', 'add', 'celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d', '39', 2, FALSE, 'buffered', NULL, NULL, NULL, 1577836800333799, NULL, NULL, '{"id": "77096b44-f1bb-479c-817a-16797ee0cc3a", "task": "mall.cart", "arguments": "{\"args\":[\"ada\"],\"kwargs\":{}}", "fingerprint": "7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"77096b44-f1bb-479c-817a-16797ee0cc3a\",\"timelimit\":[null,null],\"argsrepr\":\"(''ada'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d\"}", "demands": [], "labels": {"user": {"7ea7285bf3096de03e1162e239a7ccf4f302c47b3f079ce4d648611b6edacaad": "\"ada\""}}, "not_before": null}'),
(82, 'e86efda68090624703c9d50f31824cd32d7e0ca85532ae3b01a2e8abd49f29a1', 'f7253f95-8372-48d0-868c-b178d820dc90', 'f7253f95-8372-48d0-868c-b178d820dc90', 'letter', 'sorter', '{"number":39}', 13, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800334630, NULL, NULL, NULL),
(83, '1a322ae69d16ae6d2be692a601f8f0fc8a9e8e1cd84a4f6dcab5787a82080f40', 'ca7d2b88-41ce-42ba-b7dc-8c2bd69a2aae', 'ca7d2b88-41ce-42ba-b7dc-8c2bd69a2aae', 'sort', 'sorter', 'null', 4, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800335338, NULL, NULL, NULL),
(84, '457ae31ce71477b242dcf73d69458bf8a5d32d85dab35669300f94877c780a9a', '37925c4c-9dc4-43b8-a066-5d13df1c4578', '37925c4c-9dc4-43b8-a066-5d13df1c4578', 'second', NULL, '"second"', 8, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800339573, NULL, NULL, NULL),
(85, '0fdd115f90856528c53e6daf1e92d09588bf7863f98845966b3f434b5cb4fc00', '406c52a0-d407-4231-84b8-5783fee0c510', '406c52a0-d407-4231-84b8-5783fee0c510', 'member', NULL, '{"number":1}', 12, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800348444, NULL, NULL, NULL),
(86, 'f5d6555d700b15b5bd5f79cb3c3dbfb7b946ad47f67ec57d1308c9777885e793', 'end-0', 'end-0', 'celery_durable.child.960ecfd2bc65da0020c5a92a8f532180', 'mapper', '{"result": "\"member\"", "error": null}', 39, TRUE, 'dispatched', NULL, NULL, NULL, 1577836800383791, NULL, NULL, NULL),
(87, '8e4a315af14e976c40e4a1290b13a07d0d5d10a6a906781d3473f52473ad0dc3', '2796095e-4ee8-4e1b-b280-1e76a2038e87', 'answered', 'question', 'oracle', '2', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800399971, NULL, NULL, NULL),
(88, '809ff582b230a74d4ce6862e86c075d3239fee5f745766d396f106273a92494a', '91e77a9e-6d06-443d-a181-2b6b28dc3fac', 'unanswered', 'question', 'oracle', '2', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800407573, NULL, NULL, NULL),
(89, 'cfeae6c7f83e939cbed0481439c2fa26c99c19685283e906625ef40e472e4a6c', 'f2aca596-ef16-5940-a506-4f6f033b05c9', 'f2aca596-ef16-5940-a506-4f6f033b05c9', 'sent', NULL, '1', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800470186, NULL, NULL, NULL),
(90, '928fcbdf3a763bf02d5c3d314f7a6d80ba23df116d16fd0daabe15348cdb92f8', '2ee1bd48-4acb-4607-b452-b834f45ce5f8', '2ee1bd48-4acb-4607-b452-b834f45ce5f8', 'item', NULL, '1', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800500665, NULL, NULL, NULL),
(91, 'ceb76687db65cb5e278903fa1d8a2b88e203a2ce8e4e5e1b455919a1d13340c6', '1db8575a-359d-46e9-997e-0032bd39ac34', '1db8575a-359d-46e9-997e-0032bd39ac34', 'item', NULL, '2', 1, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800503320, NULL, NULL, NULL),
(92, 'a45237c22a5b2312dee2fb573e50ebadf21b924b399d12750c7db2651108156d', 'a5fd0599-5e93-4932-95e8-ebc30ffcc948', 'a5fd0599-5e93-4932-95e8-ebc30ffcc948', 'left', NULL, '"left"', 6, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800504702, NULL, NULL, NULL),
(93, 'a1f2b261627a03818079b5ee7cec175fb6b09ccea2e9d355596e48ae483e6b47', 'bcc54554-778e-42cf-905a-abb8b3c092d3', 'bcc54554-778e-42cf-905a-abb8b3c092d3', 'mail', 'inbox', '"buffered"', 10, FALSE, 'buffered', NULL, NULL, NULL, 1577836800505815, NULL, NULL, NULL),
(94, '9cdd286a6461bf1e1e84f506c3b03db0d10d9aa98425d3c2732452922734e3c3', '5d59a657-ba61-4d4c-9c92-51fb7ae88fcf', '5d59a657-ba61-4d4c-9c92-51fb7ae88fcf', 'undispatched', NULL, '"stored"', 8, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800524056, NULL, NULL, NULL),
(95, '9985b5f55d133922f617c3f07733e8cc6bf93412365ce2e8dd6d465b3301f1d4', 's', 'e', 'committed', NULL, '"from the outbox"', 17, FALSE, 'dispatched', NULL, NULL, NULL, 1577836800526796, NULL, NULL, NULL),
(96, 'eec3f81e5882c07dc196b2ecaeaac0e659921568d7d27259be5249427eeee9f0', 'c479be49-8172-454d-acef-69e5fcfd01a0', 'c479be49-8172-454d-acef-69e5fcfd01a0', 'knock', 'held', '"held"', 6, FALSE, 'pending', NULL, NULL, NULL, 1577836800534421, NULL, NULL, NULL),
(97, 'e10dbb9cd5920fd44cddbb9aaecda5143aca54dad006ef8cc69228902c9a7e3a', 'c0486ef3-9b6f-48a8-a168-dcbea6adac78', 'c0486ef3-9b6f-48a8-a168-dcbea6adac78', 'echo', NULL, '3', 1, FALSE, 'pending', NULL, NULL, NULL, 1577836801570696, 1577836831570696, NULL, NULL),
(98, 'e23ed47d1d8c57b7dc50209e6c91b85dd0f77101c1e0dd250e435c33883bcee4', '2f090fa7-11a0-4d02-ade9-9eb616cedd42', '2f090fa7-11a0-4d02-ade9-9eb616cedd42', 'echo', NULL, '4', 1, FALSE, 'pending', NULL, NULL, NULL, 1577836801570696, 1577836831570696, NULL, NULL),
(99, '69498c686d04b8bb3af70ebbd384566fb10b8873e5881f8ba647876234f2897a', '99f2d334-0b75-4550-99bc-b07bf6ba6a54', '99f2d334-0b75-4550-99bc-b07bf6ba6a54', 'echo', NULL, '5', 1, FALSE, 'pending', NULL, NULL, NULL, 1577836801572575, 1577836831572575, NULL, NULL);

SELECT setval(pg_get_serial_sequence('durable_events', 'seq'), max(seq)) FROM durable_events;

INSERT INTO durable_executions (seq, id, task, status, arguments, fingerprint, route, canvas, result, error, blamed, progress, ending, claim, run_at, due_at, hinted_at, awaiting, needed, parked_on, parent_id, version, passes, retries, recoveries, restarts, generation, created_at, ended_at, seen, tries, unread, plain_task, started_as, limited, is_bare, merge, merged, emitted, emitted_size, dropped) VALUES
(1, 'export-1', 'mall.export', 'waiting', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"export-1","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 1, 1, 0, 0, 0, 0, 1577836800005489, NULL, NULL, NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, TRUE, NULL, NULL, NULL, NULL, NULL, NULL),
(2, 'export-2', 'mall.export', 'pending', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"export-2","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836800049484, NULL, NULL, NULL, NULL, NULL, NULL, TRUE, NULL, NULL, NULL, NULL, NULL, NULL),
(3, 'lock-1', 'mall.lock', 'waiting', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"lock-1","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 0, 1, 0, 0, 0, 0, 1577836800055538, NULL, NULL, NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, TRUE, NULL, NULL, NULL, NULL, NULL, NULL),
(4, 'lock-2', 'mall.lock', 'waiting', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"lock-2","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'lock', 0, 'lock', NULL, 0, 1, 0, 0, 0, 0, 1577836800072490, NULL, NULL, NULL, NULL, NULL, NULL, TRUE, NULL, NULL, NULL, NULL, NULL, NULL),
(5, 'call-1', 'mall.call', 'completed', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"call-1","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', '"called"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836800079970, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800079970, 1577836800089062, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(6, 'call-2', 'mall.call', 'waiting', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"call-2","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800090517, NULL, NULL, NULL, NULL, NULL, NULL, TRUE, NULL, NULL, NULL, NULL, NULL, NULL),
(7, 'mapper', 'mall.mapper', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"mapper","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'all', 0, 'all', NULL, 1, 1, 0, 0, 0, 0, 1577836800095686, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(8, '6c680f0e-efb1-5a1c-ac8d-3867376a4f5d', 'mall.member', 'waiting', '{"args":[0],"kwargs":{}}', '37e0043fa06b9c3790cd32d713dfda30e7ce8217f30ef142d2732c18ea0024d2', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"mapper","parent_id":"mapper","timelimit":[null,null],"argsrepr":"(0,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'm', 0, 'm', 'mapper', 0, 1, 0, 0, 0, 0, 1577836800106989, NULL, NULL, NULL, '[{"m": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(9, '1dfe3e24-5770-5652-9d70-405eb8e70530', 'mall.member', 'completed', '{"args":[1],"kwargs":{}}', '00298c563cc3e8278371b025f8f802a3456a5156a5f94886184804e1db06a507', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"mapper","parent_id":"mapper","timelimit":[null,null],"argsrepr":"(1,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', '"member"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836800351130, NULL, 0, 'm', 'mapper', 1, 2, 0, 0, 0, 0, 1577836800106989, 1577836800383634, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(10, 'branches', 'mall.branches', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"branches","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400131472, 1577840400131472, NULL, 'first', 0, 'first', NULL, 1, 2, 0, 0, 0, 0, 1577836800119751, NULL, NULL, '{"generation": 0, "reached": 0, "parked_on": null, "failed_at": null, "park": ["first", 5], "handed": 0, "course": null, "retries": 0, "arguments": null, "kept_to": 0, "holds_to": 0, "earlier": []}', '[{"first": 0, "third": 0}, false, 2]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(11, 'replaced', 'mall.heir', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"replaced","parent_id":"replaced","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{},"replaced_task_nesting":1},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host","celery_durable_first_pass":2}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 0, 2, 0, 0, 0, 1, 1577836800136664, NULL, NULL, NULL, '[{"proceed": 0}, false, 2]', NULL, 'mall.replaced', NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(12, 'replaced_by_canvas', 'celery_durable.chain', 'waiting', '{"args":[],"kwargs":{"tasks":[{"task":"celery_durable.group","args":[],"kwargs":{"tasks":[{"task":"mall.heir","args":[],"kwargs":{},"options":{"replaced_task_nesting":1},"immutable":false},{"task":"plain","args":[],"kwargs":{},"options":{"replaced_task_nesting":1},"immutable":false}]},"options":{"queue":"celery","serializer":"json","replaced_task_nesting":1},"immutable":false},{"task":"mall.echo","args":[],"kwargs":{},"options":{"replaced_task_nesting":1},"immutable":false}]}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"replaced_by_canvas","parent_id":"replaced_by_canvas","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{''tasks'': [{''task'': ''celery_durable.group'', ''args'': [...], ''kwargs'': {...}, ''options'': {...}, ''immutable'': False}, {''task'': ''mall.echo'', ''args'': [...], ''kwargs'': {...}, ''options'': {...}, ''immutable'': False}]}","stamps":{},"replaced_task_nesting":1},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host","celery_durable_first_pass":2}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'task-0', 0, 'task-0', NULL, 0, 2, 0, 0, 0, 1, 1577836800145967, NULL, NULL, NULL, NULL, NULL, 'mall.replaced_by_canvas', NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(13, 'b7c0672b-268f-5abf-83f1-15861f867e7e', 'celery_durable.group', 'waiting', '{"args":[],"kwargs":{"tasks":[{"task":"mall.heir","args":[],"kwargs":{},"options":{"replaced_task_nesting":1},"immutable":false},{"task":"plain","args":[],"kwargs":{},"options":{"replaced_task_nesting":1},"immutable":false}]}}', '344bca0ab5895464793c159383611a2d8e5404fd46bfc999921fbd17cc813f0a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"replaced_by_canvas","parent_id":"replaced_by_canvas","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{''tasks'': [{''task'': ''mall.heir'', ''args'': [...], ''kwargs'': {...}, ''options'': {...}, ''immutable'': False}, {''task'': ''plain'', ''args'': [...], ''kwargs'': {...}, ''options'': {...}, ''immutable'': False}]}","stamps":{},"replaced_task_nesting":1},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'all', 1, 'all', 'replaced_by_canvas', 1, 1, 0, 0, 0, 0, 1577836800154594, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(14, '3afb90b3-0ebd-51e1-8758-01fd5c17f040', 'mall.heir', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"replaced_by_canvas","parent_id":"b7c0672b-268f-5abf-83f1-15861f867e7e","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{},"replaced_task_nesting":1},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', 'b7c0672b-268f-5abf-83f1-15861f867e7e', 0, 1, 0, 0, 0, 0, 1577836800158230, NULL, NULL, NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(15, '5f1b7cb1-e4c5-517c-9ff8-6318964f5361', 'celery_durable.run_child', 'completed', '{"args":["plain",{"__type__":"tuple","__value__":[]},{}],"kwargs":{}}', '36f21ad76a9c66acabd356a4deecdcd334648aebb054010555747e1e9c71a227', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"replaced_by_canvas","parent_id":"b7c0672b-268f-5abf-83f1-15861f867e7e","shadow":"plain","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{},"replaced_task_nesting":1,"celery_durable_plain_task":"plain"},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', '"plain"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836800159379, NULL, 0, NULL, 'b7c0672b-268f-5abf-83f1-15861f867e7e', 0, 1, 0, 0, 0, 0, 1577836800159379, 1577836800167921, NULL, NULL, NULL, 'plain', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(16, 'speaker', 'mall.speaker', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"speaker","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 0, 1, 0, 0, 0, 0, 1577836800177080, NULL, NULL, NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, 2, 368, 0),
(17, 'oracle', 'mall.oracle', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"oracle","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 2, 3, 0, 0, 0, 0, 1577836800190401, NULL, NULL, '{"generation": 0, "reached": 0, "parked_on": null, "failed_at": null, "park": ["proceed", 4], "handed": 0, "course": null, "retries": 0, "arguments": null, "kept_to": 0, "holds_to": 0, "earlier": []}', '[{"questions": 2, "proceed": 0}, false, 3]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(18, 'values', 'mall.values', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"values","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 0, 1, 0, 0, 0, 0, 1577836800194848, NULL, NULL, NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(19, 'detour', 'mall.detour', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","priority":0,"serializer":"json"},"headers":{},"request":{"root_id":"detour","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 0, 2, 1, 0, 0, 0, 1577836800198653, NULL, NULL, '{"generation": 0, "reached": 1, "parked_on": null, "failed_at": null, "park": ["proceed", 3], "handed": 0, "course": [[1, 1]], "retries": 0, "arguments": null, "kept_to": 0, "holds_to": 1, "earlier": [{"retries": 0, "arguments": "{\"args\":[],\"kwargs\":{}}", "generation": 0, "reached": 1, "undos": ["detour"], "outcomes": {}}]}', '[{"proceed": 0}, false, 2]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(20, 'sorter', 'mall.sorter', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"sorter","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 42, 2, 0, 0, 0, 0, 1577836800207505, NULL, NULL, NULL, '[{"proceed": 0}, false, 2]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(21, 'held', 'mall.held', 'waiting', '{"args":[],"kwargs":{}}', '44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"held","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'knock', 0, 'knock', NULL, 0, 1, 0, 0, 0, 0, 1577836800209166, NULL, NULL, NULL, '[{"knock": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(22, 'labelled', 'mall.labelled', 'waiting', '{"args":[{"user":7}],"kwargs":{}}', 'd924e5fcd88a17ecbb5f4ee059d521e8525e351a17720a1ea02c557f2e39d7f9', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"labelled","timelimit":[null,null],"argsrepr":"({''user'': 7},)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 0, 1, 0, 0, 0, 0, 1577836800211008, NULL, 'validated 581c3eb947eae417 545daa8dca7dd461 {"order":{"__type__":"object","__value__":{"class":"tests.release.workload_0002:Order","others":["celery_durable.core.engine.branches.order"],"fields":{"user":7,"token":{"__type__":"uuid","__value__":"a0605761-f3b4-4729-bfae-1f85fe0c22c5"}},"unset":["token"]}}}', NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(23, '13f1a01f-57d0-47f7-a040-885191a60a27', 'mall.digest', 'pending', '{"args":["ada",2],"kwargs":{}}', '64ce39d0b1a3834a7422c2822f0452ef0bc0367ca5833c16bdd00b0c7bd329eb', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"a4180616-0bc6-485d-af06-35fe577acbab","timelimit":[null,null],"argsrepr":"(''ada'', 2)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800226983, 3305836800226983, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836800219580, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"kind":"debounce","period":1728000000000000,"digest":"46d7c099f0e1e1e1e9fabf27f720484ef479b39f673919150e2257b492e169cc"}', NULL, NULL, NULL, NULL),
(24, '2b12bc49-44cb-4749-afed-a226e3d23750', 'mall.gather', 'pending', '{"args":[[1]],"kwargs":{}}', '0d877cf150896ca86c14b412553f0b0a89d450a5fc75b8f9b8e4b6c1aa58ac39', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"2b12bc49-44cb-4749-afed-a226e3d23750","timelimit":[null,null],"argsrepr":"([1],)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800223169, 3305836800223169, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836800223169, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"kind":"batch","max_wait":1728000000000000,"size":3,"digest":"91b9d8bea566230723c51b35fd3cfd18ab5540d7f97c71d5dcc91f462a9fd193"}', NULL, NULL, NULL, NULL),
(25, '9c5d7d17-59ca-49fd-a1fe-db7f562dad91', 'mall.rebuild', 'retrying', '{"args":[1],"kwargs":{}}', '00298c563cc3e8278371b025f8f802a3456a5156a5f94886184804e1db06a507', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"9c5d7d17-59ca-49fd-a1fe-db7f562dad91","timelimit":[null,null],"argsrepr":"(1,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, '{"module":"celery_durable.errors","qualname":"ExecutionCancelledError","bases":["celery_durable.errors:DurableError","builtins:Exception"],"message":"The execution ''9c5d7d17-59ca-49fd-a1fe-db7f562dad91'' was cancelled: it was replaced by ''d09ca5a2-22db-4a14-873c-72f00b0ba0d9''","attributes":{"execution_id":{"value":"9c5d7d17-59ca-49fd-a1fe-db7f562dad91"},"reason":{"value":"it was replaced by ''d09ca5a2-22db-4a14-873c-72f00b0ba0d9''"}},"args":[{"message":true},{"value":{"execution_id":"9c5d7d17-59ca-49fd-a1fe-db7f562dad91","reason":"it was replaced by ''d09ca5a2-22db-4a14-873c-72f00b0ba0d9''"}}],"traceback":"celery_durable.errors.ExecutionCancelledError: The execution ''9c5d7d17-59ca-49fd-a1fe-db7f562dad91'' was cancelled: it was replaced by ''d09ca5a2-22db-4a14-873c-72f00b0ba0d9''\n"}', NULL, NULL, 'cancelled', NULL, 1577840400237513, 1577840400237513, NULL, NULL, 0, 'proceed', NULL, 2, 2, 0, 0, 0, 0, 1577836800224534, NULL, NULL, NULL, '[{"proceed": 0}, false, 1]', NULL, NULL, NULL, NULL, '{"kind":"unique","replace":true,"digest":"c8af16af2e5c7c90a630bd97b18b9232746173439038d934e204b5dd6dd0d705"}', NULL, NULL, NULL, NULL),
(26, 'd09ca5a2-22db-4a14-873c-72f00b0ba0d9', 'mall.rebuild', 'pending', '{"args":[2],"kwargs":{}}', '81fa75b2d7529eae32c359249a17cbd9e15e7d86cd860cdc9b609a4f37100269', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"d09ca5a2-22db-4a14-873c-72f00b0ba0d9","timelimit":[null,null],"argsrepr":"(2,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836800235279, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"kind":"unique","replace":true,"digest":"c8af16af2e5c7c90a630bd97b18b9232746173439038d934e204b5dd6dd0d705"}', NULL, NULL, NULL, NULL),
(27, '54011f3e-dabf-4703-a321-b4b3e924e8d9', 'mall.once', 'completed', '{"args":["ada"],"kwargs":{}}', '7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"54011f3e-dabf-4703-a321-b4b3e924e8d9","timelimit":[null,null],"argsrepr":"(''ada'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', '"ada"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836800240032, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800240032, 1577836800352946, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"kind":"unique","within":1728000000000000,"digest":"af06297d6db481d126580cdc2b9f085df10e13aa86ecf525613156f47621e44b"}', NULL, NULL, NULL, NULL),
(28, 'e39f8883-f331-4db0-a167-48b7723c0263', 'mall.cart', 'completed', '{"args":["ada"],"kwargs":{"is_first":true}}', '08544f03b8fadf01364c5fcd209298ecfc46a86c65a1067308d17ea2c6d9dfbc', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"e39f8883-f331-4db0-a167-48b7723c0263","timelimit":[null,null],"argsrepr":"(''ada'',)","kwargsrepr":"{''is_first'': True}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', '"open"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836800241669, NULL, 0, NULL, NULL, 42, 1, 0, 0, 0, 0, 1577836800241669, 1577836800361666, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"kind":"unique","digest":"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d","started_for":"cede92af-9f27-4fea-9e31-bb485a9476f3"}', NULL, NULL, NULL, NULL),
(29, 'fcf41ec3-b7c3-4bda-8219-9604d4f33d20', 'mall.cart', 'waiting', '{"args":["ada"],"kwargs":{}}', '7365928bef40934f72ecb14a9686542c5c353365e40a26850b140814e671e65b', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"1a991320-e3e0-4438-81fa-baf44732db12","timelimit":[null,null],"argsrepr":"(''ada'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to": "645bb62b-25c1-333d-bfd5-9f1c895714cd", "ignore_result": false, "origin": "gen21799@host", "eta": null, "expires": null}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'proceed', 0, 'proceed', NULL, 1, 1, 0, 0, 0, 0, 1577836800365495, NULL, NULL, NULL, '[{"items": 1, "proceed": 0}, false, 1]', NULL, NULL, NULL, NULL, '{"kind":"unique","digest":"a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d","started_for":"0e356883-7e76-4890-98ef-ee8e696b534c","mailbox":"celery_durable.mailbox.a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d.b3b4c878496f47c7b592f4f40b8dda1d"}', NULL, NULL, NULL, NULL),
(30, '11f6a87e-b126-5036-9f98-54dd273a601c', 'mall.member', 'waiting', '{"args":[2],"kwargs":{}}', '81fa75b2d7529eae32c359249a17cbd9e15e7d86cd860cdc9b609a4f37100269', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"mapper","parent_id":"mapper","timelimit":[null,null],"argsrepr":"(2,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'm', 0, 'm', 'mapper', 0, 1, 0, 0, 0, 0, 1577836800385665, NULL, NULL, NULL, '[{"m": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(31, 'addressed', 'work', 'waiting', '{"args":["addressed"],"kwargs":{}}', '68087566284b6d4ad9b37e47fc78001449ccd30d2e570c1adf10679d328b58c3', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"addressed","timelimit":[null,null],"argsrepr":"(''addressed'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'm', 0, 'm', NULL, 0, 1, 0, 0, 0, 0, 1577836800412205, NULL, NULL, NULL, '[{"m": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(32, 'backoff', 'work', 'retrying', '{"args":["backoff"],"kwargs":{}}', '6de40fb564d70a42a3bca678dcf2f200809248dbaac1eec8e8dd3cb00459ea79', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"backoff","timelimit":[null,null],"argsrepr":"(''backoff'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400425564, 1577840400425564, NULL, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800412750, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(33, 'both', 'work', 'waiting', '{"args":["both"],"kwargs":{}}', '3514913729621042a8b4e690383098b16d422834e41f8a64b9e3c16db49e3a81', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"both","timelimit":[null,null],"argsrepr":"(''both'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800427543, 3305836800427543, NULL, 'both', 1, 'both', NULL, 1, 1, 0, 0, 0, 0, 1577836800413218, NULL, NULL, NULL, '[{"left": 0, "go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(34, 'cancel_on', 'work', 'waiting', '{"args":["cancel_on"],"kwargs":{}}', 'f586631d7a3dbb17ba673a88166b0cce94085d2bbb370347006b7568eb7a2a5b', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"cancel_on","timelimit":[null,null],"argsrepr":"(''cancel_on'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836800413785, NULL, NULL, NULL, '[{"never": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(35, 'child', 'work', 'waiting', '{"args":["child"],"kwargs":{}}', 'a113af755606a8e2c8c3bb1e3650bd326ccc54c9cf50ef38e3eda565ae429eda', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"child","timelimit":[null,null],"argsrepr":"(''child'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'child', 0, 'child', NULL, 0, 1, 0, 0, 0, 0, 1577836800414294, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(36, 'completed', 'work', 'completed', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"completed","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', '"done"', NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1577836800414733, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800414733, 1577836800435731, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(37, 'continued', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '61b0c6bb0d233104e66e004f23eee5fed0a51245715feac911394ce4db238051', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"continued","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800494526, 3305836800494526, NULL, 'go', 0, 'go', NULL, 0, 2, 0, 0, 0, 1, 1577836800415153, NULL, NULL, NULL, '[{"go": 0}, false, 2]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(38, 'event', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"event","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800439964, 3305836800439964, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836800415562, NULL, NULL, NULL, '[{"go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(39, 'failed', 'work', 'failed', '{"args":["failed"],"kwargs":{}}', '33ea13bdfb107045fb1cf8fe8fbca77cb38eaf16b52411801adcd0e83e94ae00', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"failed","timelimit":[null,null],"argsrepr":"(''failed'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, '{"module":"builtins","qualname":"ConnectionError","bases":["builtins:OSError","builtins:Exception"],"message":"not yet","attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"args":[{"message":true}],"frames":[["tests/release/workload.py",30,"play"],["tests/release/workload.py",140,"<lambda>"],["tests/release/workload.py",38,"flaky"]],"traceback":"Traceback (most recent call last):\n  File \"workload.py\", line 30, in play\n    return SCENARIOS[scenario](self, ctx)\n           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"workload.py\", line 140, in <lambda>\n    \"failed\": lambda shop, ctx: ctx.step(\"flaky\", shop.flaky),\n                                ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"workload.py\", line 38, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', '["flaky"]', NULL, 'failed', NULL, NULL, NULL, 1577836800415965, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800415965, 1577836800443013, NULL, '{"generation": 0, "reached": 2, "parked_on": null, "failed_at": 2, "park": null, "handed": 0, "course": [[1, 2]], "retries": 0, "arguments": null, "kept_to": 0, "holds_to": 1, "earlier": []}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(40, 'far-sleep', 'work', 'sleeping', '{"args":["far-sleep"],"kwargs":{}}', '8fefe1b6b91fd60675bf4b437bf06e2751c99d33390ffd28b591d95238d8c820', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"far-sleep","timelimit":[null,null],"argsrepr":"(''far-sleep'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800446613, 3305836800446613, NULL, 'nap', 0, 'nap', NULL, 0, 1, 0, 0, 0, 0, 1577836800416363, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(41, 'far-timeout', 'work', 'waiting', '{"args":["far-timeout"],"kwargs":{}}', '6ec1bf3d906e7708590235cecfc3a8cd4283b92485dacf0c288c49e7e44b6b90', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"far-timeout","timelimit":[null,null],"argsrepr":"(''far-timeout'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800447916, 3305836800447916, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836800416765, NULL, NULL, NULL, '[{"never": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(42, 'filtered', 'work', 'waiting', '{"args":["filtered"],"kwargs":{}}', '8e519aff8ceab4bb3980bdc4e7acdef950bfea9fe62be9078fbba0037498fdae', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"filtered","timelimit":[null,null],"argsrepr":"(''filtered'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'paid', 0, 'paid', NULL, 0, 1, 0, 0, 0, 0, 1577836800417171, NULL, NULL, NULL, '[{"paid": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(43, 'inbox', 'work', 'waiting', '{"args":["inbox"],"kwargs":{}}', '7e5325cb982c0660f65429ff36c90f49274c49fb2c18e25f5273b446bc205dad', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"inbox","timelimit":[null,null],"argsrepr":"(''inbox'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'go', 0, 'go', NULL, 1, 1, 0, 0, 0, 0, 1577836800417565, NULL, NULL, NULL, '[{"go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(44, 'outbox', 'work', 'pending', '{"args":["outbox"],"kwargs":{}}', '017acd8c21a9c6cd8b9fe7593adf9d96ac8b065d1225e9058c7fb9035dc50e04', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"outbox","timelimit":[null,null],"argsrepr":"(''outbox'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836801550774, 1577836831550774, 1577836801550774, NULL, 0, 'event', NULL, 1, 1, 0, 0, 0, 0, 1577836800417954, NULL, NULL, NULL, '[{"event": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(45, 'race', 'work', 'waiting', '{"args":["race"],"kwargs":{}}', '724e1e60db1c65f759d372e094a07c896d2b36518123b7a3729288a42882b2c2', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"race","timelimit":[null,null],"argsrepr":"(''race'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'race', 1, 'race', NULL, 0, 1, 0, 0, 0, 0, 1577836800418394, NULL, NULL, NULL, '[{"never": 0, "go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(46, 'records', 'work', 'waiting', '{"args":["records"],"kwargs":{}}', 'e6cbfeca77d8de153d7724851645beb9a6a9e9c2d5d4016f222c8610b9d804ac', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"records","timelimit":[null,null],"argsrepr":"(''records'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, '{"done":1}', NULL, NULL, NULL, NULL, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836800418802, NULL, NULL, NULL, '[{"go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(47, 'sleep', 'work', 'sleeping', '{"args":["sleep"],"kwargs":{}}', 'd5fb9c5c662b8bda8e1fade4f95968f7e8dec6c4174683deb1c6fdbf11ca6f8a', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"sleep","timelimit":[null,null],"argsrepr":"(''sleep'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400477787, 1577840400477787, NULL, 'nap', 0, 'nap', NULL, 0, 1, 0, 0, 0, 0, 1577836800419240, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(48, 'stream', 'work', 'waiting', '{"args":["stream"],"kwargs":{}}', 'a70135891f1f1a4f2030552dd8eab64af4a1dd180d41fe3badaf171d4905c2ca', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"stream","timelimit":[null,null],"argsrepr":"(''stream'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'items3', 0, 'items3', NULL, 2, 2, 0, 0, 0, 0, 1577836800419633, NULL, NULL, NULL, '[{"items": 2}, false, 2]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(49, 'task_retry', 'work', 'retrying', '{"args":["task_retry"],"kwargs":{}}', '539ef493bd6a9800f8fd2402337ea4e73b08b0580fc83513bd3853eaf7c739f1', '{"options":{"queue":"celery","priority":0,"serializer":"json"},"headers":{},"request":{"root_id":"task_retry","timelimit":[null,null],"argsrepr":"(''task_retry'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400482694, 1577840400482694, NULL, NULL, 0, NULL, NULL, 0, 1, 1, 0, 0, 0, 1577836800420024, NULL, NULL, '{"generation": 0, "reached": 1, "parked_on": null, "failed_at": null, "park": null, "handed": 0, "course": [[1, 1]], "retries": 0, "arguments": null, "kept_to": 0, "holds_to": 1, "earlier": []}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(50, 'timeout', 'work', 'waiting', '{"args":["timeout"],"kwargs":{}}', 'c6b72f6d39143e181825d25888e2f9092133cfa1feec3fcf1d29541c5a3c09b4', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"timeout","timelimit":[null,null],"argsrepr":"(''timeout'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400485711, 1577840400485711, NULL, 'never', 0, 'never', NULL, 0, 1, 0, 0, 0, 0, 1577836800420484, NULL, NULL, NULL, '[{"never": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(51, 'undispatched', 'work', 'pending', '{"args":["undispatched"],"kwargs":{}}', 'd1a82f21ce77fb1097f13583f031c42f53696b891c805faca55d19bdb77192d5', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"undispatched","timelimit":[null,null],"argsrepr":"(''undispatched'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836801550774, 1577836831550774, 1577836801550774, NULL, 0, 'event', NULL, 1, 1, 0, 0, 0, 0, 1577836800420882, NULL, NULL, NULL, '[{"event": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(52, 'undoing', 'work', 'retrying', '{"args":["undoing"],"kwargs":{}}', '6be7dc20998d8940b9730305207c063564067368a6e1ba7c6196057cb2e6ce36', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"undoing","timelimit":[null,null],"argsrepr":"(''undoing'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, '{"module":"celery_durable.errors","qualname":"ExecutionCancelledError","bases":["celery_durable.errors:DurableError","builtins:Exception"],"message":"The execution ''undoing'' was cancelled.","attributes":{"execution_id":{"value":"undoing"},"reason":{"value":null}},"args":[{"message":true},{"value":{"execution_id":"undoing","reason":null}}],"traceback":"celery_durable.errors.ExecutionCancelledError: The execution ''undoing'' was cancelled.\n"}', NULL, NULL, 'cancelled', NULL, 1577840400508915, 1577840400508915, NULL, NULL, 0, 'never', NULL, 2, 2, 0, 0, 0, 0, 1577836800421281, NULL, NULL, NULL, '[{"never": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(53, 'cancelled', 'work', 'cancelled', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"cancelled","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, '{"module":"celery_durable.errors","qualname":"ExecutionCancelledError","bases":["celery_durable.errors:DurableError","builtins:Exception"],"message":"The execution ''cancelled'' was cancelled.","attributes":{"execution_id":{"value":"cancelled"},"reason":{"value":null}},"args":[{"message":true},{"value":{"execution_id":"cancelled","reason":null}}],"traceback":"celery_durable.errors.ExecutionCancelledError: The execution ''cancelled'' was cancelled.\n"}', NULL, NULL, 'cancelled', NULL, NULL, NULL, 1577836800497997, NULL, 0, 'go', NULL, 1, 2, 0, 0, 0, 0, 1577836800421750, 1577836800497997, NULL, NULL, '[{"go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(54, 'chained', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"chained","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"callbacks":[{"task":"triggered","args":[],"kwargs":{},"options":{"task_id":"linked"},"subtask_type":null,"immutable":false}],"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800491117, 3305836800491117, NULL, 'go', 0, 'go', NULL, 0, 1, 0, 0, 0, 0, 1577836800422318, NULL, NULL, NULL, '[{"go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(55, 'delayed', 'work', 'pending', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"delayed","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"eta":"2027-01-02T09:55:32.942099+00:00","origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577840400422887, 1577840400422887, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836800422887, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(56, '6e652d1e-689c-5f0e-a331-5e626ea96aef', 'work', 'waiting', '{"args":["event"],"kwargs":{}}', '2d03b437c73a0490b3c9d80b619ebf167f2717f055cce1c80ec1ebea0afbe7ee', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"child","parent_id":"child","timelimit":[null,null],"argsrepr":"(''event'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 3305836800492512, 3305836800492512, NULL, 'go', 0, 'go', 'child', 0, 1, 0, 0, 0, 0, 1577836800434187, NULL, NULL, NULL, '[{"go": 0}, false, 1]', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(57, 'plain-child', 'work', 'waiting', '{"args":["plain-child"],"kwargs":{}}', '2bf4ffe1b887829579d68e5d828f10ae21ad43ea3081a0aa55e0faa2d091fd32', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"plain-child","timelimit":[null,null],"argsrepr":"(''plain-child'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'child', 0, 'child', NULL, 0, 1, 0, 0, 0, 0, 1577836800512182, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(58, '5629df81-9a43-5028-92b1-a210a8a5c300', 'celery_durable.run_child', 'pending', '{"args":["plain",{"__type__":"tuple","__value__":[]},{}],"kwargs":{}}', '36f21ad76a9c66acabd356a4deecdcd334648aebb054010555747e1e9c71a227', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"plain-child","parent_id":"plain-child","shadow":"plain","timelimit":[null,null],"argsrepr":"()","kwargsrepr":"{}","stamps":{},"celery_durable_plain_task":"plain"},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836800518874, 1577836830518874, 1577836800518874, NULL, 0, NULL, 'plain-child', 0, 0, 0, 0, 0, 0, 1577836800518874, NULL, NULL, NULL, NULL, 'plain', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(59, 'pending', 'work', 'pending', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"pending","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836800521282, 1577836830521282, 1577836800521282, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836800521282, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(60, 'running', 'work', 'running', '{"args":["completed"],"kwargs":{}}', '235ef42629047ddae25377018bb19252bf861c0786cc79eb4765806b82f15d19', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"running","timelimit":[null,null],"argsrepr":"(''completed'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, 3, 1577836830522576, 1577836830522576, 1577836800522021, NULL, 0, NULL, NULL, 0, 1, 0, 0, 0, 0, 1577836800522021, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(61, 'by-start', 'mall.echo', 'pending', '{"args":["start"],"kwargs":{}}', 'e4891dcfa802e46fc55b2039bc1fa52dba645937d57b2c4a8faedb22e4d7c399', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"by-start","timelimit":[null,null],"argsrepr":"(''start'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836801561438, 1577836831561438, 1577836801561438, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836801561438, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(62, 'by-many-1', 'mall.echo', 'pending', '{"args":[1],"kwargs":{}}', '71189f3c5a2a79ea33dae7569d33dab69de497fe2f4345321fec023773246bdb', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"by-many-1","timelimit":[null,null],"argsrepr":"(1,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836801564525, 1577836831564525, 1577836801564525, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836801564525, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(63, 'by-many-2', 'mall.echo', 'pending', '{"args":[2],"kwargs":{}}', '53865729cd3ad7d129f53aae1d33052442b7ca240a10328c9c5e15d2f2960c96', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"by-many-2","timelimit":[null,null],"argsrepr":"(2,)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836801564525, 1577836831564525, 1577836801564525, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836801564525, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
(64, 'export-3', 'mall.export', 'pending', '{"args":["acme"],"kwargs":{}}', 'b9510057a95822a002724d80c6956d174ce18252a8b40ef5820ae380888199f1', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"export-3","timelimit":[null,null],"argsrepr":"(''acme'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836801573808, NULL, NULL, NULL, NULL, NULL, NULL, TRUE, NULL, NULL, NULL, NULL, NULL, NULL),
(65, '3ca6bb86-bb8d-470d-bbf4-811147be86d4', 'mall.cart', 'pending', '{"args":["bob"],"kwargs":{}}', '2761ab6b391f4bca86f6774ace4b94ea445ef87b963bb2bcf03cb2ed60604da9', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{"root_id":"3ca6bb86-bb8d-470d-bbf4-811147be86d4","timelimit":[null,null],"argsrepr":"(''bob'',)","kwargsrepr":"{}","stamps":{}},"whole":1}', '{"reply_to":"645bb62b-25c1-333d-bfd5-9f1c895714cd","ignore_result":false,"origin":"gen21799@host"}', NULL, NULL, NULL, NULL, NULL, NULL, 1577836801588526, 1577836831588526, 1577836801588526, NULL, 0, NULL, NULL, 0, 0, 0, 0, 0, 0, 1577836801588526, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"kind":"unique","digest":"c37b6cc979f4ee155081afccd95a6a5538515acda147a29b1e609e08b48f0940","started_for":"83d82164-af98-4c3b-9f8d-55ed332fcd1d"}', NULL, NULL, NULL, NULL);

SELECT setval(pg_get_serial_sequence('durable_executions', 'seq'), max(seq)) FROM durable_executions;

INSERT INTO durable_gates (id, name, value, concurrency, rate, period, declared, waiters, holders, reserved, admitted, last_place, due_at) VALUES
('5f6977a64634ddf012944d1e69258eaa65001facd36f4529d8255dd2a1062571', 'calls', NULL, NULL, 1, 1728000000000000, 'None 1 1728000000000000', 1, 0, 0, 1, 1577836800093791, 3305836800082560),
('bc02e7547b05bfcf27371a038bdbc7e55afe2f6e93ce0bedecf8c4c4e3f92668', 'exports', 'acme', 1, NULL, NULL, '1 None None', 1, 1, 0, 0, 1577836800051846, NULL),
('ef9651d6f63218f7e511489faade950b38fa50dfa413d9fbc46ab006734141c9', 'account', 'acme', 1, NULL, NULL, '1 None None', 1, 1, 0, 0, 1577836800077316, NULL);

INSERT INTO durable_holds (execution_id, event_seq) VALUES
('held', 96);

INSERT INTO durable_labels (execution_seq, digest, value_digest, name, value, created_at) VALUES
(1, '4449cdbb92b9b7edcf217f48f9ad7f9a86d37224d849d30b617e97ab3417e6fb', 'e62784d8df9ace3d8f6bbbda3d94e7fd7b51721eb594d85f499d5ed07436a632', 'tenant', '"acme"', 1577836800005489),
(2, '4449cdbb92b9b7edcf217f48f9ad7f9a86d37224d849d30b617e97ab3417e6fb', 'e62784d8df9ace3d8f6bbbda3d94e7fd7b51721eb594d85f499d5ed07436a632', 'tenant', '"acme"', 1577836800049484),
(22, 'ec43e4476ff7912ed4cf4599ac79eca8a7e32bf5965e29b021410e1c33470686', '607a158ad61316ee146522f35fdb60b6eb2aed0d61a9d91da9ae236a1ef3d647', 'order.user', '7', 1577836800211008),
(22, 'fd7a1571e97a17eb4e46bd437314af0f05954101ac3eebb90a251f4f07a38f4a', '5c56a190352657a18eb5c3400422e1f10ec7b918829c59f96452afa2ca751c30', 'stage', '"packed"', 1577836800211008),
(23, '58670ec72301a7ed1490f7ede963a6fc17595cccb32e6c34a47fef0940ecffc5', '8a9929f10a4e53c7e54267483048a3ab53e46223cd48d59b86ffa1c0f3bad070', 'user', '"ada"', 1577836800219580),
(28, '58670ec72301a7ed1490f7ede963a6fc17595cccb32e6c34a47fef0940ecffc5', '8a9929f10a4e53c7e54267483048a3ab53e46223cd48d59b86ffa1c0f3bad070', 'user', '"ada"', 1577836800241669),
(29, '58670ec72301a7ed1490f7ede963a6fc17595cccb32e6c34a47fef0940ecffc5', '8a9929f10a4e53c7e54267483048a3ab53e46223cd48d59b86ffa1c0f3bad070', 'user', '"ada"', 1577836800365495),
(64, '4449cdbb92b9b7edcf217f48f9ad7f9a86d37224d849d30b617e97ab3417e6fb', 'e62784d8df9ace3d8f6bbbda3d94e7fd7b51721eb594d85f499d5ed07436a632', 'tenant', '"acme"', 1577836801573808),
(65, '7667990554e255c91931a8268a5dc3213ed4ceb4fa0ccc728b080515274e3e0d', '0fbce70701f52bfdd98875615f38eae6cb4460ae90ada009c818577c79a36e2d', 'user', '"bob"', 1577836801588526);

INSERT INTO durable_matches (event_seq, execution_id, key, rejection) VALUES
(1, 'b7c0672b-268f-5abf-83f1-15861f867e7e', 'task-1', NULL),
(2, 'e39f8883-f331-4db0-a167-48b7723c0263', 'open', NULL),
(3, 'fcf41ec3-b7c3-4bda-8219-9604d4f33d20', 'items', NULL),
(82, 'sorter', '39', NULL),
(83, 'sorter', 'sort', NULL),
(84, 'branches', 'second', NULL),
(85, '1dfe3e24-5770-5652-9d70-405eb8e70530', 'm', NULL),
(86, 'mapper', 'all1', NULL),
(87, 'oracle', 'questions', NULL),
(88, 'oracle', 'questions', NULL),
(90, 'stream', 'items', NULL),
(91, 'stream', 'items', NULL),
(92, 'both', 'left', NULL),
(94, 'undispatched', 'event', NULL),
(95, 'outbox', 'event', NULL);

INSERT INTO durable_merge_chores (id, digest, execution_id, send_id, event, event_seq, start, created_at, due_at) VALUES
('1e6c032106fa4635aac2a6e2952345f6', '46d7c099f0e1e1e1e9fabf27f720484ef479b39f673919150e2257b492e169cc', '13f1a01f-57d0-47f7-a040-885191a60a27', NULL, NULL, NULL, NULL, 1577836800220140, 1577836830220140),
('7341c5c374964662a7705427ae532836', 'c8af16af2e5c7c90a630bd97b18b9232746173439038d934e204b5dd6dd0d705', 'd09ca5a2-22db-4a14-873c-72f00b0ba0d9', NULL, NULL, NULL, NULL, 1577836800235418, 1577836830235418),
('7850e6171d5c46da95e48408ddf426f7', 'a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d', 'fcf41ec3-b7c3-4bda-8219-9604d4f33d20', NULL, NULL, NULL, NULL, 1577836800365694, 1577836830365694),
('7f13940fbb0949b3a920449f7a08218e', 'c8af16af2e5c7c90a630bd97b18b9232746173439038d934e204b5dd6dd0d705', '9c5d7d17-59ca-49fd-a1fe-db7f562dad91', NULL, NULL, NULL, NULL, 1577836800224676, 1577836830224676),
('817cd662967b49b398c282c40fa34d55', 'c8af16af2e5c7c90a630bd97b18b9232746173439038d934e204b5dd6dd0d705', '9c5d7d17-59ca-49fd-a1fe-db7f562dad91', NULL, NULL, NULL, NULL, 1577836800235248, 1577836805236107),
('a0f171a0c99043f6ad93213236a4b122', '91b9d8bea566230723c51b35fd3cfd18ab5540d7f97c71d5dcc91f462a9fd193', '2b12bc49-44cb-4749-afed-a226e3d23750', NULL, NULL, NULL, NULL, 1577836800223767, 1577836830223767),
('d3958b031ad54dc088905b33269c9949', 'c37b6cc979f4ee155081afccd95a6a5538515acda147a29b1e609e08b48f0940', '3ca6bb86-bb8d-470d-bbf4-811147be86d4', NULL, NULL, NULL, NULL, 1577836801589934, 1577836831589934),
('eb80cb0968244932a46766751d75234c', 'af06297d6db481d126580cdc2b9f085df10e13aa86ecf525613156f47621e44b', NULL, NULL, NULL, NULL, NULL, 1577836800354656, 3305836800241214);

INSERT INTO durable_merges (digest, execution_id, predecessor_id, opened_at, not_before, item_count, size) VALUES
('46d7c099f0e1e1e1e9fabf27f720484ef479b39f673919150e2257b492e169cc', '13f1a01f-57d0-47f7-a040-885191a60a27', NULL, 1577836800217982, NULL, 0, 0),
('91b9d8bea566230723c51b35fd3cfd18ab5540d7f97c71d5dcc91f462a9fd193', '2b12bc49-44cb-4749-afed-a226e3d23750', NULL, 1577836800221701, NULL, 2, 28),
('a3af42f67e30e0b12cf4806c8a3c1e5306d5e16f19c349c05b295d13e55ce76d', 'fcf41ec3-b7c3-4bda-8219-9604d4f33d20', NULL, 1577836800361994, NULL, 0, 0),
('af06297d6db481d126580cdc2b9f085df10e13aa86ecf525613156f47621e44b', '54011f3e-dabf-4703-a321-b4b3e924e8d9', NULL, 1577836800239860, NULL, 0, 0),
('c37b6cc979f4ee155081afccd95a6a5538515acda147a29b1e609e08b48f0940', '3ca6bb86-bb8d-470d-bbf4-811147be86d4', NULL, 1577836801586011, NULL, 0, 0),
('c8af16af2e5c7c90a630bd97b18b9232746173439038d934e204b5dd6dd0d705', 'd09ca5a2-22db-4a14-873c-72f00b0ba0d9', '9c5d7d17-59ca-49fd-a1fe-db7f562dad91', 1577836800231623, NULL, 0, 0);

INSERT INTO durable_outbox (seq, send_id, event_id, name, addressee, payload, checked, sent_at, headers, start, identity) VALUES
(2, '83d82164-af98-4c3b-9f8d-55ed332fcd1d', '83d82164-af98-4c3b-9f8d-55ed332fcd1d', 'add', '3ca6bb86-bb8d-470d-bbf4-811147be86d4', '"from the outbox"', FALSE, 1577836801591719, NULL, '{"id": "3ca6bb86-bb8d-470d-bbf4-811147be86d4", "task": "mall.cart", "arguments": "{\"args\":[\"bob\"],\"kwargs\":{}}", "fingerprint": "2761ab6b391f4bca86f6774ace4b94ea445ef87b963bb2bcf03cb2ed60604da9", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"3ca6bb86-bb8d-470d-bbf4-811147be86d4\",\"timelimit\":[null,null],\"argsrepr\":\"(''bob'',)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "merge": "{\"kind\":\"unique\",\"digest\":\"c37b6cc979f4ee155081afccd95a6a5538515acda147a29b1e609e08b48f0940\"}", "demands": [], "labels": {"user": {"be717fc679a86520ec71172f7f337f52a69dc4455940e29266177f2e3be107bd": "\"bob\""}}, "not_before": null}', 'e569c11ea854ce511cd67c3d626ca5c6738d95f6255c442b153e6a4576b347ee');

SELECT setval(pg_get_serial_sequence('durable_outbox', 'seq'), max(seq)) FROM durable_outbox;

INSERT INTO durable_output (execution_id, answers, number, size_before, value, error, step, attempt, replied_at) VALUES
('oracle', '8e4a315af14e976c40e4a1290b13a07d0d5d10a6a906781d3473f52473ad0dc3', 0, 0, '"the first answer"', NULL, 'first', NULL, 1577836800405854),
('speaker', '', 1, 0, '{"__type__":"object","__value__":{"class":"tests.release.workload_0002:Shipment","fields":{"parcel":{"__type__":"object","__value__":{"class":"tests.release.workload_0002:Parcel","fields":{"weight":3}}},"tags":{"__type__":"root","__value__":{"class":"","fields":{"root":{"__type__":"set","__value__":["cold","fragile","urgent"]}},"as":{"steady":true}}}}}}', NULL, NULL, NULL, NULL),
('speaker', '', 2, 355, '"from a step"', NULL, 'speak', 1, NULL);

INSERT INTO durable_output_marks (execution_id, key, number, attempt, note) VALUES
('speaker', '', 1, NULL, '80f085092facf66d 698919cb0515667f 0.0'),
('speaker', 'speak', 2, 1, NULL);

INSERT INTO durable_reviews (execution_id, demands, noted_at) VALUES
('export-3', '[["bc02e7547b05bfcf27371a038bdbc7e55afe2f6e93ce0bedecf8c4c4e3f92668", "exports", "acme", [1, null, null], true]]', 1577836801574443);

INSERT INTO durable_shelves (shelf, event_seq) VALUES
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 5),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 7),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 9),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 11),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 13),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 15),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 17),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 19),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 21),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 23),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 25),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 27),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 29),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 31),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 33),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 35),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 37),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 39),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 41),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 43),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 45),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 47),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 49),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 51),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 53),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 55),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 57),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 59),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 61),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 63),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 65),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 67),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 69),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 71),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 73),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 75),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 77),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 79),
('79b0cdcd6df5b9804f53cda18c2baa0ck6ed25d072ac48a7', 81),
('8a05aeabf6066fac', 5),
('8a05aeabf6066fac', 7),
('8a05aeabf6066fac', 9),
('8a05aeabf6066fac', 11),
('8a05aeabf6066fac', 13),
('8a05aeabf6066fac', 15),
('8a05aeabf6066fac', 17),
('8a05aeabf6066fac', 19),
('8a05aeabf6066fac', 21),
('8a05aeabf6066fac', 23),
('8a05aeabf6066fac', 25),
('8a05aeabf6066fac', 27),
('8a05aeabf6066fac', 29),
('8a05aeabf6066fac', 31),
('8a05aeabf6066fac', 33),
('8a05aeabf6066fac', 35),
('8a05aeabf6066fac', 37),
('8a05aeabf6066fac', 39),
('8a05aeabf6066fac', 41),
('8a05aeabf6066fac', 43),
('8a05aeabf6066fac', 45),
('8a05aeabf6066fac', 47),
('8a05aeabf6066fac', 49),
('8a05aeabf6066fac', 51),
('8a05aeabf6066fac', 53),
('8a05aeabf6066fac', 55),
('8a05aeabf6066fac', 57),
('8a05aeabf6066fac', 59),
('8a05aeabf6066fac', 61),
('8a05aeabf6066fac', 63),
('8a05aeabf6066fac', 65),
('8a05aeabf6066fac', 67),
('8a05aeabf6066fac', 69),
('8a05aeabf6066fac', 71),
('8a05aeabf6066fac', 73),
('8a05aeabf6066fac', 75),
('8a05aeabf6066fac', 77),
('8a05aeabf6066fac', 79),
('8a05aeabf6066fac', 81),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k01cf03c1f94d4b6', 78),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k1c95b64a49ebf4f', 60),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k22b84245eb67d4f', 44),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k29e2b3a67243434', 46),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k32f70fe99b013f7', 48),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k349e74b3ff7983e', 70),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k36a0a9ccb136b4f', 58),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k3a7e169174a436b', 54),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k3c7a4d352cbabd9', 22),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k4643550e89f3728', 80),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k466eca8e26b72a7', 16),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k481818f539f0dcf', 24),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k48ff2ca61d0e934', 56),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k4b3e05c83c65635', 32),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k4b73ff3066e8568', 18),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k5322ad20ad8d1db', 4),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k54f117e592825ee', 38),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k5586d763609cc4a', 40),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k55f119137ddcc94', 68),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k6006dfcf0fb37f4', 12),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k6190d9e6cfb148e', 74),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k66c2a7a36f0f4be', 50),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k70aefe88c36a958', 36),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k7321df35fffc619', 34),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k75a09cb1c33899f', 82),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k79b5f34a1df96c7', 20),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k80b099591df55ac', 62),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k863b7df6c812d20', 52),
('fa7cd0713da3bb3128cb2aa5c78fb0e3k8cdb0fd2fa9c21e', 26),
('fa7cd0713da3bb3128cb2aa5c78fb0e3ka4910845b4477ab', 28),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kacb57341e52ff53', 42),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kb2f297798d3a695', 8),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kcba44ebff50117c', 64),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kd43500a3c068aa7', 66),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kdaa81d1cb4a40cb', 76),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kdb221ba0e0b73fc', 72),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kdd0b09e78177b11', 6),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kf1730c47c5d73e9', 10),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kfac0c5c30f62aa8', 14),
('fa7cd0713da3bb3128cb2aa5c78fb0e3kfbdd5f77b01a513', 30);

INSERT INTO durable_steps (execution_id, key, kind, status, position, result, error, attempts, spent, undoable, child_id, deadline, event, filter, since, earliest, addressed_only, scanning, typed, filled, awaited_by, event_seq, event_id, sent_at, created_at, updated_at, seen, child_start, handed, duration) VALUES
('11f6a87e-b126-5036-9f98-54dd273a601c', 'm', 'event', 'waiting', 1, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'member', '[["number","$eq",[2]]]', 86, 1577833200397347, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800397347, 1577836800397347, NULL, NULL, NULL, NULL),
('1dfe3e24-5770-5652-9d70-405eb8e70530', 'm', 'event', 'completed', 1, '{"number":1}', NULL, 0, 0, FALSE, NULL, NULL, 'member', '[["number","$eq",[1]]]', 0, 1577833200116281, FALSE, FALSE, FALSE, 0, NULL, 85, '406c52a0-d407-4231-84b8-5783fee0c510', 1577836800348444, 1577836800116281, 1577836800351130, NULL, NULL, NULL, NULL),
('3afb90b3-0ebd-51e1-8758-01fd5c17f040', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800165250, 1577836800165250, NULL, NULL, NULL, 8),
('3afb90b3-0ebd-51e1-8758-01fd5c17f040', 'proceed', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 0, 1577833200165665, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800165665, 1577836800165665, NULL, NULL, NULL, NULL),
('54011f3e-dabf-4703-a321-b4b3e924e8d9', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800352589, 1577836800352589, NULL, NULL, NULL, 14),
('6c680f0e-efb1-5a1c-ac8d-3867376a4f5d', 'm', 'event', 'waiting', 1, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'member', '[["number","$eq",[0]]]', 0, 1577833200111669, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800111669, 1577836800111669, NULL, NULL, NULL, NULL),
('6e652d1e-689c-5f0e-a331-5e626ea96aef', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800492267, 1577836800492267, NULL, NULL, NULL, 6),
('6e652d1e-689c-5f0e-a331-5e626ea96aef', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800492512, 'go', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800492512, 1577836800492512, NULL, NULL, NULL, NULL),
('9c5d7d17-59ca-49fd-a1fe-db7f562dad91', 'hold', 'step', 'completed', 1, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800225558, 1577836800225558, NULL, NULL, NULL, 7),
('9c5d7d17-59ca-49fd-a1fe-db7f562dad91', 'holdundo', 'undo', 'retrying', 3, NULL, '{"module":"builtins","qualname":"ConnectionError","bases":["builtins:OSError","builtins:Exception"],"message":"not yet","attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"args":[{"message":true}],"frames":[["tests/release/workload.py",38,"flaky"]],"traceback":"Traceback (most recent call last):\n  File \"workload.py\", line 38, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, 1577840400237513, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800237732, 1577836800237732, NULL, NULL, NULL, 13),
('9c5d7d17-59ca-49fd-a1fe-db7f562dad91', 'proceed', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800225814, 1577836800225814, NULL, NULL, NULL, NULL),
('addressed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800423685, 1577836800423685, NULL, NULL, NULL, 9),
('addressed', 'm', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'mail', '[]', 88, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800423967, 1577836800423967, NULL, NULL, NULL, NULL),
('b7c0672b-268f-5abf-83f1-15861f867e7e', 'all', 'wait_all', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800159937, 1577836800159937, NULL, NULL, NULL, NULL),
('b7c0672b-268f-5abf-83f1-15861f867e7e', 'task-0', 'child', 'waiting', 1, NULL, NULL, 0, 0, FALSE, '3afb90b3-0ebd-51e1-8758-01fd5c17f040', NULL, 'celery_durable.child.6c512a84355876ef3dcccc877bb51269', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, 'all', NULL, NULL, NULL, 1577836800158109, 1577836800158109, NULL, NULL, NULL, NULL),
('b7c0672b-268f-5abf-83f1-15861f867e7e', 'task-1', 'child', 'completed', 2, '"plain"', NULL, 0, 0, FALSE, '5f1b7cb1-e4c5-517c-9ff8-6318964f5361', NULL, 'celery_durable.child.b04443a9fdd7764a1dad0571782a2a07', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, 'all', 1, 'end-0', 1577836800170177, 1577836800159295, 1577836800173751, NULL, NULL, NULL, NULL),
('backoff', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800424998, 1577836800424998, NULL, NULL, NULL, 7),
('backoff', 'flaky', 'step', 'retrying', 2, NULL, '{"module":"builtins","qualname":"ConnectionError","bases":["builtins:OSError","builtins:Exception"],"message":"not yet","attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"args":[{"message":true}],"frames":[["tests/release/workload.py",38,"flaky"]],"traceback":"Traceback (most recent call last):\n  File \"workload.py\", line 38, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, 1577840400425564, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800425716, 1577836800425716, NULL, NULL, NULL, 12),
('both', 'both', 'wait_all', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, 3305836800427543, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800427688, 1577836800427688, NULL, NULL, NULL, NULL),
('both', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800426781, 1577836800426781, NULL, NULL, NULL, 6),
('both', 'go', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, 'both', NULL, NULL, NULL, 1577836800427287, 1577836800427287, NULL, NULL, NULL, NULL),
('both', 'left', 'event', 'completed', 2, '"left"', NULL, 0, 0, FALSE, NULL, NULL, 'left', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, 'both', 92, 'a5fd0599-5e93-4932-95e8-ebc30ffcc948', 1577836800504702, 1577836800427030, 1577836800505431, NULL, NULL, NULL, NULL),
('branches', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800121739, 1577836800121739, NULL, NULL, NULL, 12),
('branches', 'first', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'first', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800126483, 1577836800126483, NULL, NULL, NULL, NULL),
('branches', 'nap', 'sleep', 'sleeping', 5, NULL, NULL, 0, 0, FALSE, NULL, 1577840400131472, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, 'branch', NULL, NULL, NULL, 1577836800132527, 1577836800132527, NULL, NULL, NULL, NULL),
('branches', 'second', 'event', 'completed', 3, '"second"', NULL, 0, 0, FALSE, NULL, NULL, 'second', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, NULL, 84, '37925c4c-9dc4-43b8-a066-5d13df1c4578', 1577836800339573, 1577836800130329, 1577836800345651, NULL, NULL, 1, NULL),
('branches', 'third', 'event', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'third', '[]', 0, NULL, FALSE, FALSE, FALSE, 0, 'branch', NULL, NULL, NULL, 1577836800130963, 1577836800130963, NULL, NULL, NULL, NULL),
('call-1', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800080877, 1577836800080877, NULL, NULL, NULL, 9),
('call-1', 'call', 'step', 'completed', 2, '"called"', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800085392, 1577836800085392, NULL, NULL, NULL, 9),
('call-2', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800091424, 1577836800091424, NULL, NULL, NULL, 7),
('cancel_on', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800431571, 1577836800431571, NULL, NULL, NULL, 8),
('cancel_on', 'hold', 'step', 'completed', 2, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800431820, 1577836800431820, NULL, NULL, NULL, 7),
('cancel_on', 'never', 'event', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800432305, 1577836800432305, NULL, NULL, NULL, NULL),
('cancel_on', 'stop', 'cancel_on', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800432036, 1577836800432036, NULL, NULL, NULL, NULL),
('cancelled', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800489596, 1577836800489596, NULL, NULL, NULL, 6),
('cancelled', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800489845, 'go', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800489845, 1577836800489845, NULL, NULL, NULL, NULL),
('chained', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800490870, 1577836800490870, NULL, NULL, NULL, 6),
('chained', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800491117, 'go', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800491117, 1577836800491117, NULL, NULL, NULL, NULL),
('child', 'child', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, '6e652d1e-689c-5f0e-a331-5e626ea96aef', NULL, 'celery_durable.child.5d701e2f48a76da3e8b22bdfc14835bd', '[]', 88, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800434088, 1577836800434088, NULL, NULL, NULL, NULL),
('child', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800433319, 1577836800433319, NULL, NULL, NULL, 7),
('completed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800435513, 1577836800435513, NULL, NULL, NULL, 6),
('continued', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800494257, 1577836800494257, NULL, NULL, NULL, 8),
('continued', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800494526, 'go', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800494526, 1577836800494526, NULL, NULL, NULL, NULL),
('detour', 'begin', 'step', 'completed', 2, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800206257, 1577836800206257, NULL, NULL, NULL, 7),
('detour', 'detour', 'step', 'completed', 1, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800199449, 1577836800199449, NULL, NULL, NULL, 6),
('detour', 'proceed', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800206505, 1577836800206505, NULL, NULL, NULL, NULL),
('e39f8883-f331-4db0-a167-48b7723c0263', 'open', 'event', 'completed', 1, 'null', NULL, 0, 0, FALSE, NULL, NULL, 'open', '[]', 85, NULL, FALSE, FALSE, FALSE, 0, NULL, 2, 'cede92af-9f27-4fea-9e31-bb485a9476f3', 1577836800242984, 1577836800356766, 1577836800360405, NULL, NULL, NULL, NULL),
('event', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800439701, 1577836800439701, NULL, NULL, NULL, 7),
('event', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800439964, 'go', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800439964, 1577836800439964, NULL, NULL, NULL, NULL),
('export-1', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800026725, 1577836800026725, NULL, NULL, NULL, 21),
('export-1', 'proceed', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 0, 1577833200030881, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800030881, 1577836800030881, NULL, NULL, NULL, NULL),
('failed', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800440956, 1577836800440956, NULL, NULL, NULL, 6),
('failed', 'flaky', 'step', 'failed', 2, NULL, '{"module":"builtins","qualname":"ConnectionError","bases":["builtins:OSError","builtins:Exception"],"message":"not yet","attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"args":[{"message":true}],"frames":[["tests/release/workload.py",38,"flaky"]],"traceback":"Traceback (most recent call last):\n  File \"workload.py\", line 38, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800441485, 1577836800441485, NULL, NULL, NULL, 11),
('far-sleep', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800446358, 1577836800446358, NULL, NULL, NULL, 7),
('far-sleep', 'nap', 'sleep', 'sleeping', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800446613, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800446761, 1577836800446761, NULL, NULL, NULL, NULL),
('far-timeout', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800447660, 1577836800447660, NULL, NULL, NULL, 6),
('far-timeout', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 3305836800447916, 'never', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800447916, 1577836800447916, NULL, NULL, NULL, NULL),
('fcf41ec3-b7c3-4bda-8219-9604d4f33d20', 'begin', 'step', 'completed', 2, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800394689, 1577836800394689, NULL, NULL, NULL, 15),
('fcf41ec3-b7c3-4bda-8219-9604d4f33d20', 'items', 'stream', 'waiting', 1, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'add', '[]', 86, NULL, FALSE, TRUE, FALSE, 1, NULL, NULL, NULL, NULL, 1577836800389497, 1577836800389497, NULL, NULL, NULL, NULL),
('fcf41ec3-b7c3-4bda-8219-9604d4f33d20', 'items1', 'turn', 'completed', 1, '0', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 3, 'add-0', 1577836800248527, 1577836800393353, 1577836800393991, NULL, NULL, NULL, NULL),
('fcf41ec3-b7c3-4bda-8219-9604d4f33d20', 'proceed', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 86, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800395587, 1577836800395587, NULL, NULL, NULL, NULL),
('filtered', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800448916, 1577836800448916, NULL, NULL, NULL, 6),
('filtered', 'paid', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'paid', '[["cents","$gt",5],["order.id","$eq",[7,8]]]', 88, 1577833200449384, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800449384, 1577836800449384, NULL, NULL, NULL, NULL),
('held', 'knock', 'event', 'waiting', 1, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'knock', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800209937, 1577836800209937, NULL, NULL, NULL, NULL),
('inbox', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800451079, 1577836800451079, NULL, NULL, NULL, 6),
('inbox', 'go', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800451318, 1577836800451318, NULL, NULL, NULL, NULL),
('labelled', 'begin', 'step', 'completed', 2, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800216004, 1577836800216004, NULL, NULL, NULL, 7),
('labelled', 'proceed', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800216201, 1577836800216201, NULL, NULL, NULL, NULL),
('labelled', 'token', 'step', 'completed', 1, '{"__type__":"uuid","__value__":"a0605761-f3b4-4729-bfae-1f85fe0c22c5"}', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800215781, 1577836800215781, NULL, NULL, NULL, 13),
('lock-1', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800058881, 1577836800058881, NULL, NULL, NULL, 17),
('lock-1', 'lock', 'permit', 'completed', 2, 'null', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800063294, 1577836800063294, NULL, NULL, NULL, NULL),
('lock-1', 'proceed', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 0, 1577833200065268, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800065268, 1577836800065268, NULL, NULL, NULL, NULL),
('lock-2', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800073479, 1577836800073479, NULL, NULL, NULL, 11),
('lock-2', 'lock', 'permit', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800078726, 1577836800078726, NULL, NULL, NULL, NULL),
('mapper', 'all', 'map', 'waiting', 2, '{"children": 5, "concurrency": 2, "return_exceptions": false, "running": 2, "in_line": 2, "next": 3, "stopped": null, "restarts": 0}', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800098990, 1577836800386705, NULL, NULL, NULL, NULL),
('mapper', 'all0', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, '6c680f0e-efb1-5a1c-ac8d-3867376a4f5d', NULL, 'celery_durable.child.b05dbe5ae16ffae156b886b2b6b9dcdd', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, 'all', NULL, NULL, NULL, 1577836800099636, 1577836800107894, 'signature 227884d51d6c40c5', NULL, NULL, NULL),
('mapper', 'all1', 'child', 'completed', 2, '"member"', NULL, 0, 0, FALSE, '1dfe3e24-5770-5652-9d70-405eb8e70530', NULL, 'celery_durable.child.960ecfd2bc65da0020c5a92a8f532180', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, 'all', 86, 'end-0', 1577836800383791, 1577836800099704, 1577836800384651, 'signature 772159c8143f43d9', NULL, NULL, NULL),
('mapper', 'all2', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, '11f6a87e-b126-5036-9f98-54dd273a601c', NULL, 'celery_durable.child.4e7062beda569e0763be4568344c4f83', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, 'all', NULL, NULL, NULL, 1577836800099747, 1577836800386617, 'signature 1205bd7c426f7281', NULL, NULL, NULL),
('mapper', 'all3', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800099779, 1577836800099779, 'signature ab008d3033014eac', '{"id": "df6d655b-3f59-5fab-92bd-37115eac64ce", "task": "mall.member", "plain_task": null, "fingerprint": "b4c91946c87dcaa2574f25fa9288709d1d28f84df10d6ccd9a790a4d65e3ef11", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"mapper\",\"parent_id\":\"mapper\",\"timelimit\":[null,null],\"argsrepr\":\"(3,)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "has_new_id": true, "at": null}
{"args":[3],"kwargs":{}}', NULL, NULL),
('mapper', 'all4', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800099809, 1577836800099809, 'signature 72557d38ebbc8f3b', '{"id": "37c35d17-dd83-5509-94ca-9c46e474d31b", "task": "mall.member", "plain_task": null, "fingerprint": "f1efefe1bfc2ea469070998354695fde369d122350bc3a276aab588863a70666", "route": "{\"options\":{\"queue\":\"celery\",\"serializer\":\"json\"},\"headers\":{},\"request\":{\"root_id\":\"mapper\",\"parent_id\":\"mapper\",\"timelimit\":[null,null],\"argsrepr\":\"(4,)\",\"kwargsrepr\":\"{}\",\"stamps\":{}},\"whole\":1}", "canvas": "{\"reply_to\":\"645bb62b-25c1-333d-bfd5-9f1c895714cd\",\"ignore_result\":false,\"origin\":\"gen21799@host\"}", "has_new_id": true, "at": null}
{"args":[4],"kwargs":{}}', NULL, NULL),
('mapper', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800096512, 1577836800096512, NULL, NULL, NULL, 7),
('oracle', 'begin', 'step', 'completed', 3, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800410768, 1577836800410768, NULL, NULL, NULL, 10),
('oracle', 'first', 'reply', 'completed', 2, '{"event":"question","event_id":"answered"}', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800405393, 1577836800405393, NULL, NULL, NULL, NULL),
('oracle', 'proceed', 'event', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800411004, 1577836800411004, NULL, NULL, NULL, NULL),
('oracle', 'questions', 'stream', 'waiting', 1, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'question', '[]', 1, NULL, FALSE, FALSE, FALSE, 2, NULL, NULL, NULL, NULL, 1577836800192762, 1577836800192762, NULL, NULL, NULL, NULL),
('oracle', 'questions1', 'turn', 'completed', 1, '2', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 87, 'answered', 1577836800399971, 1577836800193857, 1577836800401099, NULL, NULL, NULL, NULL),
('oracle', 'questions2', 'turn', 'completed', 1, '2', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 88, 'unanswered', 1577836800407573, 1577836800406416, 1577836800408223, NULL, NULL, NULL, NULL),
('outbox', 'event', 'event', 'completed', 2, '"from the outbox"', NULL, 0, 0, FALSE, NULL, NULL, 'committed', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, NULL, 95, 'e', 1577836800526796, 1577836800452698, 1577836801550557, NULL, NULL, NULL, NULL),
('outbox', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800452426, 1577836800452426, NULL, NULL, NULL, 6),
('plain-child', 'child', 'child', 'waiting', 2, NULL, NULL, 0, 0, FALSE, '5629df81-9a43-5028-92b1-a210a8a5c300', NULL, 'celery_durable.child.c082d038ff55acdb6b32fd071bd9a1bb', '[]', 93, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800518573, 1577836800518573, NULL, NULL, NULL, NULL),
('plain-child', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800516393, 1577836800516393, NULL, NULL, NULL, 12),
('race', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800453659, 1577836800453659, NULL, NULL, NULL, 6),
('race', 'go', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, 'race', NULL, NULL, NULL, 1577836800454228, 1577836800454228, NULL, NULL, NULL, NULL),
('race', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 88, NULL, FALSE, FALSE, FALSE, 0, 'race', NULL, NULL, NULL, 1577836800453929, 1577836800453929, NULL, NULL, NULL, NULL),
('race', 'race', 'wait_any', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800454603, 1577836800454603, NULL, NULL, NULL, NULL),
('records', 'a', 'step', 'completed', 3, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800468468, 1577836800468468, NULL, NULL, NULL, 46),
('records', 'b', 'step', 'completed', 4, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800468771, 1577836800468771, NULL, NULL, NULL, 9),
('records', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800456020, 1577836800456020, NULL, NULL, NULL, 6),
('records', 'go', 'event', 'waiting', 9, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'go', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800475698, 1577836800475698, NULL, NULL, NULL, NULL),
('records', 'now', 'now', 'completed', 7, '{"__type__":"datetime","__value__":"2020-01-01T00:00:00.474905+00:00"}', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800475224, 1577836800475224, NULL, NULL, NULL, NULL),
('records', 'patch', 'patch', 'completed', 8, 'true', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800475437, 1577836800475437, NULL, NULL, NULL, NULL),
('records', 'raises', 'step', 'failed', 6, NULL, '{"module":"builtins","qualname":"KeyError","bases":["builtins:LookupError","builtins:Exception"],"message":"''missing''","attributes":{},"args":[{"value":"missing"}],"frames":[["tests/release/workload.py",83,"<lambda>"]],"traceback":"Traceback (most recent call last):\n  File \"workload.py\", line 83, in <lambda>\n    ctx.step(\"raises\", lambda: shop.effect(\"raises\", {})[\"missing\"])\n                               ~~~~~~~~~~~~~~~~~~~~~~~~~^^^^^^^^^^^\nKeyError: ''missing''\n"}', 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800473724, 1577836800473724, NULL, NULL, NULL, 27),
('records', 'send', 'send', 'completed', 5, 'null', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800470143, 1577836800470143, NULL, NULL, NULL, NULL),
('records', 'transaction', 'transaction', 'completed', 2, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800465712, 1577836800465712, NULL, NULL, NULL, 12),
('replaced', 'begin', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800144054, 1577836800144054, NULL, NULL, NULL, 10),
('replaced', 'proceed', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 0, 1577833200144441, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800144441, 1577836800144441, NULL, NULL, NULL, NULL),
('replaced_by_canvas', 'task-0', 'child', 'waiting', 1, NULL, NULL, 0, 0, FALSE, 'b7c0672b-268f-5abf-83f1-15861f867e7e', NULL, 'celery_durable.child.249ebf4e2d28b2eb1b1b8b0f3d16d756', '[]', 0, NULL, TRUE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800154479, 1577836800154479, NULL, NULL, NULL, NULL),
('sleep', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800477480, 1577836800477480, NULL, NULL, NULL, 9),
('sleep', 'nap', 'sleep', 'sleeping', 2, NULL, NULL, 0, 0, FALSE, NULL, 1577840400477787, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800477961, 1577836800477961, NULL, NULL, NULL, NULL),
('sorter', '39', 'event', 'completed', 2, '{"number":39}', NULL, 0, 0, FALSE, NULL, NULL, 'letter', '[["number","$eq",[39]]]', 85, NULL, FALSE, FALSE, FALSE, 0, NULL, 82, 'f7253f95-8372-48d0-868c-b178d820dc90', 1577836800334630, 1577836800372424, 1577836800376226, NULL, NULL, NULL, NULL),
('sorter', 'begin', 'step', 'completed', 3, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800376928, 1577836800376928, NULL, NULL, NULL, 15),
('sorter', 'proceed', 'event', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 85, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800377164, 1577836800377164, NULL, NULL, NULL, NULL),
('sorter', 'sort', 'event', 'completed', 1, 'null', NULL, 0, 0, FALSE, NULL, NULL, 'sort', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, 83, 'ca7d2b88-41ce-42ba-b7dc-8c2bd69a2aae', 1577836800335338, 1577836800208297, 1577836800338528, NULL, NULL, NULL, NULL),
('speaker', 'begin', 'step', 'completed', 2, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800185670, 1577836800185670, NULL, NULL, NULL, 10),
('speaker', 'proceed', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800187086, 1577836800187086, NULL, NULL, NULL, NULL),
('speaker', 'speak', 'step', 'completed', 1, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800185284, 1577836800185284, NULL, NULL, NULL, 142),
('stream', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800479228, 1577836800479228, NULL, NULL, NULL, 7),
('stream', 'items', 'stream', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'item', '[]', 89, NULL, FALSE, FALSE, FALSE, 2, NULL, NULL, NULL, NULL, 1577836800479518, 1577836800479518, NULL, NULL, NULL, NULL),
('stream', 'items1', 'turn', 'completed', 2, '1', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 90, '2ee1bd48-4acb-4607-b452-b834f45ce5f8', 1577836800500665, 1577836800479932, 1577836800502449, NULL, NULL, NULL, NULL),
('stream', 'items2', 'turn', 'completed', 2, '2', NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, 91, '1db8575a-359d-46e9-997e-0032bd39ac34', 1577836800503320, 1577836800504165, 1577836800504232, NULL, NULL, NULL, NULL),
('stream', 'items3', 'turn', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800511066, 1577836800511066, NULL, NULL, NULL, NULL),
('task_retry', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800480927, 1577836800480927, NULL, NULL, NULL, 6),
('timeout', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800485408, 1577836800485408, NULL, NULL, NULL, 8),
('timeout', 'never', 'event', 'waiting', 2, NULL, NULL, 0, 0, FALSE, NULL, 1577840400485711, 'never', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800485711, 1577836800485711, NULL, NULL, NULL, NULL),
('undispatched', 'event', 'event', 'completed', 2, '"stored"', NULL, 0, 0, FALSE, NULL, NULL, 'undispatched', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, 94, '5d59a657-ba61-4d4c-9c92-51fb7ae88fcf', 1577836800524056, 1577836800487137, 1577836801550438, NULL, NULL, NULL, NULL),
('undispatched', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800486884, 1577836800486884, NULL, NULL, NULL, 6),
('undoing', 'first', 'step', 'completed', 1, '[{"__type__":"decimal","__value__":"1.10"},{"__type__":"uuid","__value__":"00000000-0000-0000-0000-000000000007"},{"__type__":"date","__value__":"2020-02-29"},{"__type__":"bytes","__value__":"/w=="},{"__type__":"tuple","__value__":[1,{"__type__":"set","__value__":[2]}]},{"__type__":"dict","__value__":[[3,"it''s 5% \\ é"]]}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800488143, 1577836800488143, NULL, NULL, NULL, 9),
('undoing', 'hold', 'step', 'completed', 2, '0', NULL, 1, 0, TRUE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800488409, 1577836800488409, NULL, NULL, NULL, 6),
('undoing', 'holdundo', 'undo', 'retrying', 4, NULL, '{"module":"builtins","qualname":"ConnectionError","bases":["builtins:OSError","builtins:Exception"],"message":"not yet","attributes":{"errno":{"value":null},"strerror":{"value":null},"filename":{"value":null},"filename2":{"value":null}},"args":[{"message":true}],"frames":[["tests/release/workload.py",38,"flaky"]],"traceback":"Traceback (most recent call last):\n  File \"workload.py\", line 38, in flaky\n    raise ConnectionError(\"not yet\")\nConnectionError: not yet\n"}', 1, 0, FALSE, NULL, 1577840400508915, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800509094, 1577836800509094, NULL, NULL, NULL, 15),
('undoing', 'never', 'event', 'waiting', 3, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'never', '[]', 89, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800488625, 1577836800488625, NULL, NULL, NULL, NULL),
('values', 'begin', 'step', 'completed', 3, 'null', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800197402, 1577836800197402, NULL, NULL, NULL, 8),
('values', 'decline', 'step', 'failed', 2, NULL, '{"module":"tests.release.workload_0002","qualname":"DeclinedError","bases":["builtins:Exception"],"message":"declined with 51","attributes":{"code":{"value":51}},"args":[{"message":true}],"frames":[["tests/release/workload_0002.py",68,"decline"]],"cause":{"module":"builtins","qualname":"KeyError","bases":["builtins:LookupError","builtins:Exception"],"message":"''card''","attributes":{},"args":[{"value":"card"}]},"suppress":true,"traceback":"KeyError: ''card''\n\nThe above exception was the direct cause of the following exception:\n\nTraceback (most recent call last):\n  File \"workload_0002.py\", line 68, in decline\n    raise DeclinedError(51) from KeyError(\"card\")\ntests.release.workload_0002.DeclinedError: declined with 51\n"}', 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800197095, 1577836800197095, NULL, NULL, NULL, 20),
('values', 'proceed', 'event', 'waiting', 4, NULL, NULL, 0, 0, FALSE, NULL, NULL, 'proceed', '[]', 1, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800197607, 1577836800197607, NULL, NULL, NULL, NULL),
('values', 'values', 'step', 'completed', 1, '[{"__type__":"object","__value__":{"class":"tests.release.workload_0002:Shipment","fields":{"parcel":{"__type__":"object","__value__":{"class":"tests.release.workload_0002:Parcel","fields":{"weight":3}}},"tags":{"__type__":"root","__value__":{"class":"","fields":{"root":{"__type__":"set","__value__":["cold","fragile","urgent"]}},"as":{"steady":true}}}}}},{"__type__":"root","__value__":{"class":"","fields":{"root":{"__type__":"datetime","__value__":"2020-03-28T09:00:00+01:00"}},"as":{"zone":"Europe/Berlin","fold":0}}},{"__type__":"root","__value__":{"class":"","fields":{"root":{"a":2,"b":1}},"as":{"class":"collections:Counter"}}},{"__type__":"root","__value__":{"class":"","fields":{"root":{"b":1,"a":2}},"as":{"class":"collections:OrderedDict"}}},{"__type__":"root","__value__":{"class":"","fields":{"root":{"a":[1]}},"as":{"class":"collections:defaultdict","factory":"builtins:list"}}},{"__type__":"root","__value__":{"class":"","fields":{"root":[1]},"as":{"class":"collections:deque","maxlen":2}}}]', NULL, 1, 0, FALSE, NULL, NULL, NULL, NULL, NULL, NULL, FALSE, FALSE, FALSE, 0, NULL, NULL, NULL, NULL, 1577836800196183, 1577836800196183, NULL, NULL, NULL, 8);

INSERT INTO durable_store (id, oldest_revision, pruned, secret) VALUES
('5404c65c34e1460cadfb9df4bb5ee13f', '0001', NULL, '8f1cd9cae7ede3151104b6a31b0725db6dbc0f2882cbf087565fdd551c97311b');

INSERT INTO durable_subscriptions (execution_id, key, bucket, shape) VALUES
('11f6a87e-b126-5036-9f98-54dd273a601c', 'm', 'e31ab643c44f7a0e28cb2aa5c78fb0e32ad9b9a64ae4db2b', '["number"]'),
('3afb90b3-0ebd-51e1-8758-01fd5c17f040', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('6c680f0e-efb1-5a1c-ac8d-3867376a4f5d', 'm', 'e31ab643c44f7a0e28cb2aa5c78fb0e3a37bbbb0764cc5bf', '["number"]'),
('6e652d1e-689c-5f0e-a331-5e626ea96aef', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('9c5d7d17-59ca-49fd-a1fe-db7f562dad91', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('both', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('branches', 'first', 'a7937b64b8caa58f4f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('branches', 'third', 'b1e99324505bd32d4f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('cancel_on', 'never', '6497e4b3d7bed1694f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('cancel_on', 'stop', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('chained', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('continued', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('detour', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('event', 'go', '4cd0e21a9a0795a14f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('export-1', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('far-timeout', 'never', '6497e4b3d7bed1694f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('fcf41ec3-b7c3-4bda-8219-9604d4f33d20', 'items', '7e9e5ac30f2216fd4f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
('fcf41ec3-b7c3-4bda-8219-9604d4f33d20', 'proceed', '119792136aa24c124f53cda18c2baa0c4f53cda18c2baa0c', '[]'),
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
('3ba8dced2e729b16237fa01d246a4a098ff7dd9353800cd7', '5f6977a64634ddf012944d1e69258eaa65001facd36f4529d8255dd2a1062571', 'call-2', 'call', 'step', 'waiting', '5f6977a64634ddf012944d1e69258eaa65001facd36f4529d8255dd2a1062571', 'fa5558785e6d8de20851c03f2b8ca36888977beac6f414ca204ce9f57c1b9a33', 1577836800093791, 'fa5558785e6d8de20851c03f2b8ca36888977beac6f414ca204ce9f57c1b9a33'),
('3c74922e6974e12794807b8c3d3c4f758ed92129e3c9d39d', 'ef9651d6f63218f7e511489faade950b38fa50dfa413d9fbc46ab006734141c9', 'lock-2', 'lock', 'block', 'waiting', 'ef9651d6f63218f7e511489faade950b38fa50dfa413d9fbc46ab006734141c9', '33aa1e46e45246e6db6abf989a465cd8b5709ec03c40156693547c3a6c841872', 1577836800077316, '33aa1e46e45246e6db6abf989a465cd8b5709ec03c40156693547c3a6c841872'),
('3de4ec6d5e4c94cc7d380eb37abd4b3cabf7791e8400fbea', 'ef9651d6f63218f7e511489faade950b38fa50dfa413d9fbc46ab006734141c9', 'lock-1', 'lock', 'block', 'held', 'ef9651d6f63218f7e511489faade950b38fa50dfa413d9fbc46ab006734141c9', NULL, 1577836800061587, NULL),
('9acc8ca248e3237900a98baa2a72468c8981f997861e458e', 'bc02e7547b05bfcf27371a038bdbc7e55afe2f6e93ce0bedecf8c4c4e3f92668', 'export-1', 'task', 'task', 'held', 'bc02e7547b05bfcf27371a038bdbc7e55afe2f6e93ce0bedecf8c4c4e3f92668', NULL, 1577836800012015, NULL),
('fb4a445769f1c4ee5fa5fdfbc7fe4d3f9ba301662eea71e8', 'bc02e7547b05bfcf27371a038bdbc7e55afe2f6e93ce0bedecf8c4c4e3f92668', 'export-2', 'task', 'task', 'waiting', 'bc02e7547b05bfcf27371a038bdbc7e55afe2f6e93ce0bedecf8c4c4e3f92668', 'a638233dbf0287c386063154b39c1715decce0f5477c5c0d49b2001d3a592148', 1577836800051846, 'a638233dbf0287c386063154b39c1715decce0f5477c5c0d49b2001d3a592148');

INSERT INTO durable_triggers (task, event, filter, route, canvas, seen_at, limits, labels, merge) VALUES
('mall.echo', 'echo', '[]', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{},"whole":1}', '{"ignore_result":false}', 1577836800523182, NULL, NULL, NULL),
('triggered', 'opened', '[]', '{"options":{"queue":"celery","serializer":"json"},"headers":{},"request":{},"whole":1}', '{"ignore_result":false}', 1577836800523084, NULL, NULL, NULL);

