id: gymnasium/Ant-v5/mean-return-v1
name: Ant
description: >-
  Walk a four-legged robot along x. Every step earns forward_reward_weight times its speed, and
  healthy_reward while the torso's height is within healthy_z_range. It costs ctrl_cost_weight times
  the sum of the action's squares, and contact_cost_weight times that of the clipped contact forces.
  The Episode ends when the ant is not healthy, unless terminate_when_unhealthy is false, or after
  1,000 steps.
max_episode_steps: 1000
primary_metric: mean_return
score_direction: maximize
failure_return:
  $formula: >-
    -1000 * max(1, forward_reward_weight, healthy_reward, 8 * ctrl_cost_weight,
    78 * contact_cost_weight * max(abs(contact_force_range[0]), abs(contact_force_range[1])) ** 2)
seed_domain: evopolicygym-ant/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
gymnasium:
  id: Ant-v5
  reuse: true  # a reset clears all of MuJoCo's data, and nothing changes its model
  parameters: [
    frame_skip, forward_reward_weight, ctrl_cost_weight, contact_cost_weight, healthy_reward,
    main_body, terminate_when_unhealthy, healthy_z_range, contact_force_range, reset_noise_scale,
    exclude_current_positions_from_observation, include_cfrc_ext_in_observation,
  ]

observation_space:
  description: In metres, radians and seconds. z is up, and the orientation is a quaternion.
  type: object
  properties:
    torso_x_position: {$when: not exclude_current_positions_from_observation, type: number}
    torso_y_position: {$when: not exclude_current_positions_from_observation, type: number}
    torso_z_position: {type: number}
    torso_orientation_w: {type: number}
    torso_orientation_x: {type: number}
    torso_orientation_y: {type: number}
    torso_orientation_z: {type: number}
    front_left_hip_angle: {type: number}
    front_left_ankle_angle: {type: number}
    front_right_hip_angle: {type: number}
    front_right_ankle_angle: {type: number}
    back_left_hip_angle: {type: number}
    back_left_ankle_angle: {type: number}
    back_right_hip_angle: {type: number}
    back_right_ankle_angle: {type: number}
    torso_x_velocity: {type: number}
    torso_y_velocity: {type: number}
    torso_z_velocity: {type: number}
    torso_x_angular_velocity: {type: number}
    torso_y_angular_velocity: {type: number}
    torso_z_angular_velocity: {type: number}
    front_left_hip_angular_velocity: {type: number}
    front_left_ankle_angular_velocity: {type: number}
    front_right_hip_angular_velocity: {type: number}
    front_right_ankle_angular_velocity: {type: number}
    back_left_hip_angular_velocity: {type: number}
    back_left_ankle_angular_velocity: {type: number}
    back_right_hip_angular_velocity: {type: number}
    back_right_ankle_angular_velocity: {type: number}
    contact_forces:
      $when: include_cfrc_ext_in_observation
      type: object
      properties:
        torso: {$ref: "#/$defs/Wrench"}
        front_left_leg: {$ref: "#/$defs/Wrench"}
        front_left_aux: {$ref: "#/$defs/Wrench"}
        front_left_ankle: {$ref: "#/$defs/Wrench"}
        front_right_leg: {$ref: "#/$defs/Wrench"}
        front_right_aux: {$ref: "#/$defs/Wrench"}
        front_right_ankle: {$ref: "#/$defs/Wrench"}
        back_left_leg: {$ref: "#/$defs/Wrench"}
        back_left_aux: {$ref: "#/$defs/Wrench"}
        back_left_ankle: {$ref: "#/$defs/Wrench"}
        back_right_leg: {$ref: "#/$defs/Wrench"}
        back_right_aux: {$ref: "#/$defs/Wrench"}
        back_right_ankle: {$ref: "#/$defs/Wrench"}
      required: [
        torso, front_left_leg, front_left_aux, front_left_ankle, front_right_leg, front_right_aux,
        front_right_ankle, back_left_leg, back_left_aux, back_left_ankle, back_right_leg,
        back_right_aux, back_right_ankle,
      ]
      additionalProperties: false
  required: [
    torso_x_position, torso_y_position, torso_z_position, torso_orientation_w, torso_orientation_x,
    torso_orientation_y, torso_orientation_z, front_left_hip_angle, front_left_ankle_angle,
    front_right_hip_angle, front_right_ankle_angle, back_left_hip_angle, back_left_ankle_angle,
    back_right_hip_angle, back_right_ankle_angle, torso_x_velocity, torso_y_velocity,
    torso_z_velocity, torso_x_angular_velocity, torso_y_angular_velocity, torso_z_angular_velocity,
    front_left_hip_angular_velocity, front_left_ankle_angular_velocity,
    front_right_hip_angular_velocity, front_right_ankle_angular_velocity,
    back_left_hip_angular_velocity, back_left_ankle_angular_velocity,
    back_right_hip_angular_velocity, back_right_ankle_angular_velocity, contact_forces,
  ]
  additionalProperties: false

