CREATE TABLE item(id INTEGER PRIMARY KEY, name TEXT, owner INTEGER, price REAL);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
INSERT INTO item SELECT i, printf('item-%x', i * 7919 % 100003), i % 977, i * 31 % 1000 / 7.0 FROM n;
CREATE INDEX by_name ON item(name);
CREATE INDEX by_owner ON item(owner, price);
SELECT owner, count(*), avg(price), max(name) FROM item GROUP BY owner ORDER BY 3 LIMIT 5;
SELECT count(*) FROM item a JOIN item b ON a.name = b.name WHERE a.name LIKE '%a%';
UPDATE item SET price = price * 1.1 WHERE id % 2 = 0;
SELECT sum(r) FROM (SELECT rank() OVER (PARTITION BY owner ORDER BY price) AS r FROM item);
DELETE FROM item WHERE price < 70;
