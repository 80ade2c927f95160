"""Write the shop's database and the questions about it: `python generate.py [FOLDER]`.

The output is the same on every run. Of `random`, only `random()` is used, since no other method is
promised to stay as it is, and money is in whole euros, so that no sum depends on SQLite's version.
"""

import json
import sqlite3
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import date, timedelta
from itertools import product
from pathlib import Path
from random import Random
from string import Formatter
from typing import TypeAlias, TypeVar

T = TypeVar("T")
Row: TypeAlias = tuple[int | str, ...]
Task: TypeAlias = dict[str, object]

SPLITS = {"train": 18, "validation": 6, "test": 6}
"""How many questions of each wording a split gets."""
LONGEST_ANSWER = 10

SCHEMA = """\
CREATE TABLE customers (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  city TEXT NOT NULL,
  segment TEXT NOT NULL, -- consumer, business or education
  joined_on TEXT NOT NULL -- YYYY-MM-DD
);
CREATE TABLE suppliers (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  city TEXT NOT NULL
);
CREATE TABLE products (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,
  category TEXT NOT NULL,
  price INTEGER NOT NULL, -- the list price, in euros
  supplier_id INTEGER NOT NULL REFERENCES suppliers (id)
);
CREATE TABLE orders (
  id INTEGER PRIMARY KEY,
  customer_id INTEGER NOT NULL REFERENCES customers (id),
  ordered_on TEXT NOT NULL, -- YYYY-MM-DD
  status TEXT NOT NULL -- delivered, returned or cancelled
);
CREATE TABLE order_items (
  order_id INTEGER NOT NULL REFERENCES orders (id),
  product_id INTEGER NOT NULL REFERENCES products (id),
  quantity INTEGER NOT NULL,
  unit_price INTEGER NOT NULL, -- what was paid for one, which may be below the list price
  PRIMARY KEY (order_id, product_id)
);
CREATE INDEX orders_by_customer ON orders (customer_id);
CREATE INDEX items_by_product ON order_items (product_id);
"""

CITIES = "Bergen Bologna Brno Cork Gdansk Ghent Graz Leipzig Lyon Porto Tampere Utrecht"
GIVEN = "Ada Bo Cem Dana Eli Femi Gus Hana Ivo Juno Kai Lena Milo Nia Omar Pia Rui Sol Tam Uma"
FAMILY = "Alder Birch Cedar Elm Fern Hazel Holly Larch Maple Moss Oak Pine Reed Rowan Sage Yew"
MAKERS = "Anvil Beacon Cobalt Delta Ember Fjord Granite Harbor Ion Juniper Kestrel Lumen"
GOODS = {
    "audio": "Speaker Headset",
    "camping": "Tent Stove",
    "garden": "Spade Hose",
    "kitchen": "Kettle Skillet",
    "lighting": "Lamp Lantern",
    "office": "Chair Stapler",
    "sports": "Racket Helmet",
    "tools": "Drill Wrench",
}
LINES = ("Basic", "Compact", "Classic", "Plus", "Pro")
SEGMENTS = ("consumer", "business", "education")
STATUSES = ("delivered", "returned", "cancelled")

BUYERS = "orders o JOIN customers c ON c.id = o.customer_id"
ITEMS = "order_items i JOIN products p ON p.id = i.product_id"
SALES = f"{ITEMS} JOIN orders o ON o.id = i.order_id JOIN customers c ON c.id = o.customer_id"
PAID = "sum(i.quantity * i.unit_price)"
DELIVERED = "o.status = 'delivered'"


def ranked(name: str, measure: str, source: str, places: str = "= 1") -> str:
    """The groups at some places by `measure`. A tie gives further rows, or too few."""
    return (
        f"SELECT name FROM (SELECT {name} AS name, rank() OVER (ORDER BY {measure} DESC) AS place "
        f"FROM {source} GROUP BY {name}) WHERE place {places}"
    )


