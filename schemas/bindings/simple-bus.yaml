$id: mkfit:/bindings/simple-bus.yaml
title: A bus whose devices need no probing

select:
  properties:
    compatible:
      contains: { const: simple-bus }
  required: [compatible]

properties:
  nonposted-mmio: { $ref: "/schemas/types.yaml#/definitions/flag" }

if:
  description: Some child has an address, which the bus must map, unless addresses are only indexes.
  properties:
    "#size-cells": { minimum: 1 }
  not:
    additionalProperties:
      not:
        type: object
        required: [reg]
then:
  required: ["#address-cells", "#size-cells", ranges]
