id: evopolicygym/Balatro/red-deck-white-stake/run-score-v1
name: Balatro
description: >-
  Clear eight antes of three blinds each. In a blind, play poker hands of up to five cards until
  their scores (chips x mult) reach its target; running out of hands loses. Between blinds, spend
  money on jokers, planets, tarots, packs and vouchers. Each blind cleared earns 1, and the last
  boss 1,000 more. Every card states its rule as text in `rule` and as data in `ability`, and
  `legal_actions` lists what may be done now. An unofficial engine with content of its own.
max_episode_steps: 2048
primary_metric: mean_run_score
score_direction: maximize
failure_return: 0
metadata:
  unofficial: true
  scoring_order:
    - The hand is classified. A boss may void it or lower its level.
    - Its level gives chips and mult. Jokers that grow on a played hand do so. A boss may halve both.
    - Each scoring card acts in the order played, once more for each retrigger. It gives its chips,
      its enhancement and its edition, and then each joker reacts. Kickers and disabled cards do not act.
    - Each held card acts likewise, from left to right.
    - Each joker acts from left to right, with an adding edition first and a multiplying one last.
    - Chips x mult is rounded down and added to the round. Glass may break, and jokers may shrink.

accepts_config: true
parameters:
  description: One deck and one stake exist. They are published, and cannot be changed.
  type: object
  properties:
    deck: {const: b_red}
    stake: {const: 1}
    content_profile: {const: evopolicygym-original-v1}
    engine_revision: {const: "1"}
  additionalProperties: false

observation_space:
  type: object
  properties:
    schema: {const: evopolicygym/balatro-observation/v1}
    phase: {$ref: "table.schema.yaml#/$defs/Phase"}
    progress: {$ref: "table.schema.yaml#/$defs/Progress"}
    resources: {$ref: "table.schema.yaml#/$defs/Resources"}
    rules: {$ref: "table.schema.yaml#/$defs/Rules"}
    blind: {description: "The blind in play, or else the next.", $ref: "table.schema.yaml#/$defs/Blind"}
    last_hand: {anyOf: [{$ref: "table.schema.yaml#/$defs/LastHand"}, {type: "null"}]}
    round_earnings: {anyOf: [{$ref: "table.schema.yaml#/$defs/Earnings"}, {type: "null"}]}
    hand: {type: array, items: {$ref: "table.schema.yaml#/$defs/PlayingCard"}, maxItems: 40}
    jokers: {type: array, items: {$ref: "table.schema.yaml#/$defs/JokerCard"}, maxItems: 16}
    consumables: {type: array, items: {$ref: "table.schema.yaml#/$defs/ConsumableCard"}, maxItems: 8}
    shop: {$ref: "table.schema.yaml#/$defs/Shop"}
    pack: {$ref: "table.schema.yaml#/$defs/Pack"}
    deck: {$ref: "table.schema.yaml#/$defs/Deck"}
    poker_hands: {type: array, items: {$ref: "table.schema.yaml#/$defs/PokerHand"}, minItems: 12, maxItems: 12}
    vouchers: {type: array, items: {$ref: "table.schema.yaml#/$defs/VoucherCard"}, maxItems: 32}
    tags: {description: The tags that wait to act., type: array, items: {$ref: "table.schema.yaml#/$defs/Tag"}, maxItems: 2}
    legal_actions: {type: array, items: {$ref: "#/$defs/LegalAction"}, maxItems: 32}
  required: [schema, phase, progress, resources, rules, blind, last_hand, round_earnings, hand, jokers,
    consumables, shop, pack, deck, poker_hands, vouchers, tags, legal_actions]
  additionalProperties: false

action_space:
  oneOf:
    - $ref: "#/$defs/SelectBlind"
    - $ref: "#/$defs/SkipBlind"
    - $ref: "#/$defs/PlayHand"
    - $ref: "#/$defs/Discard"
    - $ref: "#/$defs/CashOut"
    - $ref: "#/$defs/BuyCard"
    - $ref: "#/$defs/RedeemVoucher"
    - $ref: "#/$defs/OpenBooster"
    - $ref: "#/$defs/RerollShop"
    - $ref: "#/$defs/NextRound"
    - $ref: "#/$defs/PickPackCard"
    - $ref: "#/$defs/SkipPack"
    - $ref: "#/$defs/UseConsumable"
    - $ref: "#/$defs/SellJoker"
    - $ref: "#/$defs/SellConsumable"
    - $ref: "#/$defs/SwapJokerLeft"
    - $ref: "#/$defs/SwapJokerRight"
    - $ref: "#/$defs/SwapHandLeft"
    - $ref: "#/$defs/SwapHandRight"
    - $ref: "#/$defs/SortHandByRank"
    - $ref: "#/$defs/SortHandBySuit"

