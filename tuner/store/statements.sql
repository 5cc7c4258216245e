-- Each statement follows a line that names it. moment() is the date, later at each call.

-- name: identify
SELECT (SELECT * FROM pragma_application_id), (SELECT * FROM pragma_user_version),
       (SELECT count(*) FROM sqlite_schema);

-- name: find_damage
SELECT quick_check FROM pragma_quick_check(1) WHERE quick_check != 'ok'
UNION ALL
SELECT printf('a row of %s refers to a missing one of %s', "table", parent) FROM pragma_foreign_key_check
LIMIT 1;

-- name: attach
ATTACH '' AS other;

-- name: detach
DETACH other;

-- name: begin
BEGIN IMMEDIATE;

-- name: commit
COMMIT;

-- name: current_target
SELECT driver, compiler FROM targets WHERE model = ? AND backend = ? AND current;

-- name: add_target
INSERT INTO targets (model, backend, driver, compiler, name, vendor_id, device_id, architecture, limits, used,
                     current)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, '', 0)
ON CONFLICT DO UPDATE SET architecture = excluded.architecture, limits = excluded.limits RETURNING id;

-- name: use_target
UPDATE targets SET current = id = ?1, used = iif(id = ?1, moment(), used) WHERE model = ?2 AND backend = ?3;

-- Another manifest's kernel of the same name stands, as long as it is for other backends.
-- name: retire_variants
UPDATE variants SET current = 0
WHERE kernel = ?1 AND dtype = ?2 AND current AND (manifest IS ?3 OR id IN (
    SELECT t.variant FROM trials t JOIN problems p ON p.id = t.problem
    JOIN targets g ON g.id = p.target WHERE p.kernel = ?1 AND g.backend = ?4))
RETURNING name, part_hashes;

-- name: rename_variant
UPDATE OR IGNORE variants SET hash = ?5, part_hashes = ?6
WHERE (kernel, dtype, name, hash) = (?1, ?2, ?3, ?4) RETURNING id;

-- name: rename_spaces_of_problems
UPDATE problems SET spaces = ?2 WHERE spaces = ?1;

-- name: rename_spaces_of_decisions
UPDATE OR IGNORE decisions SET spaces = ?2 WHERE spaces = ?1;

-- name: rename_spaces_of_searches
UPDATE OR IGNORE searches SET spaces = ?2 WHERE spaces = ?1;

-- name: winners_of_variant
SELECT w.variant, w.config, w.shape, w.problem FROM winners w JOIN trials t ON t.id = w.trial
WHERE t.variant = ?;

-- name: drop_decision
UPDATE problems SET spaces = '', decided = moment(), decision = NULL WHERE id = ?;

-- name: add_variant
INSERT INTO variants (kernel, dtype, name, hash, part_hashes, manifest, used) VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET current = 1, manifest = excluded.manifest, used = excluded.used RETURNING id;

-- name: add_definition
INSERT OR REPLACE INTO definitions VALUES (?, ?, ?, ?, ?, ?);

-- name: add_problem
INSERT INTO problems (target, kernel, dtype, shape, cache, weight, flops, bytes, created, used)
VALUES (?, ?, ?, ?, ?, ?, nullif(?, 0), ?, moment(), moment())
ON CONFLICT DO UPDATE
SET weight = excluded.weight, flops = excluded.flops, bytes = excluded.bytes, used = excluded.used
RETURNING id;

-- name: trials_of_problem
SELECT v.name, t.config, t.time_us, t.variant, t.id = (SELECT winner FROM decisions WHERE id = p.decision)
FROM trials t JOIN variants v ON v.id = t.variant JOIN problems p ON p.id = t.problem
WHERE t.problem = ? ORDER BY t.time_us;

-- name: best_of_each_card
SELECT v.name, t.config, min(t.time_us) AS best_us FROM trials t JOIN variants v ON v.id = t.variant AND v.current
WHERE t.problem = ? AND t.status = 'ok' GROUP BY t.instance ORDER BY best_us;

