id: minigrid/KeyCorridor-v0/mean-return-v1
name: KeyCorridor
description: >-
  A corridor has rooms on both sides. A ball lies in a locked room on the right, and the key in a
  room on the left. Find the key, unlock the door, drop the key, and pick up the ball that the
  mission names. That earns 1 - 0.9 * steps / time_limit, and nothing else earns anything. The
  Episode ends then, or after time_limit steps.
max_episode_steps: {$formula: time_limit}
primary_metric: mean_return
score_direction: maximize
failure_return: 0
seed_domain: evopolicygym-minigrid-keycorridor/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
gymnasium:
  id: {$text: "minigrid:MiniGrid-KeyCorridor{profile}-v0"}

observation_space:
  type: object
  properties:
    image:
      description: >-
        What is ahead, as image[x, y] = (object, colour, state). The agent is at x 3, y 6 and looks
        towards y 0; its own cell shows what it carries. Objects: 0 unseen, 1 empty, 2 wall, 4 door,
        5 key, 6 ball, 7 box, 8 goal. Colours: 0 red, 1 green, 2 blue, 3 purple, 4 yellow, 5 grey.
        States of a door: 0 open, 1 closed, 2 locked.
      tensor: {dtype: uint8, shape: [7, 7, 3], maximum: 10}
    direction:
      description: The agent faces east (0), south (1), west (2) or north (3).
      type: integer
      minimum: 0
      maximum: 3
    mission: {type: string, maxLength: 128}
  required: [image, direction, mission]
  additionalProperties: false

action_space:
  description: >-
    0 turns left, 1 turns right, 2 goes forward, 3 picks up, 4 drops, 5 opens or closes a door or
    opens a box, and 6 waits. The agent carries one thing at most. An action that cannot take effect
    only spends a step.
  enum: [0, 1, 2, 3, 4, 5, 6]

parameters:
  type: object
  properties:
    profile:
      description: The side of a room, with its walls, and the number of rows of rooms.
      default: S4R3
    room_size: {type: integer, readOnly: true}
    num_rows: {type: integer, readOnly: true}
    grid_width: {type: integer, $formula: 3 * (room_size - 1) + 1}
    grid_height: {type: integer, $formula: num_rows * (room_size - 1) + 1}
    time_limit: {type: integer, $formula: 30 * room_size ** 2}
  additionalProperties: false
profiles:
  profile:
    S3R1: {room_size: 3, num_rows: 1}
    S3R2: {room_size: 3, num_rows: 2}
    S3R3: {room_size: 3, num_rows: 3}
    S4R3: {room_size: 4, num_rows: 3}
    S5R3: {room_size: 5, num_rows: 3}
    S6R3: {room_size: 6, num_rows: 3}

fixtures:
  - episode: {environment_seed: 7}
    actions: [0, 1, 2, 3, 4, 5, 6]
    rewards: [0, 0, 0, 0, 0, 0, 0]
    ending: running
  - episode: {environment_seed: 7}
    actions: [2, 7]
    ending: invalid_action
