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
    phase: {$ref: "#/$defs/Phase"}
    progress: {$ref: "#/$defs/Progress"}
    resources: {$ref: "#/$defs/Resources"}
    rules: {$ref: "#/$defs/Rules"}
    blind: {description: "The blind in play, or else the next.", $ref: "#/$defs/Blind"}
    last_hand: {anyOf: [{$ref: "#/$defs/LastHand"}, {type: "null"}]}
    round_earnings: {anyOf: [{$ref: "#/$defs/Earnings"}, {type: "null"}]}
    hand: {type: array, items: {$ref: "#/$defs/PlayingCard"}, maxItems: 40}
    jokers: {type: array, items: {$ref: "#/$defs/JokerCard"}, maxItems: 16}
    consumables: {type: array, items: {$ref: "#/$defs/ConsumableCard"}, maxItems: 8}
    shop: {$ref: "#/$defs/Shop"}
    pack: {$ref: "#/$defs/Pack"}
    deck: {$ref: "#/$defs/Deck"}
    poker_hands: {type: array, items: {$ref: "#/$defs/PokerHand"}, minItems: 12, maxItems: 12}
    vouchers: {type: array, items: {$ref: "#/$defs/VoucherCard"}, maxItems: 32}
    tags: {description: The tags that wait to act., type: array, items: {$ref: "#/$defs/Tag"}, maxItems: 2}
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
    ante: {$ref: "#/$defs/Ante"}
    blinds_cleared: {$ref: "#/$defs/Tally"}
    won: {type: boolean}
    best_hand_score: {$ref: "#/$defs/Chips"}
    money: {$ref: "#/$defs/Money"}
    money_earned: {$ref: "#/$defs/Tally"}
    money_spent: {$ref: "#/$defs/Tally"}
    actions: {$ref: "#/$defs/ActionCounts"}
  required: [ante, blinds_cleared, won, best_hand_score, money, money_earned, money_spent, actions]
  additionalProperties: false

