id: gymnasium/MountainCarContinuous-v0/mean-return-v1
name: MountainCarContinuous
description: >-
  A car is too weak to drive straight up the hill on its right. Rock it back and forth until it
  reaches position 0.45, which earns 100. Every step costs a tenth of the squared force. The Episode
  ends there, or after 999 steps.
max_episode_steps: 999
primary_metric: mean_return
score_direction: maximize
failure_return: -100
seed_domain: evopolicygym-mountain-car-continuous/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
metadata:
  gymnasium_id: MountainCarContinuous-v0
gymnasium:
  id: MountainCarContinuous-v0
  action: tuple  # an array, even of float64, would change the last bits

observation_space:
  description: Positive is to the right. The bounds leave room for the simulator's float32.
  type: object
  properties:
    position:
      description: Along the track, from -1.2 to 0.6. The valley is near -0.52.
      type: number
      minimum: -1.200001
      maximum: 0.600001
    velocity:
      description: The change of position in a step, within 0.07.
      type: number
      minimum: -0.070001
      maximum: 0.070001
  required: [position, velocity]
  additionalProperties: false

action_space:
  description: The force on the car. Positive is to the right.
  type: number
  minimum: -1
  maximum: 1

parameters:
  description: The constants of Gymnasium's simulator. They are published, and cannot be set.
  type: object
  properties:
    engine_velocity_increment_per_unit_force: {const: 0.0015}
    gravity_velocity_increment_formula: {const: "-0.0025*cos(3*position)"}
    velocity_update_formula:
      const: "clip(velocity+force*0.0015-0.0025*cos(3*position),-0.07,0.07)"
    position_update_formula: {const: "clip(position+updated_velocity,-1.2,0.6)"}
    minimum_position: {const: -1.2}
    maximum_position: {const: 0.6}
    maximum_absolute_velocity: {const: 0.07}
    left_wall_velocity_reset: {const: 0.0}
    terrain_height_formula: {const: "0.45*sin(3*position)+0.55"}
    initial_position_minimum: {const: -0.6}
    initial_position_maximum: {const: -0.4}
    initial_velocity: {const: 0.0}
    goal_position_minimum: {const: 0.45}
    goal_velocity_minimum: {const: 0.0}
    action_cost_coefficient: {const: 0.1}
    success_bonus: {const: 100.0}
    reward_formula: {const: "success_bonus_if_terminated-0.1*force^2"}
    time_limit: {const: 999}
  additionalProperties: false

fixtures:
  - episode: {environment_seed: 7}
    actions: [1.0, 0.0, -0.5]
    rewards: [-0.1, 0, -0.025]
    ending: running
  - episode: {environment_seed: 7}
    actions: [1.0, 1.01]
    ending: invalid_action