-- A timeout yields to a longer one. An older checker may have stored the machine's failure as the
-- config's, or, where it found nothing right, have had too fine a tolerance.
-- name: forget_doubtful_failures
DELETE FROM trials WHERE problem = ?1 AND (
    status = 'timeout' AND timeout_s < ?2
    OR checker < ?3 AND status NOT IN ('ok', 'wrong')
    OR checker < ?3 AND NOT EXISTS (SELECT 1 FROM trials WHERE problem = ?1 AND status = 'ok'));

-- name: find_trial
SELECT id, time_us FROM trials WHERE problem = ? AND variant = ? AND config = ?;

-- A failure overrules an earlier success, and nothing overrules a failure.
-- name: add_trial
INSERT INTO trials (problem, variant, config, status, time_us, spread_us, samples, detail, device, instance,
                    timeout_s, checker, created)
VALUES (?1, ?2, ?3, ?4, iif(?4 = 'ok', ?5, NULL), iif(?4 = 'ok', ?6, NULL), ?7, ?8, ?9, ?10, ?11, ?12, moment())
ON CONFLICT DO UPDATE
SET status = ?4, time_us = NULL, spread_us = NULL, detail = ?8, device = ?9, instance = ?10, timeout_s = ?11,
    checker = ?12
WHERE status = 'ok' AND ?4 != 'ok';

-- name: set_joules
UPDATE trials SET joules = ? WHERE id = ?;

-- name: is_thorough
SELECT thorough >= ? FROM trials WHERE id = ?;

-- name: set_thorough
UPDATE trials SET thorough = ? WHERE id = ?;

-- name: doubt_winners
UPDATE trials SET thorough = 0
WHERE problem IN (SELECT id FROM problems WHERE target = ?1) AND variant = ?2 AND config = ?3;

-- Nothing overrules the finding that a config's results vary.
-- name: add_verdict
INSERT INTO verdicts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, moment())
ON CONFLICT DO UPDATE SET (reach, guard, detail, checker, rules, created) = (?4, ?5, ?6, ?7, ?8, moment())
WHERE reach != 'none';

-- name: forget_verdicts
DELETE FROM verdicts WHERE variant = ? AND target = ? AND reach != 'none' AND (checker < ? OR rules != ?);

-- name: find_verdict
SELECT reach FROM verdicts WHERE variant = ?1 AND config = ?2 AND (target = ?3 OR reach = 'none')
ORDER BY reach = 'none';

-- name: has_varying_results
SELECT 1 FROM verdicts WHERE variant = ? AND config = ? AND reach = 'none';

-- Such a config is wrong at every shape, wherever it seemed right.
-- name: fail_varying_configs
UPDATE trials SET status = 'wrong', time_us = NULL, spread_us = NULL, detail = found.detail
FROM (SELECT t.id, c.detail FROM verdicts c CROSS JOIN variants v ON v.id = c.variant
      CROSS JOIN problems p ON (p.kernel, p.dtype) = (v.kernel, v.dtype)
      CROSS JOIN trials t ON (t.problem, t.variant, t.config) = (p.id, c.variant, c.config)
      WHERE c.reach = 'none' AND t.status = 'ok') found
WHERE trials.id = found.id;

-- Its first columns are those of timings_of_problem.
-- name: verdicts_of_kernel
SELECT v.name, c.config, c.reach, v.hash, c.guard, c.detail
FROM variants v CROSS JOIN verdicts c ON c.variant = v.id
WHERE v.kernel = ?2 AND v.dtype = ?3 AND v.current AND (c.target = ?1 OR c.reach = 'none')
ORDER BY v.name, v.hash, c.config, c.reach = 'none';

-- Problems whose winner has since failed, or has not had this version of the thorough check.
-- name: doubtful_winners
SELECT v.name, t.config, t.status = 'ok', p.id, p.shape, p.weight, p.cache
FROM problems p CROSS JOIN decisions d ON d.id = p.decision CROSS JOIN trials t ON t.id = d.winner
CROSS JOIN variants v ON v.id = t.variant AND v.current
WHERE p.target = ?1 AND p.kernel = ?2 AND p.dtype = ?3 AND (t.status != 'ok' OR t.thorough < ?4)
ORDER BY t.status = 'ok', p.weight DESC, p.created;

