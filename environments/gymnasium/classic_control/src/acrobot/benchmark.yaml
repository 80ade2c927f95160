id: gymnasium/Acrobot-v1/mean-return-v1
name: Acrobot
description: >-
  Two links hang in a chain, and only the joint between them has a motor. Swing the free end more
  than one link's length above the pivot. Every step costs 1, except the one that gets there. The
  Episode ends then, or after 500 steps.
max_episode_steps: 500
primary_metric: mean_return
score_direction: maximize
failure_return: -500
seed_domain: evopolicygym-acrobot/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
metadata:
  gymnasium_id: Acrobot-v1
gymnasium:
  id: Acrobot-v1

observation_space:
  description: Angle 1 is the upper link's from straight down; angle 2 is relative to that link.
  type: object
  properties:
    cos_theta_1:
      description: The cosine of angle 1.
      type: number
      minimum: -1
      maximum: 1
    sin_theta_1:
      description: The sine of angle 1.
      type: number
      minimum: -1
      maximum: 1
    cos_theta_2:
      description: The cosine of angle 2.
      type: number
      minimum: -1
      maximum: 1
    sin_theta_2:
      description: The sine of angle 2.
      type: number
      minimum: -1
      maximum: 1
    theta_1_angular_velocity:
      description: Radians a second, within 4 pi.
      type: number
      minimum: -12.57
      maximum: 12.57
    theta_2_angular_velocity:
      description: Radians a second, within 9 pi.
      type: number
      minimum: -28.28
      maximum: 28.28
  required:
    - cos_theta_1
    - sin_theta_1
    - cos_theta_2
    - sin_theta_2
    - theta_1_angular_velocity
    - theta_2_angular_velocity
  additionalProperties: false

action_space:
  description: 0, 1 and 2 apply a torque of -1, 0 and 1 newton metres to the middle joint.
  enum: [0, 1, 2]

parameters:
  description: The constants of Gymnasium's simulator. They are published, and cannot be set.
  type: object
  properties:
    dynamics_equations: {const: sutton_barto_book}
    seconds_per_step: {const: 0.2}
    integrator: {const: "runge_kutta_4"}
    link_1_length_meters: {const: 1.0}
    link_2_length_meters: {const: 1.0}
    link_1_mass_kilograms: {const: 1.0}
    link_2_mass_kilograms: {const: 1.0}
    link_center_of_mass_meters: {const: 0.5}
    link_moment_of_inertia: {const: 1.0}
    gravity_meters_per_second_squared: {const: 9.8}
    available_torques_newton_meters: {const: [-1.0, 0.0, 1.0]}
    torque_noise_maximum: {const: 0.0}
    theta_1_velocity_limit_radians_per_second: {const: 12.566370614359172}
    theta_2_velocity_limit_radians_per_second: {const: 28.274333882308138}
    initial_underlying_state_minimum: {const: -0.1}
    initial_underlying_state_maximum: {const: 0.1}
    target_height_formula: {const: "-cos(theta1)-cos(theta1+theta2)"}
    target_height_strictly_greater_than_meters: {const: 1.0}
    nonterminal_reward: {const: -1.0}
    successful_terminal_reward: {const: 0.0}
    time_limit: {const: 500}
  additionalProperties: false

fixtures:
  - episode: {environment_seed: 7}
    actions: [0, 1, 2]
    rewards: [-1, -1, -1]
    ending: running
  - episode: {environment_seed: 7}
    actions: [0, 3]
    ending: invalid_action