# Each wording has its query, and the number of values that a sound answer has (0 for any).
QUESTIONS: Mapping[str, Sequence[tuple[str, str, int]]] = {
    "easy": [
        (
            "What is the price of the product '{product}'?",
            "SELECT price FROM products WHERE name = '{product}'",
            1,
        ),
        (
            "In which city does the customer '{customer}' live?",
            "SELECT city FROM customers WHERE name = '{customer}'",
            1,
        ),
        (
            "How many {segment} customers live in {city}?",
            "SELECT count(*) FROM customers WHERE segment = '{segment}' AND city = '{city}'",
            1,
        ),
        (
            "How many orders of {month} have the status {status}?",
            "SELECT count(*) FROM orders WHERE ordered_on LIKE '{month}%' AND status = '{status}'",
            1,
        ),
        (
            "Which products in the category {category} cost more than {price}?",
            "SELECT name FROM products WHERE category = '{category}' AND price > {price}",
            0,
        ),
        (
            "Which customers in {city} joined in {joined}?",
            "SELECT name FROM customers WHERE city = '{city}' AND joined_on LIKE '{joined}%'",
            0,
        ),
    ],
    "medium": [
        (
            "How many orders, of any status, has the customer '{customer}' placed?",
            f"SELECT count(*) FROM {BUYERS} WHERE c.name = '{{customer}}'",
            1,
        ),
        (
            "In which city is the supplier of the product '{product}'?",
            "SELECT s.city FROM products p JOIN suppliers s ON s.id = p.supplier_id "
            "WHERE p.name = '{product}'",
            1,
        ),
        (
            "How many units of the product '{product}' were ordered, in orders of any status?",
            f"SELECT sum(i.quantity) FROM {ITEMS} WHERE p.name = '{{product}}'",
            1,
        ),
        (
            "How many orders that customers in {city} placed in {year} have the status {status}?",
            f"SELECT count(*) FROM {BUYERS} WHERE c.city = '{{city}}' "
            "AND o.ordered_on LIKE '{year}%' AND o.status = '{status}'",
            1,
        ),
        (
            "Which products are in the order with the id {order}?",
            f"SELECT p.name FROM {ITEMS} WHERE i.order_id = {{order}}",
            0,
        ),
        (
            "What is the mean list price of the products below {price} that '{supplier}' supplies? "
            "Give two decimals.",
            "SELECT avg(p.price) FROM products p JOIN suppliers s ON s.id = p.supplier_id "
            "WHERE s.name = '{supplier}' AND p.price < {price}",
            1,
        ),
    ],
    "hard": [
        (
            "How much did the customer '{customer}' pay in all for delivered orders?",
            f"SELECT {PAID} FROM {SALES} WHERE c.name = '{{customer}}' AND {DELIVERED}",
            1,
        ),
        (
            "How much was paid for {category} products in the delivered orders of {month}?",
            f"SELECT {PAID} FROM {SALES} WHERE p.category = '{{category}}' "
            f"AND o.ordered_on LIKE '{{month}}%' AND {DELIVERED}",
            1,
        ),
        (
            "Of which {category} product were the most units delivered to customers in {city}?",
            ranked(
                "p.name",
                "sum(i.quantity)",
                f"{SALES} WHERE p.category = '{{category}}' AND c.city = '{{city}}' AND {DELIVERED}",
            ),
            1,
        ),
        (
            "How many different customers have a delivered order with the product '{product}'?",
            f"SELECT count(DISTINCT c.id) FROM {SALES} WHERE p.name = '{{product}}' AND {DELIVERED}",
            1,
        ),
        (
            "Which three {segment} customers paid the most for the delivered orders of {month}?",
            ranked(
                "c.name",
                PAID,
                f"{SALES} WHERE c.segment = '{{segment}}' AND o.ordered_on LIKE '{{month}}%' "
                f"AND {DELIVERED}",
                "<= 3",
            ),
            3,
        ),
        (
            "What percentage of the orders of {segment} customers in {city} were returned? "
            "Give two decimals.",
            f"SELECT 100.0 * sum(o.status = 'returned') / count(*) FROM {BUYERS} "
            "WHERE c.segment = '{segment}' AND c.city = '{city}'",
            1,
        ),
    ],
    "expert": [
        (
            "Which customers in {city} have no order, of any status, with a product in the "
            "category {category}?",
            "SELECT name FROM customers WHERE city = '{city}' AND id NOT IN "
            f"(SELECT c.id FROM {SALES} WHERE p.category = '{{category}}')",
            0,
        ),
        (
            "Which customer in {city} paid the second most for delivered {category} products?",
            ranked(
                "c.name",
                PAID,
                f"{SALES} WHERE c.city = '{{city}}' AND p.category = '{{category}}' AND {DELIVERED}",
                "= 2",
            ),
            1,
        ),
        (
            "What is the most days between one order of the customer '{customer}' and their next, "
            "counting orders of any status?",
            "SELECT CAST(max(gap) AS INTEGER) FROM (SELECT julianday(o.ordered_on) - "
            f"julianday(lag(o.ordered_on) OVER (ORDER BY o.ordered_on)) AS gap FROM {BUYERS} "
            "WHERE c.name = '{customer}')",
            1,
        ),
        (
            "Which other product is in the most orders, of any status, together with '{product}'?",
            ranked(
                "p.name",
                "count(*)",
                f"{ITEMS} WHERE p.name != '{{product}}' AND i.order_id IN "
                f"(SELECT i.order_id FROM {ITEMS} WHERE p.name = '{{product}}')",
            ),
            1,
        ),
        (
            "What was paid on average for a delivered order of a {segment} customer in {city}? "
            "Give two decimals.",
            f"SELECT avg(paid) FROM (SELECT {PAID} AS paid FROM {SALES} WHERE {DELIVERED} "
            "AND c.segment = '{segment}' AND c.city = '{city}' GROUP BY o.id)",
            1,
        ),
        (
            "By how much did what customers in {city} paid for delivered {category} products "
            "change from the orders of 2023 to those of 2024? A fall is negative.",
            "SELECT sum(i.quantity * i.unit_price * iif(o.ordered_on >= '2024', 1, -1)) "
            f"FROM {SALES} WHERE c.city = '{{city}}' AND p.category = '{{category}}' "
            f"AND {DELIVERED}",
            1,
        ),
    ],
}


