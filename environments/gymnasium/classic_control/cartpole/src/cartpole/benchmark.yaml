id: gymnasium/CartPole-v1/mean-return-v1
name: CartPole
description: >-
  Keep a pole upright on a cart by pushing the cart left or right. Every step earns 1. The Episode
  ends when the pole leans more than 12 degrees, when the cart is more than 2.4 m from the centre,
  or after 500 steps.
max_episode_steps: 500
primary_metric: mean_return
score_direction: maximize
failure_return: 0
seed_domain: evopolicygym-cartpole/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
metadata:
  gymnasium_id: CartPole-v1
gymnasium:
  id: CartPole-v1

observation_space:
  description: The state of the cart and the pole. Positive is to the right.
  type: array
  prefixItems:
    - title: cart_position
      description: Metres from the centre of the track.
      type: number
      minimum: -4.8
      maximum: 4.8
    - title: cart_velocity
      description: Metres a second.
      type: number
    - title: pole_angle
      description: Radians from upright.
      type: number
      minimum: -0.42
      maximum: 0.42
    - title: pole_angular_velocity
      description: Radians a second.
      type: number
  minItems: 4
  maxItems: 4

action_space:
  description: 0 pushes the cart to the left, and 1 to the right.
  enum: [0, 1]

parameters:
  description: The constants of Gymnasium's simulator. They are published, and cannot be set.
  type: object
  properties:
    cart_position_limit_meters: {const: 2.4}
    pole_angle_limit_radians: {const: 0.20943951023931953}
    pole_angle_limit_degrees: {const: 12.0}
    force_magnitude_newtons: {const: 10.0}
    seconds_per_step: {const: 0.02}
    gravity_meters_per_second_squared: {const: 9.8}
    cart_mass_kilograms: {const: 1.0}
    pole_mass_kilograms: {const: 0.1}
    pole_half_length_meters: {const: 0.5}
    integrator: {const: explicit_euler}
    initial_state_minimum: {const: -0.05}
    initial_state_maximum: {const: 0.05}
    reward_per_step_including_termination: {const: 1.0}
    time_limit: {const: 500}
  additionalProperties: false

fixtures:
  - episode: {environment_seed: 7}
    actions: [0, 1, 1]
    rewards: [1, 1, 1]
    ending: running
  - episode: {environment_seed: 7}
    actions: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]
    ending: terminated
  - episode: {environment_seed: 7}
    actions: [0, 2]
    ending: invalid_action
