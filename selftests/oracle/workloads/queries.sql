-- SPDX-License-Identifier: GPL-2.0
CREATE TABLE t(id INTEGER PRIMARY KEY, name TEXT, score REAL, tag INTEGER);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600 * $scale)
INSERT INTO t SELECT i, printf('name-%08x', i * 2654435761 % 1000003), i * 0.37, i % 17 FROM n;
CREATE INDEX by_name ON t(name);
SELECT tag, count(*), round(avg(score), 2), max(name) FROM t GROUP BY tag ORDER BY 3 DESC LIMIT 3;
SELECT count(*) FROM t a JOIN t b ON a.name = b.name WHERE a.name LIKE '%a%';
SELECT length(json_group_array(json_object('n', upper(name), 's', score))) FROM t;
SELECT max(r) FROM (SELECT sum(score) OVER (PARTITION BY tag ORDER BY id) AS r FROM t);
UPDATE t SET name = replace(name, '0', 'zero') WHERE id % 3 = 0;
DELETE FROM t WHERE id % 5 = 0;
SELECT date('2020-01-01', '+' || count(*) || ' days') FROM t;
PRAGMA integrity_check;
