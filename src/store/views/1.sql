-- Format 1 as the current format. These must give what the migrations leave in the tables.

CREATE TEMP VIEW results AS SELECT *,
    iif(outcome = 'timed_out', 0, time) AS cost,
    CASE WHEN outcome = 'timed_out' THEN printf('{"time_limit_ns":%!.17g}', time)
         WHEN time > 0 THEN printf('{"time_ns":%!.17g}', time) ELSE '{}' END AS metrics,
    0 AS disturbed
FROM main.results;

CREATE TEMP TABLE disturbed_runs (id INTEGER PRIMARY KEY);
INSERT INTO disturbed_runs SELECT id FROM runs
WHERE details LIKE '%"the GPU was throttled by %' OR details LIKE '%"the GPU was shared with %';

CREATE TEMP VIEW trials AS SELECT *,
    iif(outcome = 'timed_out', 0, time) AS cost,
    CASE WHEN outcome = 'timed_out' THEN printf('{"time_limit_ns":%!.17g}', time)
         WHEN time > 0 THEN printf('{"time_ns":%!.17g}', time) ELSE '{}' END AS metrics,
    final_time AS final_cost,
    iif(final_samples > 0, run IN disturbed_runs, 0) AS disturbed
FROM main.trials;

CREATE TEMP VIEW snapshots AS SELECT * FROM studies;

CREATE TEMP TABLE companion_images (run, parameters, position, kernels, code, ptx, symbols);
