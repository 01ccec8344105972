-- A database of version 1. It never changes.
CREATE TABLE users (name TEXT PRIMARY KEY, display_name TEXT NOT NULL, email TEXT);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    scope TEXT NOT NULL,
    projects TEXT,
    created_by TEXT NOT NULL,
    created_at REAL NOT NULL,
    expires_at REAL,
    revoked_at REAL,
    is_bootstrap INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE sessions (
    digest TEXT PRIMARY KEY,
    token TEXT NOT NULL REFERENCES tokens ON DELETE CASCADE,
    expires_at REAL NOT NULL
);
CREATE TABLE projects (name TEXT PRIMARY KEY, allows_quotes INTEGER NOT NULL);
CREATE TABLE members (
    project TEXT NOT NULL REFERENCES projects ON DELETE CASCADE,
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    PRIMARY KEY (project, user)
);
INSERT INTO users VALUES ('dana', 'Dana Lee', 'dana@example.test');
INSERT INTO tokens VALUES (
    '0123456789abcdef', '5e5520d9290a60884e23f262f8eadc03bc649f6d6b3aae2a731938334f30784f',
    'laptop', 'dana', 'admin', NULL, 'admin', 1767225600.0, NULL, NULL, 0
);
INSERT INTO projects VALUES ('old', 0);
INSERT INTO members VALUES ('old', 'dana');
PRAGMA user_version = 1;