step_metrics:
  description: Running totals of the Episode.
  type: object
  properties:
    ante: {$ref: "table.schema.yaml#/$defs/Ante"}
    blinds_cleared: {$ref: "table.schema.yaml#/$defs/Tally"}
    won: {type: boolean}
    best_hand_score: {$ref: "table.schema.yaml#/$defs/Chips"}
    money: {$ref: "table.schema.yaml#/$defs/Money"}
    money_earned: {$ref: "table.schema.yaml#/$defs/Tally"}
    money_spent: {$ref: "table.schema.yaml#/$defs/Tally"}
    actions: {$ref: "#/$defs/ActionCounts"}
  required: [ante, blinds_cleared, won, best_hand_score, money, money_earned, money_spent, actions]
  additionalProperties: false

feedback:
  description: Means are over all Episodes. One whose Policy failed counts as far as it got, but never as a win.
  type: object
  properties:
    summary: {$ref: "table.schema.yaml#/$defs/Text"}
    mean_run_score: {type: number, minimum: 0, maximum: 1024}
    episodes: {$ref: "table.schema.yaml#/$defs/Tally"}
    wins: {$ref: "table.schema.yaml#/$defs/Tally"}
    truncated: {$ref: "table.schema.yaml#/$defs/Tally"}
    policy_failures: {$ref: "table.schema.yaml#/$defs/Tally"}
    win_rate: {type: number, minimum: 0, maximum: 1}
    mean_ante: {type: number, minimum: 1, maximum: 8}
    mean_blinds_cleared: {type: number, minimum: 0, maximum: 24}
    best_hand_score: {$ref: "table.schema.yaml#/$defs/Chips"}
    mean_final_money: {type: number}
    mean_money_earned: {type: number, minimum: 0}
    mean_money_spent: {type: number, minimum: 0}
    actions: {$ref: "#/$defs/ActionCounts"}
  required: [summary, mean_run_score, episodes, wins, truncated, policy_failures, win_rate, mean_ante,
    mean_blinds_cleared, best_hand_score, mean_final_money, mean_money_earned, mean_money_spent, actions]
  additionalProperties: false

fixtures:
  - episode: {environment_seed: 8}
    actions:
      - {kind: select_blind}
      - {kind: play_hand, card_indices: [1, 2, 6, 7, 0]}
      - {kind: play_hand, card_indices: [1, 3, 4, 5, 7]}
      - {kind: cash_out}
      - {kind: buy_card, target_index: 0}
      - {kind: next_round}
      - {kind: skip_blind}
    rewards: [0, 0, 1, 0, 0, 0, 0]
    ending: running
  - episode: {environment_seed: 7}
    actions:
      - {kind: select_blind}
      - {kind: discard, card_indices: [7]}
      - {kind: play_hand, card_indices: [0]}
      - {kind: play_hand, card_indices: [0]}
      - {kind: play_hand, card_indices: [0]}
      - {kind: play_hand, card_indices: [0]}
    ending: terminated
  - episode: {environment_seed: 7}
    actions: [{kind: select_blind}, {kind: cash_out}]
    ending: invalid_action

