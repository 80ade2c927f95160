id: gymnasium/Pusher-v5/mean-return-v1
name: Pusher
description: >-
  Push a cylinder across a table to a goal, with an arm of seven joints. Every step costs
  reward_dist_weight times the distance from the object to the goal, reward_near_weight times that
  from the fingertip to the object, and reward_control_weight times the sum of the action's squares.
  The Episode lasts 100 steps.
max_episode_steps: 100
primary_metric: mean_return
score_direction: maximize
failure_return:
  $formula: -1000 * max(1, reward_near_weight, reward_dist_weight, 3 * reward_control_weight)
seed_domain: evopolicygym-pusher/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
gymnasium:
  id: Pusher-v5
  reuse: true  # a reset clears all of MuJoCo's data, and nothing changes its model
  parameters: [frame_skip, reward_near_weight, reward_dist_weight, reward_control_weight]

observation_space:
  description: In metres, radians and seconds. z is up, and the shoulder is at x 0, y -0.6, z 0.
  type: object
  properties:
    shoulder_pan_angle: {type: number}
    shoulder_lift_angle: {type: number}
    upper_arm_roll_angle: {type: number}
    elbow_flex_angle: {type: number}
    forearm_roll_angle: {type: number}
    wrist_flex_angle: {type: number}
    wrist_roll_angle: {type: number}
    shoulder_pan_angular_velocity: {type: number}
    shoulder_lift_angular_velocity: {type: number}
    upper_arm_roll_angular_velocity: {type: number}
    elbow_flex_angular_velocity: {type: number}
    forearm_roll_angular_velocity: {type: number}
    wrist_flex_angular_velocity: {type: number}
    wrist_roll_angular_velocity: {type: number}
    fingertip_x: {type: number}
    fingertip_y: {type: number}
    fingertip_z: {type: number}
    object_x: {type: number}
    object_y: {type: number}
    object_z: {type: number}
    goal_x: {type: number}
    goal_y: {type: number}
    goal_z: {type: number}
  required: [
    shoulder_pan_angle, shoulder_lift_angle, upper_arm_roll_angle, elbow_flex_angle,
    forearm_roll_angle, wrist_flex_angle, wrist_roll_angle, shoulder_pan_angular_velocity,
    shoulder_lift_angular_velocity, upper_arm_roll_angular_velocity, elbow_flex_angular_velocity,
    forearm_roll_angular_velocity, wrist_flex_angular_velocity, wrist_roll_angular_velocity,
    fingertip_x, fingertip_y, fingertip_z, object_x, object_y, object_z, goal_x, goal_y, goal_z,
  ]
  additionalProperties: false

action_space:
  description: The torques of the seven joints, in the order of the observation.
  type: array
  items: {type: number, minimum: -2, maximum: 2}
  minItems: 7
  maxItems: 7

parameters:
  type: object
  properties:
    frame_skip:
      description: How many steps of physics, of 0.01 s each, one action lasts.
      type: integer
      minimum: 1
      default: 5
    reward_near_weight:
      description: What a metre between the fingertip and the object costs.
      type: number
      minimum: 0
      maximum: 1000000
      default: 0.5
    reward_dist_weight:
      description: What a metre between the object and the goal costs.
      type: number
      minimum: 0
      maximum: 1000000
      default: 1.0
    reward_control_weight:
      description: What the sum of the action's squares costs.
      type: number
      minimum: 0
      maximum: 1000000
      default: 0.1
  additionalProperties: false

fixtures:
  - episode: {environment_seed: 7}
    actions: [[2, -2, 0.5, 0, 2, -2, 0.5]]
    ending: running
  - episode: {environment_seed: 7}
    actions: [[2.01, 0, 0, 0, 0, 0, 0]]
    ending: invalid_action
