$id: mkfit:/bindings/standard-properties.yaml
title: The properties that any node may have

select: true

properties:
  compatible: { $ref: "/schemas/types.yaml#/definitions/non-unique-string-array" }
  phandle: { $ref: "/schemas/types.yaml#/definitions/uint32" }
  status:
    if:
      not: { type: object }
    then:
      $ref: /schemas/types.yaml#/definitions/string
      items:
        - anyOf:
            - enum: [okay, disabled, reserved, fail]
            - pattern: ^fail-
  device_type: { $ref: "/schemas/types.yaml#/definitions/string" }
  "#address-cells": { $ref: "/schemas/types.yaml#/definitions/uint32" }
  "#size-cells": { $ref: "/schemas/types.yaml#/definitions/uint32" }
  reg: { $ref: "/schemas/types.yaml#/definitions/address" }
  ranges: &translation
    anyOf:
      - $ref: /schemas/types.yaml#/definitions/uint32-matrix
      - $ref: /schemas/types.yaml#/definitions/flag
  dma-ranges: *translation
  dma-coherent: { $ref: "/schemas/types.yaml#/definitions/flag" }
  dma-noncoherent: { $ref: "/schemas/types.yaml#/definitions/flag" }

  interrupts: { $ref: "/schemas/types.yaml#/definitions/uint32-matrix" }
  interrupts-extended: { $ref: "/schemas/types.yaml#/definitions/phandle-array" }
  interrupt-parent: { $ref: "/schemas/types.yaml#/definitions/phandle" }
  interrupt-controller:
    anyOf:
      - $ref: /schemas/types.yaml#/definitions/flag
      - type: object
  "#interrupt-cells": { $ref: "/schemas/types.yaml#/definitions/uint32" }
  interrupt-map: { $ref: "/schemas/types.yaml#/definitions/uint32-matrix" }
  interrupt-map-mask: { $ref: "/schemas/types.yaml#/definitions/uint32-array" }

  clock-frequency:
    anyOf:
      - $ref: /schemas/types.yaml#/definitions/uint32
      - $ref: /schemas/types.yaml#/definitions/uint64
  current-speed: { $ref: "/schemas/types.yaml#/definitions/uint32" }
  reg-shift: { $ref: "/schemas/types.yaml#/definitions/uint32" }
  local-mac-address: &mac
    $ref: /schemas/types.yaml#/definitions/uint8-array
    minItems: 6
    maxItems: 8
  mac-address: *mac
  max-frame-size: { $ref: "/schemas/types.yaml#/definitions/uint32" }
  phy-connection-type: { $ref: "/schemas/types.yaml#/definitions/string" }

  cache-level: { $ref: "/schemas/types.yaml#/definitions/uint32" }
  cache-unified: { $ref: "/schemas/types.yaml#/definitions/flag" }
  next-level-cache: { $ref: "/schemas/types.yaml#/definitions/phandle" }

patternProperties:
  "^([di]-)?cache-(size|sets|block-size|line-size)$": { $ref: "/schemas/types.yaml#/definitions/uint32" }

dependentRequired:
  interrupt-map: ["#interrupt-cells"]
  interrupt-map-mask: [interrupt-map]

not:
  required: [dma-coherent, dma-noncoherent]
