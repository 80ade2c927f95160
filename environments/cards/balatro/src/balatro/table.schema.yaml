$schema: https://json-schema.org/draft/2020-12/schema
description: The parts of the observation that benchmark.yaml puts together.
$defs:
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
