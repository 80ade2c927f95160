id: gymnasium/CarRacing-v3/mean-return-v1
name: CarRacing
description: >-
  Drive a rear-wheel-drive car around a random track, seeing it from above. Every step lasts 0.02 s
  and costs 0.1, and each of the track's N tiles earns 1000 / N when it is first touched. The
  Episode ends when the lap is complete, with -100 when the car leaves the playfield, or after 1,000
  steps.
max_episode_steps: 1000
primary_metric: mean_return
score_direction: maximize
failure_return: -1000
seed_domain: evopolicygym-car-racing/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
gymnasium:
  id: CarRacing-v3
  parameters: [continuous, lap_complete_percent, domain_randomize]
  options: {verbose: false}

observation_space:
  description: >-
    An RGB picture, as picture[row, column]. The car points up, near row 70 and column 48. The road
    is grey and the grass is green. Rows 84 to 95 hold gauges: from the left, the speed in white,
    the four wheels' speeds, the steering and the rate of turn. The view zooms in during the first
    50 steps.
  tensor: {dtype: uint8, shape: [96, 96, 3]}

action_space:
  oneOf:
    - $when: continuous
      title: Controls
      type: array
      prefixItems:
        - {title: steering, description: Negative is to the left., type: number, minimum: -1, maximum: 1}
        - {title: gas, type: number, minimum: 0, maximum: 1}
        - {title: brake, type: number, minimum: 0, maximum: 1}
      minItems: 3
      maxItems: 3
    - $when: not continuous
      description: 0 does nothing, 1 steers right, 2 steers left, 3 gives gas, and 4 brakes.
      enum: [0, 1, 2, 3, 4]

parameters:
  type: object
  properties:
    continuous:
      description: Whether an action is three numbers, or else one of five choices.
      type: boolean
      default: true
    lap_complete_percent:
      description: The part of the tiles that a lap must touch to be complete.
      type: number
      exclusiveMinimum: 0
      maximum: 1
      default: 0.95
    domain_randomize:
      description: Whether each Episode has its own colours for the road and the grass.
      type: boolean
      default: false
  additionalProperties: false

fixtures:
  - episode: {environment_seed: 7}
    actions: [[-1, 1, 0], [0.5, 0, 1]]
    ending: running
  - episode: {environment_seed: 7}
    actions: [[0, -0.01, 0]]
    ending: invalid_action
