"""Seeded random schemas, and instances that are likely to be near their edges."""

KEYS = ["a", "b", "kind", "ab", "class", "a b", "x1", "A"]
TEXTS = ["", "a", "ab", "move", "wait", "x1", "é", "a\n", "12"]
NUMBERS = [0, 1, 2, 3, -1, 1.0, 2.5, 0.3, 10, -0.5, 6.0]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
PATTERNS = ["^a", "b$", r"^\d+$", "^[a-z]*$", r"\p{Lu}", "^.$"]


def random_value(rng, depth=3):
    roll = rng.random()
    if depth and roll < 0.35:
        keys = rng.sample(KEYS[: rng.choice([3, 3, len(KEYS)])], rng.randint(0, 3))
        return {key: random_value(rng, depth - 1) for key in keys}
    if depth and roll < 0.55:
        return [random_value(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    return rng.choice(rng.choice([TEXTS, NUMBERS, NUMBERS, [None, True, False]]))


def random_schema(rng):
    """A schema whose definitions may refer to each other through properties and items."""
    names = [f"D{number}" for number in range(rng.randint(0, 3))]
    definitions = {name: _schema(rng, 2, names[:index], names) for index, name in enumerate(names)}
    root = _schema(rng, 3, names, names)
    return {**root, "$defs": definitions} if isinstance(root, dict) else root


def _schema(rng, depth, in_place, anywhere):
    if rng.random() < 0.06:
        return rng.random() < 0.7

    def same():
        return _schema(rng, depth - 1, in_place, anywhere)

    def inner():
        return _schema(rng, depth - 1, anywhere, anywhere)

    def keys():
        return rng.sample(KEYS[: rng.choice([3, len(KEYS)])], rng.randint(1, 3))

    def tagged():
        return [
            {
                "type": "object",
                "properties": {"kind": {"const": tag}, "a": inner()},
                "required": ["kind"],
            }
            for tag in rng.sample(TEXTS + NUMBERS[:3] + [True, None], rng.choice([2, 3, 8]))
        ]

    def size():
        return rng.randint(0, 3)

    scalar = {
        "type": lambda: rng.choice(TYPES) if rng.random() < 0.7 else rng.sample(TYPES, 2),
        "enum": lambda: [random_value(rng, 1) for _ in range(rng.randint(1, 5))],
        "const": lambda: random_value(rng, 1),
        "default": lambda: random_value(rng, 1),
        "multipleOf": lambda: rng.choice([2, 3, 0.5, 0.1]),
        "pattern": lambda: rng.choice(PATTERNS),
        **dict.fromkeys(["minLength", "maxLength"], size),
        **dict.fromkeys(
            ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"],
            lambda: rng.choice(NUMBERS),
        ),
    }
    array = {
        **dict.fromkeys(["items", "contains", "unevaluatedItems"], inner),
        **dict.fromkeys(["minItems", "maxItems", "minContains", "maxContains"], size),
        "prefixItems": lambda: [inner() for _ in range(rng.randint(1, 3))],
        "uniqueItems": lambda: True,
    }
    mapping = {
        "required": keys,
        "patternProperties": lambda: {pattern: inner() for pattern in rng.sample(PATTERNS, 2)},
        "dependentRequired": lambda: {rng.choice(KEYS): keys()},
        "dependentSchemas": lambda: {rng.choice(KEYS): same()},
        "propertyNames": inner,
        **dict.fromkeys(["minProperties", "maxProperties"], size),
        **dict.fromkeys(
            ["additionalProperties", "unevaluatedProperties"],
            lambda: rng.random() < 0.5 and inner(),
        ),
    }
    logic = {
        **dict.fromkeys(
            ["allOf", "anyOf", "oneOf"], lambda: [same() for _ in range(rng.randint(1, 3))]
        ),
        "not": same,
    }
    group, kind = rng.choice(
        [(scalar, None), (array, "array"), (mapping, "object"), (mapping, "object")]
    )
    if depth <= 0:
        group, kind = scalar, None
    schema = {key: group[key]() for key in rng.sample(list(group), rng.randint(0, 2))}
    if rng.random() < 0.6:
        schema["type"] = kind or scalar["type"]()
    if kind == "object" and rng.random() < 0.7:
        schema["properties"] = {key: inner() for key in keys()}
    if depth > 0:
        roll = rng.random()
        if roll < 0.35:
            schema |= {key: logic[key]() for key in rng.sample(list(logic), rng.choice([1, 1, 2]))}
        elif roll < 0.45:
            schema |= {key: same() for key in ("if", "then", "else") if rng.random() < 0.8}
        elif roll < 0.52:
            schema[rng.choice(["oneOf", "anyOf"])] = tagged()
    if in_place and rng.random() < 0.15:
        schema["$ref"] = f"#/$defs/{rng.choice(in_place)}"
    return schema
