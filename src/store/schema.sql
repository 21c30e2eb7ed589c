-- Format 3. Keys are 16-byte hashes, and times are nanoseconds. A change here needs a file in migrations/.

-- File contents, cubins and PTX, each held once.
CREATE TABLE blobs (key BLOB PRIMARY KEY, bytes BLOB NOT NULL);

-- A space file with its sources and headers, as they were tuned. The space file is at position 0.
CREATE TABLE spaces (id INTEGER PRIMARY KEY, key BLOB NOT NULL UNIQUE);
CREATE TABLE space_files (
    space INTEGER NOT NULL REFERENCES spaces, position INTEGER NOT NULL, path TEXT NOT NULL,
    content BLOB NOT NULL REFERENCES blobs, PRIMARY KEY (space, position)
);

-- What a later run need not measure again, by result key. `cost` ranks the results that are ok, lowest first.
-- `metrics` is a JSON object from a metric's name to its value.
CREATE TABLE results (
    key BLOB PRIMARY KEY,
    outcome TEXT NOT NULL, reason TEXT, cost REAL, samples INTEGER, registers INTEGER, static_shared INTEGER,
    local_bytes INTEGER, occupancy REAL, execution BLOB,
    metrics TEXT NOT NULL DEFAULT '{}', disturbed INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- The run with the highest `turn` is the latest. `details` is a JSON object.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, turn INTEGER NOT NULL, name TEXT NOT NULL, space INTEGER NOT NULL REFERENCES spaces,
    origin TEXT, finished INTEGER NOT NULL, signature BLOB, details TEXT NOT NULL
);

-- One variant in one run, in the order tried. `parameters` and `launch` are JSON.
CREATE TABLE trials (
    run INTEGER NOT NULL REFERENCES runs, position INTEGER NOT NULL, key BLOB NOT NULL,
    outcome TEXT NOT NULL, reason TEXT, cost REAL, samples INTEGER, registers INTEGER, static_shared INTEGER,
    local_bytes INTEGER, occupancy REAL, execution BLOB,
    parameters TEXT NOT NULL, launch TEXT NOT NULL, is_baseline INTEGER NOT NULL, found INTEGER NOT NULL,
    final_cost REAL, final_low REAL, final_high REAL, final_samples INTEGER,
    metrics TEXT NOT NULL DEFAULT '{}', disturbed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (run, position)
) WITHOUT ROWID;

-- The winner's code, one row for each compilation. `kernels` is a JSON object from a step's name to its kernel's linked
-- name, and `symbols` a JSON array of the space's symbols' linked names, empty where this code lacks one.
CREATE TABLE winner_images (
    run INTEGER NOT NULL REFERENCES runs, position INTEGER NOT NULL, kernels TEXT NOT NULL,
    code BLOB NOT NULL REFERENCES blobs, ptx BLOB NOT NULL REFERENCES blobs,
    symbols TEXT NOT NULL, PRIMARY KEY (run, position)
);

-- Likewise for the finalists that a header may need beside the winner: fallbacks, and those that serve many shapes.
CREATE TABLE companion_images (
    run INTEGER NOT NULL REFERENCES runs, parameters TEXT NOT NULL, position INTEGER NOT NULL, kernels TEXT NOT NULL,
    code BLOB NOT NULL REFERENCES blobs, ptx BLOB NOT NULL REFERENCES blobs,
    symbols TEXT NOT NULL, PRIMARY KEY (run, parameters, position)
);

-- The latest probe of each GPU, and JIT table of each space. `details` is what the command prints with --json.
CREATE TABLE snapshots (
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    taken TEXT NOT NULL,
    details TEXT NOT NULL,
    PRIMARY KEY (kind, subject)
);
