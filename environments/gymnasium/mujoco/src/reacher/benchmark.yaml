id: gymnasium/Reacher-v5/mean-return-v1
name: Reacher
description: >-
  Bring the fingertip of a flat two-link arm to a target, which lies within 0.2 m of its base. The
  links are 0.1 m and 0.11 m long. Every step costs reward_dist_weight times the distance to the
  target, and reward_control_weight times the sum of the action's squares. The Episode lasts 50
  steps.
max_episode_steps: 50
primary_metric: mean_return
score_direction: maximize
failure_return: {$formula: "-1000 * max(1, reward_dist_weight, reward_control_weight)"}
seed_domain: evopolicygym-reacher/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
gymnasium:
  id: Reacher-v5
  reuse: true  # a reset clears all of MuJoCo's data, and nothing changes its model
  parameters: [frame_skip, reward_dist_weight, reward_control_weight]

observation_space:
  description: >-
    In metres, radians and seconds. Joint 0 is at the origin, and joint 1 is the elbow, whose angle
    is relative to the first link. fingertip_target is the fingertip's position less the target's.
  type: object
  properties:
    joint0_cos: {type: number, minimum: -1, maximum: 1}
    joint1_cos: {type: number, minimum: -1, maximum: 1}
    joint0_sin: {type: number, minimum: -1, maximum: 1}
    joint1_sin: {type: number, minimum: -1, maximum: 1}
    target_x: {type: number}
    target_y: {type: number}
    joint0_angular_velocity: {type: number}
    joint1_angular_velocity: {type: number}
    fingertip_target_x: {type: number}
    fingertip_target_y: {type: number}
  required: [
    joint0_cos, joint1_cos, joint0_sin, joint1_sin, target_x, target_y, joint0_angular_velocity,
    joint1_angular_velocity, fingertip_target_x, fingertip_target_y,
  ]
  additionalProperties: false

action_space:
  description: The torques of joint 0 and joint 1.
  type: array
  items: {type: number, minimum: -1, maximum: 1}
  minItems: 2
  maxItems: 2

parameters:
  type: object
  properties:
    frame_skip:
      description: How many steps of physics, of 0.01 s each, one action lasts.
      type: integer
      minimum: 1
      default: 2
    reward_dist_weight:
      description: What a metre between the fingertip and the target costs.
      type: number
      minimum: 0
      maximum: 1000000
      default: 1.0
    reward_control_weight:
      description: What the sum of the action's squares costs.
      type: number
      minimum: 0
      maximum: 1000000
      default: 1.0
  additionalProperties: false

fixtures:
  - episode: {environment_seed: 7}
    actions: [[1, -1]]
    ending: running
  - episode: {environment_seed: 7}
    actions: [[1.01, 0]]
    ending: invalid_action