action_space:
  description: >-
    The torques of the hip and the ankle of each leg, in the order back right, front left, front
    right, back left. This is not the order of the observation.
  type: array
  items: {type: number, minimum: -1, maximum: 1}
  minItems: 8
  maxItems: 8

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
      default: 0.5
    contact_cost_weight:
      description: What the sum of the contact forces' squares costs.
      type: number
      minimum: 0
      maximum: 1000000
      default: 0.0005
    healthy_reward:
      description: What a step earns while the ant is healthy.
      type: number
      minimum: 0
      maximum: 1000000
      default: 1.0
    main_body:
      description: The body whose speed is rewarded, counting those of contact_forces from 1.
      type: integer
      minimum: 1
      maximum: 13
      default: 1
    terminate_when_unhealthy:
      description: Whether the Episode ends when the ant is not healthy.
      type: boolean
      default: true
    healthy_z_range:
      description: The least and the greatest height of a healthy ant's torso.
      type: array
      items: {type: number}
      minItems: 2
      maxItems: 2
      default: [0.2, 1.0]
    contact_force_range:
      description: The least and the greatest value that contact forces are clipped to.
      type: array
      items: {type: number}
      minItems: 2
      maxItems: 2
      default: [-1.0, 1.0]
    reset_noise_scale:
      description: The size of the noise in the first positions and velocities.
      type: number
      minimum: 0
      maximum: 1
      default: 0.1
    exclude_current_positions_from_observation:
      description: Whether the observation leaves out the torso's x and y.
      type: boolean
      default: true
    include_cfrc_ext_in_observation:
      description: Whether the observation has contact_forces.
      type: boolean
      default: true
    main_body_name:
      type: string
      $formula: >-
        ['torso', 'front_left_leg', 'front_left_aux', 'front_left_ankle', 'front_right_leg',
        'front_right_aux', 'front_right_ankle', 'back_left_leg', 'back_left_aux', 'back_left_ankle',
        'back_right_leg', 'back_right_aux', 'back_right_ankle'][main_body - 1]
  additionalProperties: false

$defs:
  Wrench:
    description: What contacts exert on one body, clipped to contact_force_range.
    type: object
    properties:
      torque_x: {type: number}
      torque_y: {type: number}
      torque_z: {type: number}
      force_x: {type: number}
      force_y: {type: number}
      force_z: {type: number}
    required: [torque_x, torque_y, torque_z, force_x, force_y, force_z]
    additionalProperties: false

fixtures:
  - episode: {environment_seed: 7}
    actions: [[1, -1, 0.5, 0, 1, -1, 0.5, 0]]
    ending: running
  - episode: {environment_seed: 7}
    actions: [[1.01, 0, 0, 0, 0, 0, 0, 0]]
    ending: invalid_action
