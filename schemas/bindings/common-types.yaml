$id: mkfit:/bindings/common-types.yaml
title: Types that bindings take for granted
description:
  Bindings give no type to these conventional names. This file tells mkfit how to read them, and
  checks no node itself.

select: false

properties:
  status: { $ref: "/schemas/types.yaml#/definitions/string" }
  secure-status: { $ref: "/schemas/types.yaml#/definitions/string" }
  label: { $ref: "/schemas/types.yaml#/definitions/string" }
  firmware-name: { $ref: "/schemas/types.yaml#/definitions/string-array" }
  virtual-reg: { $ref: "/schemas/types.yaml#/definitions/uint32" }
  reg-io-width: { $ref: "/schemas/types.yaml#/definitions/uint32" }
  numa-node-id: { $ref: "/schemas/types.yaml#/definitions/uint32" }
  ngpios: { $ref: "/schemas/types.yaml#/definitions/uint32" }
  opp-hz: { $ref: "/schemas/types.yaml#/definitions/uint64-matrix" }
  gpio-reserved-ranges:
    $ref: /schemas/types.yaml#/definitions/uint32-matrix
    items: { minItems: 2, maxItems: 2 }
  assigned-clock-rates: { $ref: "/schemas/types.yaml#/definitions/uint32-array" }
  clock-indices: { $ref: "/schemas/types.yaml#/definitions/uint32-array" }
  bus-range: { $ref: "/schemas/types.yaml#/definitions/uint32-array" }

  # Each names providers, whose `#…-cells` say how many arguments follow.
  assigned-clocks: &specifiers
    $ref: /schemas/types.yaml#/definitions/phandle-array
  assigned-clock-parents: *specifiers
  clocks: *specifiers
  dmas: *specifiers
  gpio: *specifiers
  gpio-ranges: *specifiers
  gpios: *specifiers
  hwlocks: *specifiers
  interconnects: *specifiers
  io-channels: *specifiers
  iommus: *specifiers
  mboxes: *specifiers
  memory-region: *specifiers
  msi-parent: *specifiers
  phys: *specifiers
  power-domains: *specifiers
  pwms: *specifiers
  resets: *specifiers
  thermal-sensors: *specifiers

patternProperties:
  "^#.+-cells$": { $ref: "/schemas/types.yaml#/definitions/uint32" }
  "-names$": { $ref: "/schemas/types.yaml#/definitions/non-unique-string-array" }
  "-supply$": { $ref: "/schemas/types.yaml#/definitions/phandle" }
  "(?<!,nr)-gpios?$": *specifiers
  "^pinctrl-[0-9]+$": *specifiers

  # Units.
  "^(?!opp).*-hz$": { $ref: "/schemas/types.yaml#/definitions/uint32-matrix" }
  "-microvolt$": { $ref: "/schemas/types.yaml#/definitions/int32-matrix" }
  "-bps$": { $ref: "/schemas/types.yaml#/definitions/uint32" }
  "-(sec|ms|us|ns|ps|mhz|mm|bits|kBps|kelvin|ohms|(femto|pico)farads)$": { $ref: "/schemas/types.yaml#/definitions/uint32-array" }
  "-((micro|nano|pico)amp|(micro|milli)watt)(-hours)?$": { $ref: "/schemas/types.yaml#/definitions/uint32-array" }
  "-(percent|bp|db|(milli)?celsius|k?pascal)$": { $ref: "/schemas/types.yaml#/definitions/int32-array" }
