-- Format 2 to 3. Its runs have kept only their winners' code.

CREATE TABLE companion_images (
    run INTEGER NOT NULL REFERENCES runs, parameters TEXT NOT NULL, position INTEGER NOT NULL, kernels TEXT NOT NULL,
    code BLOB NOT NULL REFERENCES blobs, ptx BLOB NOT NULL REFERENCES blobs,
    symbols TEXT NOT NULL, PRIMARY KEY (run, parameters, position)
);
