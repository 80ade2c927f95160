id: {$text: "gymnasium/{title}-v1/success-rate-v1"}
name: FrozenLake
description: >-
  Walk from the start (S) over frozen tiles (F) to the goal (G) without falling into a hole (H). On
  slippery ice a move may go to either side instead. Reaching the goal earns 1. The Episode ends at
  the goal, in a hole, or at the horizon.
max_episode_steps: {$formula: 25 * rows}
primary_metric: success_rate
score_direction: maximize
failure_return: 0
seed_domain: evopolicygym-frozen-lake/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
gymnasium: {id: FrozenLake-v1, parameters: [map_name, is_slippery, success_rate]}
observation_space:
  description: Where the walker stands. Row 0 is the top, and column 0 the left.
  type: object
  properties:
    state: {description: row * columns + column, type: integer, minimum: 0, maximum: 63}
    row: {type: integer, minimum: 0, maximum: 7}
    column: {type: integer, minimum: 0, maximum: 7}
    tile: {enum: [S, F, H, G]}
  required: [state, row, column, tile]
  additionalProperties: false
action_space: {description: "0 is left, 1 down, 2 right and 3 up.", enum: [0, 1, 2, 3]}
accepts_config: true
parameters:
  properties:
    map_name: {$ref: "#/$defs/MapName", default: 4x4}
    is_slippery: {type: boolean, default: true}
    success_rate: {type: number, minimum: 0, maximum: 1, default: 0.3333333333333333,
      description: The chance that a move on slippery ice goes where it was meant to.}
    map: {readOnly: true, type: array, items: {type: string}}
    rows: {type: integer, $formula: len(map)}
    columns: {type: integer, $formula: len(map)}
    start_position: {const: [0, 0]}
    goal_position: {$ref: "#/$defs/Position", $formula: "[rows - 1, columns - 1]"}
    hole_positions: {readOnly: true, type: array, items: {$ref: "#/$defs/Position"}}
    requested_direction_probability: {type: number, $formula: success_rate if is_slippery else 1}
    each_perpendicular_direction_probability:
      {type: number, $formula: (1 - requested_direction_probability) / 2}
    state_encoding: {const: row_major_state_equals_row_times_columns_plus_column}
    boundary_behavior: {const: stay_in_place}
    reward_schedule: {const: {goal: 1.0, hole: 0.0, frozen: 0.0}}
profiles:
  map_name:
    4x4:
      title: FrozenLake
      map: [SFFF, FHFH, FFFH, HFFG]
      hole_positions: [[1, 1], [1, 3], [2, 3], [3, 0]]
    8x8:
      title: FrozenLake8x8
      map: [SFFFFFFF, FFFFFFFF, FFFHFFFF, FFFFFHFF, FFFHFFFF, FHHFFFHF, FHFFHFHF, FFFHFFFG]
      hole_positions:
        [[2, 3], [3, 5], [4, 3], [5, 1], [5, 2], [5, 6], [6, 1], [6, 4], [6, 6], [7, 3]]
$defs:
  MapName: {enum: [4x4, 8x8]}
  Position: {description: A row and a column., type: array, items: {type: integer}}
fixtures:
  - {episode: {environment_seed: 7}, actions: [3, 3, 3], rewards: [0, 0, 0], ending: running}
  - {episode: {environment_seed: 7}, actions: [3, 4], ending: invalid_action}