-- name: configs_with_status
SELECT v.name, t.config FROM trials t JOIN variants v ON v.id = t.variant AND v.current
WHERE t.problem = ? AND t.status = ? ORDER BY t.created;

-- Whether the database has its own word on a table's entry: that config was wrong at that shape, or
-- was in the running when the shape was last decided.
-- name: knows_entry
SELECT 1 FROM targets g CROSS JOIN problems p ON p.target = g.id
CROSS JOIN variants v ON (v.kernel, v.dtype, v.hash) = (?3, ?4, ?5)
CROSS JOIN trials t ON (t.problem, t.variant, t.config) = (p.id, v.id, ?6)
WHERE g.model = ?1 AND g.backend = ?2 AND g.current AND p.kernel = ?3 AND p.dtype = ?4 AND p.shape = ?7
AND (t.status IN ('wrong', 'crashed') OR p.decided != '');

-- What the database holds against a table's config: 'none' or 'tuned' as for verdicts, or a guard.
-- name: objections_to_config
SELECT c.reach, c.guard FROM variants v CROSS JOIN verdicts c ON c.variant = v.id AND c.config = ?6
JOIN targets g ON g.id = c.target
WHERE v.kernel = ?3 AND v.dtype = ?4 AND v.hash = ?5 AND c.reach != 'all'
AND (c.reach = 'none' OR g.current AND g.backend = ?2 AND g.model = coalesce(?1, g.model))
UNION ALL
SELECT 'tuned', '' FROM variants v CROSS JOIN problems p ON (p.kernel, p.dtype) = (v.kernel, v.dtype)
CROSS JOIN trials t ON (t.problem, t.variant, t.config) = (p.id, v.id, ?6)
WHERE v.kernel = ?3 AND v.dtype = ?4 AND v.hash = ?5 AND t.status IN ('wrong', 'crashed');

-- The fastest configs of the kernel's other problems, and how like this target theirs is.
-- name: neighbours
SELECT v.name, t.config, p.shape, row_number() OVER (PARTITION BY p.id ORDER BY t.time_us),
       (g.backend = ?5) + 2 * (g.model = ?4)
FROM problems p JOIN targets g ON g.id = p.target
CROSS JOIN trials t ON t.id IN (SELECT id FROM trials WHERE problem = p.id AND time_us > 0 ORDER BY time_us LIMIT 4)
JOIN variants v ON v.id = t.variant
WHERE p.id != ?1 AND p.kernel = ?2 AND p.dtype IN (?3, '');

-- Of a shape's problems for each state of the caches, the one that was decided last.
-- name: timed_shapes
SELECT p.id, shape, weight, max(coalesce(d.created, '') || ' ' || cache)
FROM problems p LEFT JOIN decisions d ON d.id = p.decision
WHERE target = ?1 AND kernel = ?2 AND dtype = ?3 AND cache = coalesce(?4, cache)
GROUP BY shape ORDER BY length(shape), shape;

-- With ?2, those of earlier states of the variants too, after the later ones.
-- name: timings_of_problem
SELECT v.name, t.config, t.time_us, v.hash, t.status NOT IN ('ok', 'over_limit', 'timeout'),
       t.status IN ('wrong', 'crashed'), iif(d.winner = t.id, d.time_us, NULL), t.checker,
       d.default_time_us, t.spread_us / t.time_us
FROM problems p LEFT JOIN decisions d ON d.id = p.decision
CROSS JOIN variants v ON (v.kernel, v.dtype) = (p.kernel, p.dtype) AND (v.current OR ?2)
CROSS JOIN trials t ON t.problem = p.id AND t.variant = v.id
WHERE p.id = ?1 ORDER BY v.current DESC, v.used DESC, v.name, v.hash, t.config;

