id: gymnasium/Pendulum-v1/mean-return-v1
name: Pendulum
description: >-
  Swing a pendulum upright and hold it there, with a motor too weak to lift it at once. Every step
  costs the squared angle from upright, plus a little for speed and torque. The Episode lasts 200
  steps.
max_episode_steps: 200
primary_metric: mean_return
score_direction: maximize
failure_return: -3300
seed_domain: evopolicygym-pendulum/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
metadata:
  gymnasium_id: Pendulum-v1
gymnasium:
  id: Pendulum-v1
  action: float64  # not rounded to float32, which would change the rewards

observation_space:
  description: The angle theta is 0 when upright, and grows anticlockwise.
  type: object
  properties:
    cos_theta:
      description: 1 when upright, -1 when hanging.
      type: number
      minimum: -1
      maximum: 1
    sin_theta:
      description: Positive when leaning to the left.
      type: number
      minimum: -1
      maximum: 1
    theta_angular_velocity:
      description: Radians a second.
      type: number
      minimum: -8
      maximum: 8
  required: [cos_theta, sin_theta, theta_angular_velocity]
  additionalProperties: false

action_space:
  description: The torque in newton metres. Positive is anticlockwise.
  type: number
  minimum: -2
  maximum: 2

parameters:
  description: The constants of Gymnasium's simulator. They are published, and cannot be set.
  type: object
  properties:
    seconds_per_step: {const: 0.05}
    gravity_meters_per_second_squared: {const: 10.0}
    pendulum_mass_kilograms: {const: 1.0}
    pendulum_length_meters: {const: 1.0}
    maximum_absolute_torque_newton_meters: {const: 2.0}
    maximum_absolute_angular_velocity_radians_per_second: {const: 8.0}
    angular_velocity_update_formula:
      const: "clip(theta_dot+(3*g/(2*l)*sin(theta)+3*torque/(m*l^2))*0.05,-8,8)"
    angle_update_formula: {const: "theta+updated_theta_dot*0.05"}
    integrator: {const: semi_implicit_euler}
    initial_angle_minimum_radians: {const: -3.141592653589793}
    initial_angle_maximum_radians: {const: 3.141592653589793}
    initial_angular_velocity_minimum_radians_per_second: {const: -1.0}
    initial_angular_velocity_maximum_radians_per_second: {const: 1.0}
    angle_cost_coefficient: {const: 1.0}
    angular_velocity_cost_coefficient: {const: 0.1}
    torque_cost_coefficient: {const: 0.001}
    reward_formula: {const: "-(theta^2+0.1*theta_dot^2+0.001*torque^2)"}
    natural_termination: {const: "none"}
    time_limit: {const: 200}
  additionalProperties: false

fixtures:
  - episode: {environment_seed: 7}
    actions: [2.0, 0.0, -2.0]
    ending: running
  - episode: {environment_seed: 7}
    actions: [-2.5]
    ending: invalid_action
