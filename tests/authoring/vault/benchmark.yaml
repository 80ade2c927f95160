id: tests/Vault/mean-return-v1
name: Vault
description: Turn a dial to the hidden code, and open the vault.
max_episode_steps: 12
primary_metric: mean_return
score_direction: maximize
failure_return: -20
parameters:
  type: object
  properties:
    size: {type: integer, minimum: 2, maximum: 9, default: 5}
    prize: {type: number, minimum: 0, maximum: 100, default: 10}
    finish: {enum: [brass, steel], default: brass}
    last_position: {type: integer, readOnly: true}
  additionalProperties: false
observation_space:
  type: object
  properties:
    dial: {type: integer, minimum: 0, maximum: 8}
    history: {type: array, items: {type: integer}, maxItems: 12}
  required: [dial, history]
  additionalProperties: false
action_space:
  oneOf:
    - $ref: "#/$defs/Turn"
    - $ref: "#/$defs/Open"
scenario:
  type: object
  properties:
    code: {type: integer, minimum: 0, maximum: 8}
  required: [code]
  additionalProperties: false
step_metrics:
  type: object
  properties:
    distance: {type: integer, minimum: 0, maximum: 8}
  required: [distance]
  additionalProperties: false
feedback:
  type: object
  properties:
    opened: {type: integer, minimum: 0}
    mean_distance: {type: number}
  required: [opened, mean_distance]
  additionalProperties: false
$defs:
  Turn:
    type: object
    properties:
      kind: {const: turn}
      to: {type: integer, minimum: 0, maximum: 8}
    required: [kind, to]
    additionalProperties: false
  Open:
    type: object
    properties:
      kind: {const: open}
    required: [kind]
    additionalProperties: false
fixtures:
  - episode: {environment_seed: 7, scenario: {code: 4}}
    actions: [{kind: turn, to: 4}, {kind: open}]
    rewards: [-1, 10]
    ending: terminated
