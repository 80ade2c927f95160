$schema: https://json-schema.org/draft/2020-12/schema
description: The TOML files of this folder, taken together.
type: object
properties:
  starting_money: {$ref: "#/$defs/Dollars"}
  settings:
    description: Each setting before any modifier.
    type: object
    propertyNames: {$ref: "../effects.schema.yaml#/$defs/Setting"}
    additionalProperties: {type: integer, minimum: 0, maximum: 10}
    minProperties: 10
  ante_targets: {type: array, items: {type: integer, minimum: 1}, minItems: 8, maxItems: 8}
  consumable_price: {$ref: "#/$defs/Dollars"}
  voucher_price: {$ref: "#/$defs/Dollars"}
  shop_weights:
    type: object
    propertyNames: {$ref: "../effects.schema.yaml#/$defs/PackType"}
    additionalProperties: {$ref: "#/$defs/Weight"}
  rarity_weights:
    type: object
    propertyNames: {$ref: "../effects.schema.yaml#/$defs/Rarity"}
    additionalProperties: {$ref: "#/$defs/Weight"}
  enhanced_one_in: {description: Of the playing cards in packs., $ref: "../effects.schema.yaml#/$defs/OneIn"}
  hands:
    type: object
    propertyNames: {$ref: "../effects.schema.yaml#/$defs/HandName"}
    additionalProperties: {$ref: "#/$defs/HandType"}
    minProperties: 12
  enhancements:
    type: object
    propertyNames: {$ref: "../effects.schema.yaml#/$defs/Enhancement"}
    additionalProperties: {$ref: "../effects.schema.yaml#/$defs/CardAbility"}
    minProperties: 8
  editions:
    type: object
    propertyNames: {$ref: "../effects.schema.yaml#/$defs/Edition"}
    additionalProperties: {$ref: "#/$defs/EditionType"}
    minProperties: 4
  small_blind: {$ref: "#/$defs/BlindType"}
  big_blind: {$ref: "#/$defs/BlindType"}
  bosses: {type: array, items: {$ref: "#/$defs/BlindType"}, maxItems: 256}
  jokers: {type: array, items: {$ref: "#/$defs/JokerType"}, minItems: 32, maxItems: 256}
  planets: {type: array, items: {$ref: "#/$defs/ConsumableType"}, minItems: 5, maxItems: 256}
  tarots: {type: array, items: {$ref: "#/$defs/ConsumableType"}, minItems: 5, maxItems: 256}
  vouchers: {type: array, items: {$ref: "#/$defs/VoucherType"}, maxItems: 32}
  packs: {type: array, items: {$ref: "#/$defs/BoosterType"}, minItems: 1, maxItems: 256}
  tags: {type: array, items: {$ref: "#/$defs/TagType"}, minItems: 1, maxItems: 256}
required: [starting_money, settings, ante_targets, consumable_price, voucher_price, shop_weights,
  rarity_weights, enhanced_one_in, hands, enhancements, editions, small_blind, big_blind, bosses,
  jokers, planets, tarots, vouchers, packs, tags]
additionalProperties: false

$defs:
  Name: {type: string, pattern: "^[A-Z][A-Za-z -]*$", maxLength: 32}
  Dollars: {type: integer, minimum: 1, maximum: 10}
  Weight: {type: number, exclusiveMinimum: 0}
  HandType:
    type: object
    properties:
      chips: {type: integer, minimum: 1}
      mult: {type: integer, minimum: 1}
      level_chips: {type: integer, minimum: 1}
      level_mult: {type: integer, minimum: 1}
    required: [chips, mult, level_chips, level_mult]
    additionalProperties: false
  EditionType:
    type: object
    properties:
      surcharge: {$ref: "#/$defs/Dollars"}
      chance: {type: number, minimum: 0, maximum: 0.25}
      gain: {$ref: "../effects.schema.yaml#/$defs/Gain"}
      modifier: {description: Only jokers get such an edition., $ref: "../effects.schema.yaml#/$defs/Modifier"}
    required: [surcharge, chance]
    additionalProperties: false
  BlindType:
    description: The defaults are those of an ordinary boss. A first ante of 8 reserves it for that ante.
    type: object
    properties:
      name: {$ref: "#/$defs/Name"}
      first_ante: {type: integer, minimum: 1, maximum: 8, default: 1}
      target_factor: {type: number, minimum: 1, maximum: 10, default: 2}
      pay: {$ref: "#/$defs/Dollars", default: 5}
      effect: {$ref: "../effects.schema.yaml#/$defs/BossEffect"}
    required: [name]
    additionalProperties: false
  JokerType:
    type: object
    properties:
      name: {$ref: "#/$defs/Name"}
      rarity: {$ref: "../effects.schema.yaml#/$defs/Rarity"}
      price: {$ref: "#/$defs/Dollars"}
      effects: {type: array, items: {$ref: "../effects.schema.yaml#/$defs/JokerEffect"}, minItems: 1, maxItems: 2}
    required: [name, rarity, price, effects]
    additionalProperties: false
    allOf:
      - if: {properties: {rarity: {const: common}}}
        then: {properties: {price: {maximum: 6}}}
      - if: {properties: {rarity: {const: uncommon}}}
        then: {properties: {price: {minimum: 4, maximum: 8}}}
      - if: {properties: {rarity: {const: rare}}}
        then: {properties: {price: {minimum: 7}}}
  ConsumableType:
    type: object
    properties:
      name: {$ref: "#/$defs/Name"}
      effect: {$ref: "../effects.schema.yaml#/$defs/Instant"}
      after: {description: It appears only once this hand has been played., $ref: "../effects.schema.yaml#/$defs/HandName"}
    required: [name, effect]
    additionalProperties: false
  VoucherType:
    type: object
    properties:
      name: {$ref: "#/$defs/Name"}
      effect: {$ref: "../effects.schema.yaml#/$defs/Modifier"}
      after: {description: It appears only once this voucher is owned., $ref: "#/$defs/Name"}
    required: [name, effect]
    additionalProperties: false
  BoosterType:
    type: object
    properties:
      name: {$ref: "#/$defs/Name"}
      type: {$ref: "../effects.schema.yaml#/$defs/PackType"}
      price: {$ref: "#/$defs/Dollars"}
      shown: {$ref: "../effects.schema.yaml#/$defs/Few"}
      picks: {$ref: "../effects.schema.yaml#/$defs/Few"}
      weight: {$ref: "#/$defs/Weight"}
    required: [name, type, price, shown, picks, weight]
    additionalProperties: false
  TagType:
    type: object
    properties:
      name: {$ref: "#/$defs/Name"}
      after_boss: {description: "It waits for the boss's cash-out, where others act at once.", type: boolean, default: false}
      effect: {$ref: "../effects.schema.yaml#/$defs/Instant"}
    required: [name, effect]
    additionalProperties: false
