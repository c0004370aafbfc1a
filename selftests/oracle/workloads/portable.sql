-- SPDX-License-Identifier: GPL-2.0
-- For devices' own SQLite, from version 3.7 on.
CREATE TABLE d(i INTEGER);
INSERT INTO d SELECT 0 UNION SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5;
CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT, score REAL, tag INTEGER);
INSERT INTO t SELECT NULL, 'name-' || hex(n * 2654435761 % 1000003), n * 0.37, n % 17
FROM (SELECT a.i * 36 + b.i * 6 + c.i AS n FROM d a, d b, d c);
CREATE INDEX by_name ON t(name);
SELECT tag, count(*), round(avg(score), 2), max(name) FROM t GROUP BY tag ORDER BY 3 DESC LIMIT 3;
SELECT count(*) FROM t a JOIN t b ON a.name = b.name WHERE a.name LIKE '%3%';
UPDATE t SET name = replace(name, '0', 'zero') WHERE id % 3 = 0;
DELETE FROM t WHERE id % 5 = 0;
SELECT date('2020-01-01', '+' || count(*) || ' days') FROM t;
PRAGMA integrity_check;
