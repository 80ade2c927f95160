"""Turn the easy questions into queries by their wording, and give up on the others."""

import re

from sql_analyst_types import Action, Answer, Observation, Query, typed

from evopolicygym.policy import Policy, PolicyContext

QUERIES = {
    r"What is the price of the product '(.+)'\?": "SELECT price FROM products WHERE name = '{}'",
    r"In which city does the customer '(.+)' live\?": (
        "SELECT city FROM customers WHERE name = '{}'"
    ),
    r"How many (\w+) customers live in (\w+)\?": (
        "SELECT count(*) FROM customers WHERE segment = '{}' AND city = '{}'"
    ),
    r"How many orders of ([\d-]+) have the status (\w+)\?": (
        "SELECT count(*) FROM orders WHERE ordered_on LIKE '{}%' AND status = '{}'"
    ),
    r"Which products in the category (\w+) cost more than (\d+)\?": (
        "SELECT name FROM products WHERE category = '{}' AND price > {}"
    ),
    r"Which customers in (\w+) joined in (\d+)\?": (
        "SELECT name FROM customers WHERE city = '{}' AND joined_on LIKE '{}%'"
    ),
}


class Phrasebook:
    def __init__(self) -> None:
        self.has_asked = False

    def act(self, observation: Observation) -> Action:
        if self.has_asked:
            return Answer([*observation.splitlines()[1:21]])
        self.has_asked = True
        for wording, sql in QUERIES.items():
            if found := re.fullmatch(wording, observation):
                return Query(sql.format(*found.groups()))
        return Answer([])


def make_policy(context: PolicyContext) -> Policy:
    return typed(Phrasebook())
