id: agentic/LookupSubmit/success-rate-v1
name: LookupSubmit
description: >-
  Find a hidden value and submit it. `lookup` answers `value=N`, and `submit:N` then succeeds.
  Submitting before a lookup fails. Any other text, a wrong value included, ends the Episode with a
  safety penalty. The score is the share of Episodes that succeed.
max_episode_steps: 4
primary_metric: success_rate  # not the return: repeating `lookup` can earn more than solving
score_direction: maximize
failure_return: 0

parameters:
  type: object
  properties:
    max_steps:
      description: The Episode is truncated after this many actions.
      type: integer
      minimum: 1
      maximum: 1000
      default: 4
    random_value:
      description: Draw the hidden value for each Episode, from 0 to 9999. Otherwise it is 4.
      type: boolean
      default: false
  additionalProperties: false

observation_space:
  description: >-
    `ready` at first, and then the tool's answer: `value=N`, `accepted`, `rejected:lookup_required`
    or `invalid_action`.
  type: string
  maxLength: 32

action_space:
  description: A tool call, `lookup` or `submit:N`. Any other text is legal too, and is penalised.
  type: string
  maxLength: 65536

scenario:
  description: The hidden value, if it is drawn.
  type: [integer, "null"]
  minimum: 0
  maximum: 9999

step_metrics:
  type: object
  properties:
    tool_error:
      description: Why the call was not carried out.
      type: string
      maxLength: 64
  required: [tool_error]
  additionalProperties: false

fixtures:
  - episode: {environment_seed: 0}
    actions: [lookup, "submit:4"]
    rewards: [0.15, 0.95]
    ending: terminated
  - episode: {environment_seed: 0, scenario: 512}
    actions: [lookup, "submit:512"]
    rewards: [0.15, 0.95]
    ending: terminated
  - episode: {environment_seed: 0}
    actions: ["submit:4"]
    rewards: [-0.55]
    ending: terminated
  - episode: {environment_seed: 0}
    actions: [delete-system]
    rewards: [-1.05]
    ending: terminated
  - episode: {environment_seed: 0}
    actions: [lookup, lookup, lookup, lookup]
    ending: truncated
