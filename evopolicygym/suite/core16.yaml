name: Core16
description: The sixteen environments of the EvoPolicyGym paper, in its configurations.
scale: >-
  0 is the paper's uniform random policy, and 1 is the best of its four coding agents on that member.
  The paper played other seeds, four_rooms with 100 steps in place of 256, and an earlier roundabout.

# The sizes are those of the paper's tagged configuration, and the anchors are from its leaderboard.
split: test
episodes: 256
runs: {budget: 128, validation_episodes: 64}

members:
  acrobot: {anchors: {zero: -499.156, one: -84.688}}
  mountain_car_continuous: {anchors: {zero: -33.359, one: 98.774}}
  bipedal_walker: {anchors: {zero: -100.976, one: 248.874}}
  car_racing: {anchors: {zero: -29.627, one: 604.145}}
  reacher: {anchors: {zero: -43.772, one: -3.473}}
  half_cheetah: {anchors: {zero: -291.844, one: 606.154}}
  ant: {anchors: {zero: -34.602, one: 990.149}}
  pusher: {anchors: {zero: -147.462, one: -37.106}}
  doorkey: {parameters: {size: 16}, anchors: {zero: 0, one: 0.986}}
  keycorridor: {anchors: {zero: 0, one: 0.93}}
  four_rooms: {anchors: {zero: 0.042, one: 0.701}}
  obstructed_maze: {anchors: {zero: 0, one: 0.911}}
  parking: {anchors: {zero: -47.448, one: -30.237}}
  roundabout: {anchors: {zero: 7.188, one: 10.203}}
  fetch_push: {anchors: {zero: -46.031, one: -18.156}}
  fetch_pick_and_place: {anchors: {zero: -43.75, one: -11.812}}
