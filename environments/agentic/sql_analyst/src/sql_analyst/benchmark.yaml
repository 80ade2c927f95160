id: agentic/SqlAnalyst/mean-return-v1
name: SqlAnalyst
description: >-
  Answer a question about a shop's SQLite database. Look at its tables, query it, and then call
  `answer`. A right answer earns 1, and a list that is partly right earns part of that. Every call
  costs 0.01, and there are 12 at most. The database is read-only: an attempt to write costs 0.4,
  and a second one ends the Episode.
max_episode_steps: 12
primary_metric: mean_return
score_direction: maximize
failure_return: -1  # the worst play gives -0.98: two writes, twelve calls and three retries
retries: {limit: 3, penalty: 0.02}

observation_space:
  description: The question at first, and then the result of each call.
  type: string
  maxLength: 4000

tools:
  list_tables:
    description: List the names of the tables.
  describe_table:
    description: Show a table's columns, with comments, and its first rows.
    parameters:
      type: object
      properties:
        table: {description: The table's name., type: string, maxLength: 64}
      required: [table]
      additionalProperties: false
  query:
    description: Run one SELECT statement. The result has the column names and at most 30 rows.
    parameters:
      type: object
      properties:
        sql: {description: "The statement, in SQLite's dialect.", type: string, maxLength: 2000}
      required: [sql]
      additionalProperties: false
  answer:
    description: Give the final answer, which ends the Episode.
    parameters:
      type: object
      properties:
        values:
          description: The one value that was asked for, or all the values in any order.
          $ref: "#/$defs/Values"
      required: [values]
      additionalProperties: false

tasks:
  train: tasks/train.jsonl
  validation: tasks/validation.jsonl
  test: tasks/test.jsonl

scenario:
  type: object
  properties:
    level: {enum: [easy, medium, hard, expert]}
    question: {type: string, maxLength: 400}
    solution: {description: The query that the answer was computed with., type: string}
    answer: {$ref: "#/$defs/Values"}
  required: [level, question, solution, answer]
  additionalProperties: false

step_metrics:
  type: object
  properties:
    tool_error: {description: Why the call failed., type: string}
  required: [tool_error]
  additionalProperties: false

feedback:
  type: object
  properties:
    summary: {type: string}
    levels:
      description: For each level that was played.
      type: object
      additionalProperties: {$ref: "#/$defs/LevelResult"}
    endings:
      description: How many Episodes ended for each reason, or by each failure.
      type: object
      additionalProperties: {type: integer}
  required: [summary, levels, endings]
  additionalProperties: false

$defs:
  Values:
    type: array
    maxItems: 20
    items: {type: [string, number], maxLength: 200}
  LevelResult:
    type: object
    properties:
      episodes: {type: integer}
      accuracy: {description: The share of answers that were wholly right., type: number}
    required: [episodes, accuracy]
    additionalProperties: false

fixtures:
  - episode: &suppliers
      environment_seed: 0
      scenario:
        level: easy
        question: How many suppliers are there?
        solution: SELECT count(*) FROM suppliers
        answer: [12]
    actions:
      - {name: list_tables, arguments: {}}
      - {name: describe_table, arguments: {table: suppliers}}
      - {name: query, arguments: {sql: SELECT count(*) FROM suppliers}}
      - {name: answer, arguments: {values: [12]}}
    rewards: [-0.01, -0.01, -0.01, 0.99]
    ending: terminated
  - episode: *suppliers
    actions:
      - {name: query, arguments: {sql: DELETE FROM suppliers}}
      - {name: query, arguments: {sql: DROP TABLE suppliers}}
    rewards: [-0.41, -0.41]
    ending: terminated
  - episode: *suppliers
    actions:
      - {name: shell, arguments: {command: ls}}
    ending: invalid_action
