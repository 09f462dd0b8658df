$id: mkfit:/bindings/cpus.yaml
title: Processors

select:
  properties:
    $nodename:
      const: /

properties:
  cpus:
    type: object
    properties:
      "#size-cells": { const: 0 }
    patternProperties:
      "^cpu@":
        $ref: "#/$defs/cpu"
    if:
      description: A lone processor with no address needs no cell counts.
      not:
        patternProperties:
          "@": false
    then:
      required: ["#address-cells", "#size-cells"]

$defs:
  cpu:
    type: object
    properties:
      device_type: { const: cpu }
      timebase-frequency:
        anyOf:
          - $ref: /schemas/types.yaml#/definitions/uint32
          - $ref: /schemas/types.yaml#/definitions/uint64
      enable-method: { $ref: "/schemas/types.yaml#/definitions/string-array" }
      cpu-release-addr:
        anyOf:
          - $ref: /schemas/types.yaml#/definitions/uint64
          - $ref: /schemas/types.yaml#/definitions/uint32
      mmu-type: { $ref: "/schemas/types.yaml#/definitions/string" }
      reservation-granule-size: { $ref: "/schemas/types.yaml#/definitions/uint32" }
      cache-op-block-size: { $ref: "/schemas/types.yaml#/definitions/uint32" }
      tlb-split: { $ref: "/schemas/types.yaml#/definitions/flag" }
    patternProperties:
      "^([di]-)?tlb-(size|sets)$": { $ref: "/schemas/types.yaml#/definitions/uint32" }
    required: [device_type, reg]
