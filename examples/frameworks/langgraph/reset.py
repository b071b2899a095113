import sqlite3

sqlite3.connect("shop.db").executescript("""
    DROP TABLE IF EXISTS orders;
    CREATE TABLE orders (id INTEGER PRIMARY KEY, total INTEGER, state TEXT);
    INSERT INTO orders VALUES (7, 42, 'lost');
""")
