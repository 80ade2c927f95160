id: gymnasium/HalfCheetah-v5/mean-return-v1
name: HalfCheetah
description: >-
  Make a flat, two-legged runner go along x as fast as it can. Every step earns
  forward_reward_weight times its speed, less ctrl_cost_weight times the sum of the action's
  squares. The Episode lasts 1,000 steps, even if the runner falls over.
max_episode_steps: 1000
primary_metric: mean_return
score_direction: maximize
failure_return: {$formula: "-1000 * max(1, forward_reward_weight, 6 * ctrl_cost_weight)"}
seed_domain: evopolicygym-half-cheetah/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
gymnasium:
  id: HalfCheetah-v5
  reuse: true  # a reset clears all of MuJoCo's data, and nothing changes its model
  parameters: [
    frame_skip, forward_reward_weight, ctrl_cost_weight, reset_noise_scale,
    exclude_current_positions_from_observation,
  ]

observation_space:
  description: >-
    In metres, radians and seconds. x is forward, and z is up from the height at the start.
  type: object
  properties:
    torso_x_position: {$when: not exclude_current_positions_from_observation, type: number}
    torso_z_position: {type: number}
    torso_pitch_angle: {type: number}
    back_thigh_angle: {type: number}
    back_shin_angle: {type: number}
    back_foot_angle: {type: number}
    front_thigh_angle: {type: number}
    front_shin_angle: {type: number}
    front_foot_angle: {type: number}
    torso_x_velocity: {type: number}
    torso_z_velocity: {type: number}
    torso_pitch_angular_velocity: {type: number}
    back_thigh_angular_velocity: {type: number}
    back_shin_angular_velocity: {type: number}
    back_foot_angular_velocity: {type: number}
    front_thigh_angular_velocity: {type: number}
    front_shin_angular_velocity: {type: number}
    front_foot_angular_velocity: {type: number}
  required: [
    torso_x_position, torso_z_position, torso_pitch_angle, back_thigh_angle, back_shin_angle,
    back_foot_angle, front_thigh_angle, front_shin_angle, front_foot_angle, torso_x_velocity,
    torso_z_velocity, torso_pitch_angular_velocity, back_thigh_angular_velocity,
    back_shin_angular_velocity, back_foot_angular_velocity, front_thigh_angular_velocity,
    front_shin_angular_velocity, front_foot_angular_velocity,
  ]
  additionalProperties: false

action_space:
  description: >-
    The torques of the back thigh, shin and foot, and then of the front thigh, shin and foot.
  type: array
  items: {type: number, minimum: -1, maximum: 1}
  minItems: 6
  maxItems: 6

parameters:
  type: object
  properties:
    frame_skip:
      description: How many steps of physics, of 0.01 s each, one action lasts.
      type: integer
      minimum: 1
      default: 5
    forward_reward_weight:
      description: What a metre a second along x earns.
      type: number
      minimum: 0
      maximum: 1000000
      default: 1.0
    ctrl_cost_weight:
      description: What the sum of the action's squares costs.
      type: number
      minimum: 0
      maximum: 1000000
      default: 0.1
    reset_noise_scale:
      description: The size of the noise in the first positions and velocities.
      type: number
      minimum: 0
      maximum: 1
      default: 0.1
    exclude_current_positions_from_observation:
      description: Whether the observation leaves out the torso's x.
      type: boolean
      default: true
  additionalProperties: false

fixtures:
  - episode: {environment_seed: 7}
    actions: [[1, -1, 0.5, 0, 1, -1]]
    ending: running
  - episode: {environment_seed: 7}
    actions: [[1.01, 0, 0, 0, 0, 0]]
    ending: invalid_action
