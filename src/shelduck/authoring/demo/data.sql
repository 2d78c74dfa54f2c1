-- An invented shop, from the start of the year before last up to $today. Hashes stand in for chance, so a day's
-- run always gives the same rows.
CREATE MACRO chance(id, salt) AS (hash(concat(id, '/', salt)) % 1000003) / 1000003;
CREATE MACRO pick(choices, draw) AS choices[1 + floor(draw * len(choices))::INT];
CREATE MACRO opening() AS make_date(year($today) - 2, 1, 1);

CREATE TABLE customers AS
WITH named AS (
    SELECT id::INT AS id,
        pick(['Ada', 'Ben', 'Chloe', 'Dev', 'Elena', 'Femi', 'Grace', 'Hiro', 'Ines', 'Jun', 'Kofi', 'Lena', 'Mateo',
              'Mei', 'Noor', 'Omar', 'Priya', 'Rosa', 'Sven', 'Tara', 'Wei', 'Xin', 'Yara', 'Zoe'], chance(id, 'given'))
        || ' ' || chr(65 + (id % 26)::INT) || '. '
        || pick(['Adams', 'Baker', 'Chen', 'Costa', 'Diaz', 'Evans', 'Garcia', 'Huang', 'Ito', 'Jones', 'Khan', 'Kim',
                 'Lopez', 'Meyer', 'Novak', 'Okafor', 'Patel', 'Rossi', 'Silva', 'Wang', 'Zhang'], chance(id, 'family'))
        AS name
    FROM range(1, 3001) AS numbers(id)
)
SELECT id, name,
    lower(split_part(name, ' ', 1)) || id || '@example.' || pick(['com', 'org', 'net'], chance(id, 'mail')) AS email,
    printf('%d-555-01%02d', 201 + id // 100, id % 100) AS phone,
    pick(['east', 'south', 'north', 'west'], chance(id, 'region') ** 1.35) AS region,
    pick(['consumer', 'small business', 'enterprise'], chance(id, 'segment') ** 2.2) AS segment,
    opening() + floor(($today - opening()) * (id - 600) / 2401)::INT AS signed_up_on
FROM named;

CREATE TABLE products AS
SELECT id, name, category, price::DECIMAL(10, 2) AS price FROM (VALUES
    (1, 'Trail Socks', 'clothing', 14), (2, 'Water Bottle', 'accessories', 19), (3, 'Head Torch', 'electronics', 39),
    (4, 'Rain Jacket', 'clothing', 129), (5, 'Day Pack', 'accessories', 69), (6, 'Hiking Boots', 'footwear', 149),
    (7, 'Camp Stove', 'camping', 59), (8, 'Fleece Hoodie', 'clothing', 74.5), (9, 'Sleeping Bag', 'camping', 139),
    (10, 'Trail Runners', 'footwear', 109), (11, 'Solar Charger', 'electronics', 64.9), (12, 'Dome Tent', 'camping', 279),
    (13, 'Walking Poles', 'accessories', 49.5), (14, 'Down Parka', 'clothing', 239), (15, 'River Sandals', 'footwear', 54),
    (16, 'GPS Watch', 'electronics', 299)
) AS listed(id, name, category, price);

-- Orders grow by about a third a year, rise in summer and at weekends, and peak before the new year.
CREATE TABLE orders AS
WITH days AS (
    SELECT opening() + age::INT AS day, age / ($today - opening()) AS progress,
        22 * 1.33 ** (age / 365) * [0.8, 0.75, 0.9, 1, 1.1, 1.2, 1.2, 1.1, 0.95, 0.95, 1.35, 1.55][month(day)]
        * if(isodow(day) > 5, 1.2, 1) * (0.85 + 0.3 * chance(day, 'demand')) AS demand
    FROM range($today - opening() + 1) AS ages(age)
), placed AS (
    SELECT row_number() OVER (ORDER BY day, nth)::INT AS id, day, progress, (nth + 0.5) / floor(demand) AS part
    FROM (SELECT *, unnest(range(floor(demand)::INT)) AS nth FROM days)
)
SELECT id, 1 + floor(chance(id, 'customer') * (599 + 2400 * progress))::INT AS customer_id,
    day + to_seconds(floor(25000 + 56000 * part + 600 * chance(id, 'second'))::INT) AS ordered_at,
    CASE WHEN chance(id, 'channel') < 0.15 + 0.2 * progress THEN 'app'
         WHEN chance(id, 'channel') < 0.78 THEN 'web' ELSE 'store' END AS channel,
    CASE WHEN chance(id, 'status') < 0.03 THEN 'cancelled'
         WHEN day > $today - 3 THEN 'shipped'
         WHEN chance(id, 'status') < if(channel = 'store', 0.06, 0.11) THEN 'returned' ELSE 'delivered' END AS status
FROM placed ORDER BY id;

CREATE TABLE order_items AS
WITH lines AS (
    SELECT id AS order_id, unnest(range(1, 2 + floor(3 * chance(id, 'lines') ** 2)::INT))::INT AS line FROM orders
)
SELECT order_id, line, products.id AS product_id,
    1 + floor(3 * chance(order_id * 4 + line, 'quantity') ** 4)::INT AS quantity,
    (price * if(chance(order_id, 'sale') < 0.2, 0.85, 1))::DECIMAL(10, 2) AS price,
    (price * (0.4 + 0.25 * chance(products.id, 'cost')))::DECIMAL(10, 2) AS cost
FROM lines JOIN products ON products.id = 1 + floor(16 * chance(order_id * 4 + line, 'product') ** 1.4)
ORDER BY order_id, line;

-- Each product runs down and is restocked on a cycle of its own.
CREATE TABLE stock AS
SELECT opening() + age::INT AS day, id AS product_id,
    (40 + (30 + id - age % (25 + id)) * (20 - id) * (0.5 + age / 2000))::INT AS units
FROM range($today - opening() + 1) AS ages(age), products ORDER BY day, product_id;

CREATE TABLE visits AS
WITH seen AS (
    SELECT ordered_at::DATE AS day, id * 10 + unnest(range(8)) AS id FROM orders WHERE ordered_at >= $today - 69
)
SELECT day, id, pick(['search', 'direct', 'social', 'newsletter'], chance(id, 'source') ** 1.6) AS source,
    1 + floor(12 * chance(id, 'pages') ** 3)::INT AS pages, '203.0.113.' || id % 255 AS ip
FROM seen ORDER BY id;
