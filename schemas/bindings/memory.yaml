$id: mkfit:/bindings/memory.yaml
title: Memory

select:
  properties:
    $nodename:
      const: /

patternProperties:
  "^memory(@[0-9a-f,]+)?$":
    type: object
    properties:
      device_type: { const: memory }
      hotpluggable: { $ref: "/schemas/types.yaml#/definitions/flag" }
      initial-mapped-area:
        $ref: /schemas/types.yaml#/definitions/uint32-array
        minItems: 5
    required: [device_type]
  # A loader fills in the `reg` of a node that has no address yet.
  "^memory@":
    required: [reg]