class Chance:
    def __init__(self, seed: int) -> None:
        self._random = Random(seed).random

    def pick(self, items: Sequence[T]) -> T:
        return items[int(self._random() * len(items))]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random())

    def day(self, first_year: int, years: int) -> str:
        return str(date(first_year, 1, 1) + timedelta(self.pick(range(365 * years))))


def draw_tables(chance: Chance) -> dict[str, list[Row]]:
    cities = CITIES.split()
    names = chance.shuffled([" ".join(each) for each in product(GIVEN.split(), FAMILY.split())])
    goods = [(kind, f"{line} {n}") for kind in GOODS for n in GOODS[kind].split() for line in LINES]
    prices = [chance.pick(range(8, 240)) for _ in goods]
    days = sorted(chance.day(2023, 2) for _ in range(1500))
    items: list[Row] = []
    for order in range(1, len(days) + 1):
        for at in sorted(chance.shuffled(range(len(goods)))[: chance.pick(range(1, 5))]):
            paid = prices[at] * chance.pick((100, 100, 100, 90, 75)) // 100
            items.append((order, at + 1, chance.pick((1, 1, 1, 2, 2, 3, 5)), paid))
    return {
        "customers": [
            (number, name, chance.pick(cities), chance.pick(SEGMENTS), chance.day(2018, 5))
            for number, name in enumerate(names[:300], 1)
        ],
        "suppliers": [
            (number, f"{name} Works", chance.pick(cities))
            for number, name in enumerate(MAKERS.split(), 1)
        ],
        "products": [
            (at + 1, name, kind, prices[at], chance.pick(range(1, 13)))
            for at, (kind, name) in enumerate(goods)
        ],
        "orders": [
            (number, chance.pick(range(1, 301)), day, chance.pick(STATUSES + STATUSES[:1] * 4))
            for number, day in enumerate(days, 1)
        ],
        "order_items": items,
    }


def as_script(tables: Mapping[str, list[Row]]) -> str:
    inserts = (
        f"INSERT INTO {name} VALUES\n" + ",\n".join(map(repr, rows)) + ";\n"
        for name, rows in tables.items()
    )
    return "-- Written by generate.py. Do not edit.\n" + SCHEMA + "".join(inserts)


def blanks(tables: Mapping[str, list[Row]]) -> dict[str, Sequence[object]]:
    """What may stand in each blank of a question."""
    names = {table[:-1]: [row[1] for row in rows] for table, rows in tables.items()}
    return names | {
        "order": range(1, len(tables["orders"]) + 1),
        "city": CITIES.split(),
        "category": list(GOODS),
        "segment": SEGMENTS,
        "status": STATUSES,
        "price": range(40, 240, 20),
        "joined": range(2018, 2023),
        "year": (2023, 2024),
        "month": [f"{year}-{month:02}" for year in (2023, 2024) for month in range(1, 13)],
    }


def ask(
    database: sqlite3.Connection,
    wording: tuple[str, str, int],
    choices: Mapping[str, Sequence[object]],
    chance: Chance,
) -> Iterator[Task]:
    """The questions of one wording that have a clear answer, which is not nothing or zero."""
    question, query, size = wording
    names = [name for _, name, _, _ in Formatter().parse(question) if name]
    for values in chance.shuffled(list(product(*(choices[name] for name in names)))):
        filled = dict(zip(names, values, strict=True))
        solution = query.format(**filled)
        answer = [value for (value,) in database.execute(solution)]
        if all(answer) and (len(answer) == size if size else 0 < len(answer) <= LONGEST_ANSWER):
            rounded = sorted(round(each, 2) if type(each) is float else each for each in answer)
            yield {"question": question.format(**filled), "solution": solution, "answer": rounded}


def generate(folder: Path) -> None:
    chance = Chance(2024)
    tables = draw_tables(chance)
    script, choices = as_script(tables), blanks(tables)
    lines = dict.fromkeys(SPLITS, "")
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(script)
        for level, wordings in QUESTIONS.items():
            for wording in wordings:
                tasks = ask(database, wording, choices, chance)
                for split, count in SPLITS.items():
                    for _ in range(count):
                        lines[split] += json.dumps({"level": level, **next(tasks)}) + "\n"
    (folder / "tasks").mkdir(parents=True, exist_ok=True)
    (folder / "shop.sql").write_bytes(script.encode())
    for split, text in lines.items():
        (folder / "tasks" / f"{split}.jsonl").write_bytes(text.encode())


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "src" / "sql_analyst")
