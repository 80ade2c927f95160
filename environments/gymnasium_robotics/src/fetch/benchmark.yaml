id: {$text: "gymnasium-robotics/{simulator}/mean-return-v1"}
name: Fetch
description:
  $text: >-
    {task} A step lasts 0.04 s. It earns 0 if achieved_goal is within 0.05 m of desired_goal, and
    otherwise -1. Every Episode lasts 50 steps.
max_episode_steps: 50
primary_metric: mean_return
score_direction: maximize
failure_return: -51
seed_domain: evopolicygym-gymnasium-robotics/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
gymnasium:
  id: {$text: "gymnasium_robotics:{simulator}"}
  reuse: true  # a reset clears all of MuJoCo's data, and nothing changes its model
  info: {is_success: metrics}

observation_space:
  description: In metres and radians, with z up. A velocity is the distance covered in one step.
  type: object
  properties:
    observation:
      description:
        $formula: >-
          'Elements 0 to 2 are the position of the gripper, 3 to 5 that of the block, 6 to 8 the
          second less the first, 9 and 10 the opening of each finger, 11 to 13 the Euler angles of
          the block, 14 to 16 its velocity relative to the gripper, 17 to 19 its angular velocity,
          20 to 22 the velocity of the gripper, and 23 and 24 those of the fingers.'
          if has_block else
          'Elements 0 to 2 are the position of the gripper, 3 and 4 the opening of each finger, 5 to
          7 the velocity of the gripper, and 8 and 9 those of the fingers.'
      tensor: {dtype: float64, shape: {$formula: "[25 if has_block else 10]"}}
    achieved_goal:
      description: {$text: "Where the {'block' if has_block else 'gripper'} is."}
      tensor: {dtype: float64, shape: [3]}
    desired_goal:
      description: Where it should be.
      tensor: {dtype: float64, shape: [3]}
  required: [observation, achieved_goal, desired_goal]
  additionalProperties: false

action_space:
  description: >-
    How far to move the gripper along x, y and z, where 1 is 0.05 m, and how far to open its
    fingers. The fingers move only in fetch-pick-and-place.
  type: array
  items: {type: number, minimum: -1, maximum: 1}
  minItems: 4
  maxItems: 4

parameters:
  type: object
  properties:
    profile:
      description: The task.
      $ref: "#/$defs/Profile"
      default: fetch-push
    simulator: {type: string, readOnly: true}
  additionalProperties: false

$defs:
  Profile: {enum: [fetch-push, fetch-pick-and-place, fetch-reach, fetch-slide]}

profiles:
  profile:
    fetch-push:
      simulator: FetchPush-v4
      has_block: true
      task: Push a block to a goal on the table, with a robot arm's closed gripper.
    fetch-pick-and-place:
      simulator: FetchPickAndPlace-v4
      has_block: true
      task: Carry a block to a goal on the table or in the air, with a robot arm.
    fetch-reach:
      simulator: FetchReach-v4
      has_block: false
      task: Move a robot arm's gripper to a goal.
    fetch-slide:
      simulator: FetchSlide-v4
      has_block: true
      task: Strike a puck so that it slides to a goal beyond the robot arm's reach.

fixtures:
  - episode: {environment_seed: 7}
    actions: [[1, -1, 0.5, 0]]
    ending: running
  - episode: {environment_seed: 7}
    actions: [[1.01, 0, 0, 0]]
    ending: invalid_action
