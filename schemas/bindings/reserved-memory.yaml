$id: mkfit:/bindings/reserved-memory.yaml
title: Memory that the system must leave alone

select:
  properties:
    $nodename:
      const: /

properties:
  reserved-memory:
    type: object
    properties:
      ranges: true
    required: ["#address-cells", "#size-cells", ranges]
    additionalProperties:
      if: { type: object }
      then:
        anyOf:
          - required: [reg]
          - required: [size]
        not:
          required: [no-map, reusable]
      properties:
        no-map: { $ref: "/schemas/types.yaml#/definitions/flag" }
        reusable: { $ref: "/schemas/types.yaml#/definitions/flag" }
        size: &length
          anyOf:
            - $ref: /schemas/types.yaml#/definitions/uint32
            - $ref: /schemas/types.yaml#/definitions/uint64
        alignment: *length
        alloc-ranges: { $ref: "/schemas/types.yaml#/definitions/address" }
