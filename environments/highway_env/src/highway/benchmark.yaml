id: {$text: "highway-env/{simulator}/mean-return-v1"}
name: Highway
description: {$text: "{task} An Episode has at most {time_limit} steps."}
max_episode_steps: {$formula: time_limit}
primary_metric: mean_return
score_direction: maximize
failure_return: {$formula: -time_limit}
seed_domain: evopolicygym-highway-env/episode-seed/v1  # the Episodes of EvoPolicyGym 0.3
gymnasium:
  id: {$text: "highway_env:{simulator}"}
  options:
    config:
      other_vehicles_type:
        $formula: >-
          "highway.traffic.CrossingVehicle" if profile == "intersection"
          else "highway_env.vehicle.behavior.IDMVehicle"
  info: {is_success: metrics, crashed: metrics}

observation_space:
  oneOf:
    - $when: profile == 'parking'
      title: Parking
      description: >-
        Each tensor has x and y in units of 100 m, vx and vy in units of 5 m/s, and the heading's
        cosine and sine. The first two both describe the car, and desired_goal the parking space.
      type: object
      properties:
        observation: {tensor: {dtype: float64, shape: [6]}}
        achieved_goal: {tensor: {dtype: float64, shape: [6]}}
        desired_goal: {tensor: {dtype: float64, shape: [6]}}
      required: [observation, achieved_goal, desired_goal]
      additionalProperties: false
    - $when: profile == 'lane-keeping'
      title: LaneKeeping
      description: A state is the lateral position, the heading, the lateral speed and the yaw rate.
      type: object
      properties:
        state: {tensor: {dtype: float64, shape: [4, 1]}}
        derivative: {tensor: {dtype: float64, shape: [4, 1]}}
        reference_state: {tensor: {dtype: float64, shape: [4, 1]}}
      required: [state, derivative, reference_state]
      additionalProperties: false
    - $when: shape != null
      description: {$formula: view}
      tensor: {dtype: float32, shape: {$formula: shape}}

action_space:
  description: {$formula: actions}
  oneOf:
    - $when: controls != null
      type: array
      items: {type: number, minimum: -1, maximum: 1}
      minItems: {$formula: controls}
      maxItems: {$formula: controls}
    - $when: choices != null
      type: integer
      minimum: 0
      maximum: {$formula: choices - 1}

parameters:
  type: object
  properties:
    profile:
      description: The task. Each has highway-env's default configuration.
      $ref: "#/$defs/Profile"
      default: parking
    simulator: {type: string, readOnly: true}
    time_limit: {type: integer, readOnly: true}
  additionalProperties: false

$defs:
  Profile:
    enum: [
      parking, roundabout, highway, merge, intersection, exit, two-way, u-turn, racetrack,
      lane-keeping,
    ]

profiles:
  profile:
    parking:
      simulator: parking-v0
      time_limit: 500
      task: >-
        Park in the marked space of a walled car park, facing the right way. A step lasts 0.2 s and
        costs the square root of the weighted distance to the goal, where the weights of the six
        numbers are 1, 0.3, 0, 0, 0.02 and 0.02. The car is parked when that cost is below 0.12,
        which ends the Episode. So does a crash, which costs 5 more.
      shape: null
      view: null
      choices: null
      controls: 2
      actions: The acceleration, where 1 is 5 m/s^2, and the steering, where 1 is 45 degrees.
    roundabout:
      simulator: roundabout-v1
      time_limit: 11
      task: >-
        Drive through a roundabout with traffic. The car follows its route, and you choose its lane
        and its speed of 0, 8 or 16 m/s, once a second. A step earns up to 1: more at a higher
        speed, a little less for a change of lane, and next to nothing for a crash, which ends the
        Episode.
      shape: [5, 5]
      view: >-
        A row for each vehicle, your own first: presence, x, y, vx and vy, each scaled to -1 to 1.
        All are absolute, in units of 100 m and 15 m/s.
      choices: 5
      controls: null
      actions: >-
        0 changes to the lane on the left, 1 keeps going, 2 changes to the right, 3 speeds up, and 4
        slows down.
    highway:
      simulator: highway-v0
      time_limit: 40
      task: >-
        Drive fast along a highway of four lanes, keeping right. A crash ends the Episode.
      shape: [5, 5]
      view: >-
        A row for each vehicle, your own first: presence, x, y, vx and vy, each scaled to -1 to 1.
        The others are relative to yours.
      choices: 5
      controls: null
      actions: >-
        0 changes to the lane on the left, 1 keeps going, 2 changes to the right, 3 speeds up, and 4
        slows down.
    merge:
      simulator: merge-v1
      time_limit: 40
      task: >-
        Drive fast past a ramp, and leave room for the car that joins. The Episode ends past the
        ramp, or with a crash.
      shape: [5, 5]
      view: >-
        A row for each vehicle, your own first: presence, x, y, vx and vy, each scaled to -1 to 1.
        The others are relative to yours.
      choices: 5
      controls: null
      actions: >-
        0 changes to the lane on the left, 1 keeps going, 2 changes to the right, 3 speeds up, and 4
        slows down.
    intersection:
      simulator: intersection-v2
      time_limit: 13
      task: Turn left across a busy junction. The Episode ends on arrival, or with a crash.
      shape: [15, 7]
      view: >-
        A row for each vehicle, your own first: presence, x, y, vx and vy, each scaled to -1 to 1,
        and the heading's cosine and sine.
      choices: 3
      controls: null
      actions: 0 slows down, 1 keeps going, and 2 speeds up.
    exit:
      simulator: exit-v1
      time_limit: 18
      task: Cross a highway's lanes to take its exit. A crash ends the Episode.
      shape: [15, 7]
      view: >-
        A row for each vehicle, your own first: presence, x, y, vx, vy, and the heading's cosine and
        sine. Your own x is measured along the exit's lane.
      choices: 5
      controls: null
      actions: >-
        0 changes to the lane on the left, 1 keeps going, 2 changes to the right, 3 speeds up, and 4
        slows down.
    two-way:
      simulator: two-way-v0
      time_limit: 15
      task: Overtake on a road with oncoming traffic. A crash ends the Episode.
      shape: [3, 3, 5]
      view: >-
        A grid of your own possible speeds, the lanes around yours, and the seconds ahead. A cell is
        above 0 where a collision is expected.
      choices: 5
      controls: null
      actions: >-
        0 changes to the lane on the left, 1 keeps going, 2 changes to the right, 3 speeds up, and 4
        slows down.
    u-turn:
      simulator: u-turn-v1
      time_limit: 10
      task: Overtake through a U-turn. A crash ends the Episode.
      shape: [3, 3, 16]
      view: >-
        A grid of your own possible speeds, the lanes around yours, and the seconds ahead. A cell is
        above 0 where a collision is expected.
      choices: 5
      controls: null
      actions: >-
        0 changes to the lane on the left, 1 keeps going, 2 changes to the right, 3 speeds up, and 4
        slows down.
    racetrack:
      simulator: racetrack-v1
      time_limit: 1501
      task: >-
        Keep to the middle of a lane on a racetrack. A crash, or leaving the road, ends the Episode.
      shape: [2, 12, 12]
      view: >-
        Two grids of 3 m cells around the car: where there are vehicles, and where there is road.
      choices: null
      controls: 1
      actions: The steering.
    lane-keeping:
      simulator: lane-keeping-v0
      time_limit: 200
      task: Keep a car with slipping tyres in the middle of a winding lane.
      shape: null
      view: null
      choices: null
      controls: 1
      actions: The steering.