-- A merge may bring word that the winner fails, which opens the search again.
-- name: was_searched
SELECT 1 FROM searches WHERE problem = ?1 AND spaces = ?2 AND settings = ?3 AND NOT EXISTS (
    SELECT 1 FROM decisions d JOIN trials t ON t.id = d.winner
    WHERE d.problem = ?1 AND spaces = ?2 AND NOT superseded AND t.status != 'ok');

-- name: add_search
INSERT OR IGNORE INTO searches VALUES (?, ?, ?);

-- name: was_decided
SELECT count(*) = 1 AND trial_count = ?3 AND t.status = 'ok'
FROM decisions d JOIN trials t ON t.id = d.winner WHERE d.problem = ?1 AND spaces = ?2 AND NOT superseded;

-- name: supersede_decisions
UPDATE decisions SET superseded = 1 WHERE problem = ? AND spaces = ?;

-- name: add_decision
INSERT INTO decisions (problem, spaces, trial_count, winner, time_us, default_time_us, created)
VALUES (?, ?, ?, ?, ?, nullif(?, 0), moment());

-- name: use_spaces
UPDATE problems SET spaces = ?2, decided = moment() WHERE id = ?1;

-- Finals on different cards are compared by their gain over the default, which a faster card
-- does not change.
-- name: choose_decisions
UPDATE problems AS p SET decision = (
    SELECT d.id FROM decisions d JOIN trials t ON t.id = d.winner AND t.status = 'ok'
    WHERE d.problem = p.id AND d.spaces = p.spaces
    ORDER BY d.superseded, d.default_time_us / d.time_us DESC, d.time_us, d.created DESC, t.config)
WHERE id BETWEEN ? AND ?;

-- name: has_winner
SELECT 1 FROM winners WHERE problem = ?;

-- name: winner_of_problem
SELECT kernel, dtype, shape, backend, time_us, flops / time_us / 1e3, bytes / time_us / 1e3,
       default_time_us / time_us, variant, config
FROM winners WHERE problem = ?;

-- name: energy_of_winner
SELECT joules * 1e6 FROM trials WHERE id = (SELECT trial FROM winners WHERE problem = ?);

-- name: failures_of_problem
SELECT t.status, count(*), t.config, t.detail, min(t.id)
FROM trials t JOIN variants v ON v.id = t.variant AND v.current
WHERE t.problem = ? AND t.status != 'ok' GROUP BY t.status;

-- name: count_by_status
SELECT t.status, count(*) FROM trials t JOIN variants v ON v.id = t.variant AND v.current
WHERE t.problem = ? GROUP BY t.status;

-- name: show_winners
SELECT kernel, dtype, variant, device, backend, shape, config, 'ok' AS status, time_us,
       1 AS selected, flops / time_us / 1e3 AS gflops, default_time_us / time_us AS gain, cache, model,
       (SELECT joules * 1e6 FROM trials WHERE id = trial) AS microjoules
FROM winners ORDER BY kernel, dtype, model, listed, backend, shape, cache;

-- name: show_trials
SELECT p.kernel, p.dtype, v.name AS variant, t.device, g.backend, p.shape, t.config, t.status,
       t.time_us, coalesce(d.winner = t.id AND t.status = 'ok' AND v.current AND g.current, 0) AS selected,
       t.spread_us, t.samples, NOT (v.current AND g.current OR g.backend = 'imported') AS stale,
       g.backend = 'imported' AS imported, p.cache, g.model, t.instance,
       iif(t.status = 'ok', t.joules * 1e6, NULL) AS microjoules, t.detail
FROM problems p INDEXED BY problems_by_age CROSS JOIN targets g ON g.id = p.target
LEFT JOIN decisions d ON d.id = p.decision
CROSS JOIN trials t ON t.problem = p.id CROSS JOIN variants v ON v.id = t.variant
ORDER BY p.created, t.created, t.instance;

-- name: t4_results
SELECT t.config,
       CASE t.status WHEN 'ok' THEN 'correct' WHEN 'wrong' THEN 'correctness'
           WHEN 'over_limit' THEN 'constraints' WHEN 'compile_error' THEN 'compile'
           WHEN 'timeout' THEN 'timeout' ELSE 'runtime' END,
       t.time_us / 1e3, t.created || '+00:00',
       p.kernel, g.model AS device, g.backend, p.dtype, v.name AS variant, p.shape, p.cache
