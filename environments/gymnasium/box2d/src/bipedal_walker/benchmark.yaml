id: gymnasium/BipedalWalker-v3/mean-return-v1
name: BipedalWalker
description: >-
  Walk a two-legged robot to the right, over uneven ground. Progress earns a little over 300 for the
  whole course. Tilting the hull costs 5 a radian, which righting it earns back, and each motor
  costs 0.028 times the size of its action at every step. A step lasts 0.02 s. If the hull touches
  the ground, the step earns -100 and the Episode ends. Otherwise it ends at the far end, or after
  1,600 steps.
max_episode_steps: 1600
primary_metric: mean_return
score_direction: maximize
failure_return: -1000
seed_domain: evopolicygym-bipedal-walker/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
gymnasium:
  id: BipedalWalker-v3
  parameters: [hardcore]
  action: list  # of doubles: float32 would change the rewards

observation_space:
  description: >-
    Angles are in radians, and positive is anticlockwise. A hip turns from -0.8 to 1.1. A knee's
    angle has 1 added, so it goes from -0.6, bent, to 0.9, straight. Velocities are scaled to about
    -1 to 1.
  type: object
  properties:
    hull_angle: {type: number}
    hull_angular_velocity: {type: number}
    horizontal_velocity: {type: number}
    vertical_velocity: {type: number}
    left_hip_angle: {type: number}
    left_hip_angular_velocity: {type: number}
    left_knee_angle: {type: number}
    left_knee_angular_velocity: {type: number}
    left_foot_contact: {type: boolean}
    right_hip_angle: {type: number}
    right_hip_angular_velocity: {type: number}
    right_knee_angle: {type: number}
    right_knee_angular_velocity: {type: number}
    right_foot_contact: {type: boolean}
    lidar_ranges:
      description: >-
        Ten rays from the hull, the first straight down and each next one 0.15 radians further
        forward. Each is the distance to the ground, as a part of the ray's length.
      type: array
      items: {type: number, minimum: 0, maximum: 1}
      minItems: 10
      maxItems: 10
  required: [
    hull_angle, hull_angular_velocity, horizontal_velocity, vertical_velocity, left_hip_angle,
    left_hip_angular_velocity, left_knee_angle, left_knee_angular_velocity, left_foot_contact,
    right_hip_angle, right_hip_angular_velocity, right_knee_angle, right_knee_angular_velocity,
    right_foot_contact, lidar_ranges,
  ]
  additionalProperties: false

action_space:
  description: >-
    The motors of the left hip, the left knee, the right hip and the right knee. The sign is the way
    that the joint is driven, and the size is the part of the full torque that is used.
  type: array
  items: {type: number, minimum: -1, maximum: 1}
  minItems: 4
  maxItems: 4

parameters:
  type: object
  properties:
    hardcore:
      description: Whether the course has stumps, pits and stairs. The horizon stays the same.
      type: boolean
      default: false
  additionalProperties: false

fixtures:
  - episode: {environment_seed: 7}
    actions: [[1, -1, 0.5, 0]]
    ending: running
  - episode: {environment_seed: 7}
    actions: [[1.01, 0, 0, 0]]
    ending: invalid_action
