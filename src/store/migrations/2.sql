-- Format 1 to 2. The `time` column held a median, or for a time-out the limit that was passed.
-- Numbers go through printf, because json_object would round them to 15 digits.

ALTER TABLE results RENAME COLUMN time TO cost;
ALTER TABLE results ADD COLUMN metrics TEXT NOT NULL DEFAULT '{}';
ALTER TABLE results ADD COLUMN disturbed INTEGER NOT NULL DEFAULT 0;
UPDATE results SET metrics = printf('{"time_limit_ns":%!.17g}', cost), cost = 0 WHERE outcome = 'timed_out';
UPDATE results SET metrics = printf('{"time_ns":%!.17g}', cost) WHERE outcome != 'timed_out' AND cost > 0;

ALTER TABLE trials RENAME COLUMN time TO cost;
ALTER TABLE trials ADD COLUMN metrics TEXT NOT NULL DEFAULT '{}';
ALTER TABLE trials ADD COLUMN disturbed INTEGER NOT NULL DEFAULT 0;
UPDATE trials SET metrics = printf('{"time_limit_ns":%!.17g}', cost), cost = 0 WHERE outcome = 'timed_out';
UPDATE trials SET metrics = printf('{"time_ns":%!.17g}', cost) WHERE outcome != 'timed_out' AND cost > 0;
ALTER TABLE trials RENAME COLUMN final_time TO final_cost;

-- Format 1 recorded a disturbed final round only as a warning.
UPDATE trials SET disturbed = 1 WHERE final_samples > 0 AND run IN (
    SELECT id FROM runs WHERE details LIKE '%"the GPU was throttled by %' OR details LIKE '%"the GPU was shared with %'
);

ALTER TABLE studies RENAME TO snapshots;