$defs:
  Content: {$ref: content/content.schema.yaml}

  ActionKind:
    enum: [select_blind, skip_blind, play_hand, discard, cash_out, buy_card, redeem_voucher,
      open_booster, reroll_shop, next_round, pick_pack_card, skip_pack, use_consumable, sell_joker,
      sell_consumable, swap_joker_left, swap_joker_right, swap_hand_left, swap_hand_right,
      sort_hand_by_rank, sort_hand_by_suit]
  ActionCounts: {type: object, propertyNames: {$ref: "#/$defs/ActionKind"}, additionalProperties: {$ref: "table.schema.yaml#/$defs/Tally"}}
  LegalAction:
    description: >-
      An action is legal just when an entry has its kind, lists its `target_index` if it has one,
      and admits its `card_indices`, which are from `min_cards` to `max_cards` cards of the hand and
      include `required_card`.
    type: object
    properties:
      kind: {$ref: "#/$defs/ActionKind"}
      target_indices: {type: array, items: {$ref: "table.schema.yaml#/$defs/Index"}, maxItems: 40}
      min_cards: {$ref: "table.schema.yaml#/$defs/Tally"}
      max_cards: {$ref: "table.schema.yaml#/$defs/Tally"}
      required_card: {anyOf: [{$ref: "table.schema.yaml#/$defs/Index"}, {type: "null"}]}
    required: [kind, target_indices, min_cards, max_cards, required_card]
    additionalProperties: false
  CardIndices: {description: Positions in `hand`., type: array, items: {$ref: "table.schema.yaml#/$defs/Index"}, uniqueItems: true, maxItems: 5}
  Bare: {type: object, properties: {kind: {}}, required: [kind], additionalProperties: false}
  WithCards:
    type: object
    properties:
      kind: {}
      card_indices: {$ref: "#/$defs/CardIndices", minItems: 1}
    required: [kind, card_indices]
    additionalProperties: false
  WithTarget:
    type: object
    properties:
      kind: {}
      target_index: {$ref: "table.schema.yaml#/$defs/Index"}
    required: [kind, target_index]
    additionalProperties: false
  WithBoth:
    type: object
    properties:
      kind: {}
      target_index: {$ref: "table.schema.yaml#/$defs/Index"}
      card_indices: {$ref: "#/$defs/CardIndices"}
    required: [kind, target_index, card_indices]
    additionalProperties: false
  SelectBlind:
    description: Start the next blind.
    $ref: "#/$defs/Bare"
    properties: {kind: {const: select_blind}}
  SkipBlind:
    description: Pass over a small or big blind for its tag.
    $ref: "#/$defs/Bare"
    properties: {kind: {const: skip_blind}}
  PlayHand:
    description: Play cards. They score in the order given.
    $ref: "#/$defs/WithCards"
    properties: {kind: {const: play_hand}}
  Discard:
    description: Throw cards away and draw others.
    $ref: "#/$defs/WithCards"
    properties: {kind: {const: discard}}
  CashOut:
    description: Collect the round's earnings.
    $ref: "#/$defs/Bare"
    properties: {kind: {const: cash_out}}
  BuyCard:
    description: Buy one of `shop.cards`.
    $ref: "#/$defs/WithTarget"
    properties: {kind: {const: buy_card}}
  RedeemVoucher:
    description: Buy one of `shop.vouchers`.
    $ref: "#/$defs/WithTarget"
    properties: {kind: {const: redeem_voucher}}
  OpenBooster:
    description: Buy and open one of `shop.boosters`.
    $ref: "#/$defs/WithTarget"
    properties: {kind: {const: open_booster}}
  RerollShop:
    description: Pay to replace `shop.cards`.
    $ref: "#/$defs/Bare"
    properties: {kind: {const: reroll_shop}}
  NextRound:
    description: Leave the shop.
    $ref: "#/$defs/Bare"
    properties: {kind: {const: next_round}}
  PickPackCard:
    description: Take one of `pack.cards`. A tarot or planet acts at once.
    $ref: "#/$defs/WithBoth"
    properties: {kind: {const: pick_pack_card}}
  SkipPack:
    description: Close the pack.
    $ref: "#/$defs/Bare"
    properties: {kind: {const: skip_pack}}
  UseConsumable:
    description: Use one of `consumables`.
    $ref: "#/$defs/WithBoth"
    properties: {kind: {const: use_consumable}}
  SellJoker:
    description: Sell one of `jokers`.
    $ref: "#/$defs/WithTarget"
    properties: {kind: {const: sell_joker}}
  SellConsumable:
    description: Sell one of `consumables`.
    $ref: "#/$defs/WithTarget"
    properties: {kind: {const: sell_consumable}}
  SwapJokerLeft:
    description: Move a joker one place left.
    $ref: "#/$defs/WithTarget"
    properties: {kind: {const: swap_joker_left}}
  SwapJokerRight:
    description: Move a joker one place right.
    $ref: "#/$defs/WithTarget"
    properties: {kind: {const: swap_joker_right}}
  SwapHandLeft:
    description: Move a held card one place left.
    $ref: "#/$defs/WithTarget"
    properties: {kind: {const: swap_hand_left}}
  SwapHandRight:
    description: Move a held card one place right.
    $ref: "#/$defs/WithTarget"
    properties: {kind: {const: swap_hand_right}}
  SortHandByRank:
    description: Sort the hand by rank from now on.
    $ref: "#/$defs/Bare"
    properties: {kind: {const: sort_hand_by_rank}}
  SortHandBySuit:
    description: Sort the hand by suit from now on.
    $ref: "#/$defs/Bare"
    properties: {kind: {const: sort_hand_by_suit}}
