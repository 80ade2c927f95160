$schema: https://json-schema.org/draft/2020-12/schema
description: >-
  The effect types that all content is made of. The engine runs them, rule text is built from them,
  and a Policy reads them in a card's `ability` and a blind's `debuff`.
$defs:
  Suit: {enum: [Spades, Hearts, Clubs, Diamonds]}
  Rank: {enum: ["2", "3", "4", "5", "6", "7", "8", "9", "10", Jack, Queen, King, Ace]}
  HandName:
    description: The hand types, from the weakest to the strongest.
    enum: [High Card, Pair, Two Pair, Three of a Kind, Straight, Flush, Full House, Four of a Kind,
      Straight Flush, Five of a Kind, Flush House, Flush Five]
  Enhancement: {enum: [bonus, mult, wild, glass, steel, stone, gold, lucky]}
  Edition: {enum: [foil, holo, polychrome, negative]}
  Rarity: {enum: [common, uncommon, rare]}
  PackType: {enum: [tarot, planet, playing_card, joker]}
  Stat:
    description: What an amount does. `xmult` multiplies the mult; the others are added.
    enum: [chips, mult, xmult, money]
  Place: {enum: [scored, held]}
  Trait:
    description: A kind of playing card. `low` is 2 to 5; `even` and `odd` are number cards.
    enum: [any, Spades, Hearts, Clubs, Diamonds, face, ace, low, even, odd, enhanced, first,
      played_this_ante]
  Situation:
    enum: [first_hand, last_hand, no_discards_left, three_cards_or_fewer, repeated_hand, no_faces]
  Condition:
    description: A hand type that the played cards contain, or a situation in which they are played.
    anyOf: [{$ref: "#/$defs/HandName"}, {$ref: "#/$defs/Situation"}]
  Count:
    description: What an amount is multiplied by. An `xmult` becomes 1 + amount x count.
    enum: [jokers, empty_joker_slots, joker_sell_value, discards_left, dollars, five_dollars,
      draw_pile, enhanced_cards, favourite_hand_plays, blinds_skipped]
  Event:
    description: "`hand_played` is before the hand scores, and `hand_scored` after."
    enum: [hand_played, hand_scored, discard, round_won, planet_used, tarot_used, reroll,
      pack_opened, sale]
  Setting:
    enum: [hands, discards, hand_size, joker_slots, consumable_slots, shop_slots, discount_percent,
      reroll_cost, free_rerolls, interest_cap]
  Amount: {type: number, minimum: 0, maximum: 1000000}
  Few: {type: integer, minimum: 1, maximum: 5}
  OneIn: {description: It happens with a chance of 1 in this., type: integer, minimum: 2, maximum: 100}

  Gain:
    type: object
    properties:
      stat: {$ref: "#/$defs/Stat"}
      amount: {$ref: "#/$defs/Amount"}
      one_in: {$ref: "#/$defs/OneIn"}
    required: [stat, amount]
    additionalProperties: false
  CardAbility:
    description: What a playing card does beyond its own chips.
    type: object
    properties:
      scored: {type: array, items: {$ref: "#/$defs/Gain"}, maxItems: 3, default: []}
      held: {type: array, items: {$ref: "#/$defs/Gain"}, maxItems: 3, default: []}
      round_end_dollars: {description: Paid if it is held when the round is won., $ref: "#/$defs/Few"}
      breaks_one_in: {$ref: "#/$defs/OneIn"}
    additionalProperties: false

  JokerEffect:
    oneOf:
      - $ref: "#/$defs/HandBonus"
      - $ref: "#/$defs/CardBonus"
      - $ref: "#/$defs/Retrigger"
      - $ref: "#/$defs/Growth"
      - $ref: "#/$defs/Income"
      - $ref: "#/$defs/Modifier"
  HandBonus:
    description: Acts once a hand, in the joker's turn.
    type: object
    properties:
      kind: {const: hand_bonus}
      stat: {$ref: "#/$defs/Stat"}
      amount: {$ref: "#/$defs/Amount"}
      when: {$ref: "#/$defs/Condition"}
      per: {$ref: "#/$defs/Count"}
    required: [kind, stat, amount]
    additionalProperties: false
  CardBonus:
    description: Acts each time that a card with the trait does.
    type: object
    properties:
      kind: {const: card_bonus}
      place: {$ref: "#/$defs/Place"}
      cards: {$ref: "#/$defs/Trait"}
      stat: {$ref: "#/$defs/Stat"}
      amount: {$ref: "#/$defs/Amount"}
      one_in: {$ref: "#/$defs/OneIn"}
    required: [kind, place, cards, stat, amount]
    additionalProperties: false
  Retrigger:
    description: Makes cards with the trait act again.
    type: object
    properties:
      kind: {const: retrigger}
      place: {$ref: "#/$defs/Place"}
      cards: {$ref: "#/$defs/Trait"}
      times: {$ref: "#/$defs/Few"}
      when: {$ref: "#/$defs/Condition"}
    required: [kind, place, cards, times]
    additionalProperties: false
  Growth:
    description: >-
      Gives `amount` once a hand, and adds `step` to it at each event. A joker that has shrunk to
      nothing leaves.
    type: object
    properties:
      kind: {const: growth}
      stat: {$ref: "#/$defs/Stat"}
      amount: {$ref: "#/$defs/Amount"}
      step: {type: number, minimum: -100, maximum: 100}
      event: {$ref: "#/$defs/Event"}
      when: {$ref: "#/$defs/Condition"}
    required: [kind, stat, amount, step, event]
    additionalProperties: false
  Income:
    description: Pays at cash-out.
    type: object
    properties:
      kind: {const: income}
      dollars: {$ref: "#/$defs/Few"}
      per: {$ref: "#/$defs/Count"}
    required: [kind, dollars]
    additionalProperties: false
  Modifier:
    description: Adds to a setting of the game while it is in force.
    type: object
    properties:
      kind: {const: modifier}
      setting: {$ref: "#/$defs/Setting"}
      amount: {type: integer, minimum: -2, maximum: 25}
    required: [kind, setting, amount]
    additionalProperties: false

  BossEffect:
    oneOf:
      - $ref: "#/$defs/DisableCards"
      - $ref: "#/$defs/Allowance"
      - $ref: "#/$defs/Penalty"
      - $ref: "#/$defs/Modifier"
  DisableCards:
    description: Cards with the trait still form hands, but add nothing.
    type: object
    properties:
      kind: {const: disable_cards}
      cards: {$ref: "#/$defs/Trait"}
      until_sale: {description: Selling a joker lifts it., type: boolean, default: false}
    required: [kind, cards]
    additionalProperties: false
  Allowance:
    description: Fixes the round's hands or discards.
    type: object
    properties:
      kind: {const: allowance}
      setting: {enum: [hands, discards]}
      amount: {type: integer, minimum: 0, maximum: 5}
    required: [kind, setting, amount]
    additionalProperties: false
  PenaltyRule:
    enum: [void_short_hands, void_repeated_types, void_other_types, halve_base, lower_level,
      charge_per_card, favourite_takes_all, lose_held_cards, fixed_refill, disable_joker, force_card]
  Penalty:
    description: A rule that acts on every hand. The blind's `rule` says what `amount` counts.
    type: object
    properties:
      kind: {const: penalty}
      rule: {$ref: "#/$defs/PenaltyRule"}
      amount: {$ref: "#/$defs/Few", default: 1}
    required: [kind, rule]
    additionalProperties: false

  Instant:
    description: What a tarot, a planet or a tag does, once.
    oneOf:
      - $ref: "#/$defs/Alter"
      - $ref: "#/$defs/LevelUp"
      - $ref: "#/$defs/Pay"
      - $ref: "#/$defs/Create"
      - $ref: "#/$defs/FreePack"
  Change:
    description: "`copy` turns the first chosen card into the last."
    anyOf:
      - $ref: "#/$defs/Enhancement"
      - $ref: "#/$defs/Suit"
      - enum: [raise_rank, remove, copy]
  Alter:
    description: Changes chosen cards of the hand for good.
    type: object
    properties:
      kind: {const: alter}
      change: {$ref: "#/$defs/Change"}
      min_cards: {$ref: "#/$defs/Few", default: 1}
      max_cards: {$ref: "#/$defs/Few"}
    required: [kind, change, max_cards]
    additionalProperties: false
  LevelUp:
    type: object
    properties:
      kind: {const: level_up}
      hand: {description: "Without it, the favourite hand.", $ref: "#/$defs/HandName"}
      levels: {$ref: "#/$defs/Few", default: 1}
    required: [kind]
    additionalProperties: false
  Pay:
    type: object
    properties:
      kind: {const: pay}
      dollars: {description: "With `per`, $1 for each, up to this.", type: integer, minimum: 1, maximum: 100}
      per: {$ref: "#/$defs/Count"}
    required: [kind, dollars]
    additionalProperties: false
  Create:
    description: Gives random cards, as many as there is room for.
    type: object
    properties:
      kind: {const: create}
      what: {enum: [tarot, planet, joker]}
      count: {$ref: "#/$defs/Few"}
      rarity: {$ref: "#/$defs/Rarity"}
    required: [kind, what, count]
    additionalProperties: false
  FreePack:
    description: Opens the largest pack of a type.
    type: object
    properties:
      kind: {const: free_pack}
      type: {$ref: "#/$defs/PackType"}
    required: [kind, type]
    additionalProperties: false