feedback:
  description: Means are over all Episodes. One whose Policy failed counts as far as it got, but never as a win.
  type: object
  properties:
    summary: {$ref: "#/$defs/Text"}
    mean_run_score: {type: number, minimum: 0, maximum: 1024}
    episodes: {$ref: "#/$defs/Tally"}
    wins: {$ref: "#/$defs/Tally"}
    truncated: {$ref: "#/$defs/Tally"}
    policy_failures: {$ref: "#/$defs/Tally"}
    win_rate: {type: number, minimum: 0, maximum: 1}
    mean_ante: {type: number, minimum: 1, maximum: 8}
    mean_blinds_cleared: {type: number, minimum: 0, maximum: 24}
    best_hand_score: {$ref: "#/$defs/Chips"}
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

  Phase: {enum: [blind_select, selecting_hand, round_eval, shop, pack_opening, game_over]}
  Ante: {type: integer, minimum: 1, maximum: 8}
  Index: {type: integer, minimum: 0, maximum: 39}
  Tally: {type: integer, minimum: 0, maximum: 1000000000000}
  Chips: {type: integer, minimum: 0, maximum: 1000000000000000}
  Money: {description: Only a boss can take it below 0., type: integer, minimum: -10000, maximum: 1000000000}
  Label: {type: string, maxLength: 48}
  Text: {type: string, maxLength: 320}

  Progress:
    type: object
    properties:
      ante: {$ref: "#/$defs/Ante"}
      rounds_cleared: {$ref: "#/$defs/Tally"}
      win_ante: {$ref: "#/$defs/Ante"}
      blind_on_deck: {title: Stage, enum: [Small, Big, Boss]}
      won: {type: boolean}
      steps: {$ref: "#/$defs/Tally"}
    required: [ante, rounds_cleared, win_ante, blind_on_deck, won, steps]
    additionalProperties: false
  Resources:
    description: >-
      Outside a round, `hands_left` and `discards_left` are what the next one starts with before its
      boss.
    type: object
    properties:
      money: {$ref: "#/$defs/Money"}
      chips: {description: "Scored so far in this round.", $ref: "#/$defs/Chips"}
      hands_left: {$ref: "#/$defs/Tally"}
      discards_left: {$ref: "#/$defs/Tally"}
      reroll_cost: {$ref: "#/$defs/Tally"}
      free_rerolls: {$ref: "#/$defs/Tally"}
      hand_size: {$ref: "#/$defs/Tally"}
      joker_slots: {$ref: "#/$defs/Tally"}
      consumable_slots: {$ref: "#/$defs/Tally"}
    required: [money, chips, hands_left, discards_left, reroll_cost, free_rerolls, hand_size,
      joker_slots, consumable_slots]
    additionalProperties: false
  Rules:
    type: object
    properties:
      dollars_per_interest: {$ref: "#/$defs/Tally"}
      interest_cap: {$ref: "#/$defs/Tally"}
      discount_percent: {$ref: "#/$defs/Tally"}
      favourite_hand: {description: "Most played before this round.", $ref: "effects.schema.yaml#/$defs/HandName"}
      ante_boss: {$ref: "#/$defs/Blind"}
    required: [dollars_per_interest, interest_cap, discount_percent, favourite_hand, ante_boss]
    additionalProperties: false
  Blind:
    type: object
    properties:
      key: {$ref: "#/$defs/Label"}
      name: {$ref: "#/$defs/Label"}
      rule: {$ref: "#/$defs/Text"}
      target_chips: {$ref: "#/$defs/Chips"}
      dollar_reward: {$ref: "#/$defs/Tally"}
      boss: {type: boolean}
      disabled: {description: Its effect has been lifted., type: boolean}
      triggered: {description: Its effect hit the last hand of this round., type: boolean}
      debuff: {anyOf: [{$ref: "effects.schema.yaml#/$defs/BossEffect"}, {type: "null"}]}
      skip_tag: {anyOf: [{$ref: "#/$defs/Tag"}, {type: "null"}]}
    required: [key, name, rule, target_chips, dollar_reward, boss, disabled, triggered, debuff,
      skip_tag]
    additionalProperties: false
  Tag:
    type: object
    properties:
      key: {$ref: "#/$defs/Label"}
      name: {$ref: "#/$defs/Label"}
      rule: {$ref: "#/$defs/Text"}
      after_boss: {type: boolean}
      ability: {$ref: "effects.schema.yaml#/$defs/Instant"}
    required: [key, name, rule, after_boss, ability]
    additionalProperties: false
  LastHand:
    type: object
    properties:
      hand_type: {$ref: "effects.schema.yaml#/$defs/HandName"}
      chips: {type: number, minimum: 0}
      mult: {type: number, minimum: 0}
      score: {$ref: "#/$defs/Chips"}
      voided: {type: boolean}
    required: [hand_type, chips, mult, score, voided]
    additionalProperties: false
  Earnings:
    type: object
    properties:
      blind: {$ref: "#/$defs/Tally"}
      unused_hands: {$ref: "#/$defs/Tally"}
      jokers: {$ref: "#/$defs/Tally"}
      interest: {$ref: "#/$defs/Tally"}
      total: {$ref: "#/$defs/Tally"}
    required: [blind, unused_hands, jokers, interest, total]
    additionalProperties: false
  Shop:
    description: Empty while the shop is closed.
    type: object
    properties:
      cards: {type: array, items: {anyOf: [{$ref: "#/$defs/JokerCard"}, {$ref: "#/$defs/ConsumableCard"}]}, maxItems: 8}
      vouchers: {type: array, items: {$ref: "#/$defs/VoucherCard"}, maxItems: 1}
      boosters: {type: array, items: {$ref: "#/$defs/BoosterCard"}, maxItems: 2}
    required: [cards, vouchers, boosters]
    additionalProperties: false
  Pack:
    description: Empty while no pack is open. A tarot pack deals a hand to use its cards on.
    type: object
    properties:
      type: {anyOf: [{$ref: "effects.schema.yaml#/$defs/PackType"}, {type: "null"}]}
      choices_remaining: {$ref: "#/$defs/Tally"}
      cards:
        type: array
        items: {anyOf: [{$ref: "#/$defs/PlayingCard"}, {$ref: "#/$defs/JokerCard"}, {$ref: "#/$defs/ConsumableCard"}]}
        maxItems: 5
    required: [type, choices_remaining, cards]
    additionalProperties: false
  Deck:
    description: >-
      The sizes of the piles, and what is in the draw pile, never its order. Stone cards have no
      suit or rank.
    type: object
    properties:
      draw_pile: {$ref: "#/$defs/Tally"}
      discard_pile: {$ref: "#/$defs/Tally"}
      suit_counts:
        type: object
        propertyNames: {$ref: "effects.schema.yaml#/$defs/Suit"}
        additionalProperties: {$ref: "#/$defs/Tally"}
      rank_counts:
        type: object
        propertyNames: {$ref: "effects.schema.yaml#/$defs/Rank"}
        additionalProperties: {$ref: "#/$defs/Tally"}
    required: [draw_pile, discard_pile, suit_counts, rank_counts]
    additionalProperties: false
  PokerHand:
    type: object
    properties:
      name: {$ref: "effects.schema.yaml#/$defs/HandName"}
      level: {$ref: "#/$defs/Tally"}
      chips: {$ref: "#/$defs/Tally"}
      mult: {$ref: "#/$defs/Tally"}
      level_chips: {description: "What a level adds.", $ref: "#/$defs/Tally"}
      level_mult: {$ref: "#/$defs/Tally"}
      played: {$ref: "#/$defs/Tally"}
      played_this_round: {$ref: "#/$defs/Tally"}
    required: [name, level, chips, mult, level_chips, level_mult, played, played_this_round]
    additionalProperties: false

  Card:
    description: The keys of every card. Seals, stickers and hidden cards do not occur.
    type: object
    properties:
      index: {$ref: "#/$defs/Index"}
      key: {$ref: "#/$defs/Label"}
      name: {$ref: "#/$defs/Label"}
      set: {}
      rule: {$ref: "#/$defs/Text"}
      facing: {const: front}
      rank: {anyOf: [{$ref: "effects.schema.yaml#/$defs/Rank"}, {type: "null"}]}
      suit: {anyOf: [{$ref: "effects.schema.yaml#/$defs/Suit"}, {type: "null"}]}
      chips: {description: "What its rank scores.", $ref: "#/$defs/Tally"}
      enhancement: {anyOf: [{$ref: "effects.schema.yaml#/$defs/Enhancement"}, {type: "null"}]}
      edition: {anyOf: [{$ref: "effects.schema.yaml#/$defs/Edition"}, {type: "null"}]}
      seal: {const: null}
      debuffed: {type: boolean}
      cost: {$ref: "#/$defs/Tally"}
      sell_value: {$ref: "#/$defs/Tally"}
      eternal: {const: false}
      perishable: {const: false}
      rental: {const: false}
      ability: {}
    required: [index, key, name, set, rule, facing, rank, suit, chips, enhancement, edition, seal,
      debuffed, cost, sell_value, eternal, perishable, rental, ability]
    additionalProperties: false
  PlayingCard:
    description: A card of the deck. A stone card shows no rank or suit.
    $ref: "#/$defs/Card"
    properties:
      set: {const: Playing}
      ability: {anyOf: [{$ref: "effects.schema.yaml#/$defs/CardAbility"}, {type: "null"}]}
  JokerCard:
    description: Acts for as long as it is owned.
    $ref: "#/$defs/Card"
    properties:
      set: {const: Joker}
      ability: {$ref: "#/$defs/JokerAbility"}
  ConsumableCard:
    description: Acts once.
    $ref: "#/$defs/Card"
    properties:
      set: {enum: [Tarot, Planet]}
      ability: {$ref: "effects.schema.yaml#/$defs/Instant"}
  VoucherCard:
    description: Changes a setting for the rest of the game.
    $ref: "#/$defs/Card"
    properties:
      set: {const: Voucher}
      ability: {$ref: "effects.schema.yaml#/$defs/Modifier"}
  BoosterCard:
    description: A pack that is not yet open.
    $ref: "#/$defs/Card"
    properties:
      set: {const: Booster}
      ability: {$ref: "#/$defs/BoosterAbility"}
  JokerAbility:
    type: object
    properties:
      rarity: {$ref: "effects.schema.yaml#/$defs/Rarity"}
      effects: {type: array, items: {$ref: "effects.schema.yaml#/$defs/JokerEffect"}, maxItems: 2}
      edition_gain: {anyOf: [{$ref: "effects.schema.yaml#/$defs/Gain"}, {type: "null"}]}
    required: [rarity, effects, edition_gain]
    additionalProperties: false
  BoosterAbility:
    type: object
    properties:
      type: {$ref: "effects.schema.yaml#/$defs/PackType"}
      shown: {$ref: "#/$defs/Tally"}
      picks: {$ref: "#/$defs/Tally"}
    required: [type, shown, picks]
    additionalProperties: false

  ActionKind:
    enum: [select_blind, skip_blind, play_hand, discard, cash_out, buy_card, redeem_voucher,
      open_booster, reroll_shop, next_round, pick_pack_card, skip_pack, use_consumable, sell_joker,
      sell_consumable, swap_joker_left, swap_joker_right, swap_hand_left, swap_hand_right,
      sort_hand_by_rank, sort_hand_by_suit]
  ActionCounts: {type: object, propertyNames: {$ref: "#/$defs/ActionKind"}, additionalProperties: {$ref: "#/$defs/Tally"}}
  LegalAction:
    description: >-
      An action is legal just when an entry has its kind, lists its `target_index` if it has one,
      and admits its `card_indices`, which are from `min_cards` to `max_cards` cards of the hand and
      include `required_card`.
    type: object
    properties:
      kind: {$ref: "#/$defs/ActionKind"}
      target_indices: {type: array, items: {$ref: "#/$defs/Index"}, maxItems: 40}
      min_cards: {$ref: "#/$defs/Tally"}
      max_cards: {$ref: "#/$defs/Tally"}
      required_card: {anyOf: [{$ref: "#/$defs/Index"}, {type: "null"}]}
    required: [kind, target_indices, min_cards, max_cards, required_card]
    additionalProperties: false
  CardIndices: {description: Positions in `hand`., type: array, items: {$ref: "#/$defs/Index"}, uniqueItems: true, maxItems: 5}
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
      target_index: {$ref: "#/$defs/Index"}
    required: [kind, target_index]
    additionalProperties: false
  WithBoth:
    type: object
    properties:
      kind: {}
      target_index: {$ref: "#/$defs/Index"}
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