FROM problems p INDEXED BY problems_by_age CROSS JOIN targets g ON g.id = p.target
CROSS JOIN trials t ON t.problem = p.id CROSS JOIN variants v ON v.id = t.variant
WHERE v.current AND g.current OR g.backend = 'imported' ORDER BY p.created, t.created, t.instance;

-- name: count_trials
SELECT count(*) FROM trials;

-- Shapes that have a winner only for another driver, or another state of the kernel.
-- name: stale_winners
SELECT p.kernel, p.dtype, g.model, g.backend, count(DISTINCT p.shape),
       iif(g.current, 'the kernel', 'the driver or compiler') AS cause
FROM problems p JOIN targets g ON g.id = p.target
WHERE p.decision IS NOT NULL AND (g.model, g.backend, p.kernel, p.dtype, p.shape) NOT IN (
    SELECT model, backend, kernel, dtype, shape FROM winners)
GROUP BY p.kernel, p.dtype, g.model, g.backend, cause;

-- name: count_failures
SELECT count(*) FROM trials WHERE status != 'ok';

-- name: table_definitions
SELECT kernel, dtype, path, body FROM definitions d
WHERE EXISTS (SELECT 1 FROM variants v
              WHERE v.current AND (v.kernel, v.dtype, v.manifest) = (d.kernel, d.dtype, d.manifest))
ORDER BY kernel, dtype, path, manifest;

-- A model's backends are ranked by how many of the user's kernels they run, and then by the time that
-- the weighted workload takes, against the fastest's, over the shapes that more than one of them has.
-- Of the winners for each state of the caches, the latest is taken.
-- A built-in kernel has no manifest, and its winners outlive its source. The device's own backend has
-- kernels that others lack, so another must be clearly faster at the shapes that both were tuned at.
-- name: table_sections
WITH latest AS (
    SELECT g.model, g.backend, p.kernel, p.dtype, p.shape, p.weight, d.time_us,
           max(d.created || ' ' || p.cache)
    FROM problems p JOIN targets g ON g.id = p.target AND g.current
    JOIN decisions d ON d.id = p.decision JOIN trials t ON t.id = d.winner AND t.status = 'ok'
    JOIN variants v ON v.id = t.variant AND (v.current OR v.manifest IS NULL)
    GROUP BY g.model, g.backend, p.kernel, p.dtype, p.shape),
compared AS (
    SELECT *, min(time_us) OVER same AS best_us, weight * (count(*) OVER same > 1) AS share
    FROM latest WINDOW same AS (PARTITION BY model, kernel, dtype, shape)),
ranked AS (
    SELECT model, backend, count(*) AS winners,
           count(DISTINCT iif(kernel IN (SELECT kernel FROM definitions), kernel, NULL)) AS users_kernels,
           coalesce(sum(share * time_us) / sum(share * best_us), 1) AS loss
    FROM compared GROUP BY model, backend)
SELECT DISTINCT g.id, g.model, g.backend, g.driver, g.name, g.vendor_id, g.device_id, g.architecture,
       g.limits, l.kernel, l.dtype
FROM ranked r JOIN latest l USING (model, backend)
JOIN targets g ON (g.model, g.backend) = (r.model, r.backend) AND g.current
ORDER BY g.model, r.users_kernels DESC,
         r.loss / iif(g.backend IN ('cuda', 'cpu') AND NOT r.users_kernels, 1.25, 1), r.winners DESC, g.backend, l.kernel, l.dtype;

-- name: winning_config
SELECT variant, config FROM winners WHERE problem = ?;

-- name: winning_time
SELECT time_us FROM winners WHERE problem = ?;

-- name: add_peaks
INSERT OR REPLACE INTO peaks VALUES (?, ?, ?, ?, moment());

-- name: add_benchmark
INSERT OR REPLACE INTO benchmarks
    (problem, peer, peer_version, method, variant, config, time_us, peer_time_us, floor_us, created)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, moment());
