$id: mkfit:/bindings/root.yaml
title: The root node

properties:
  $nodename:
    const: /
  model: { $ref: "/schemas/types.yaml#/definitions/string" }
  serial-number: { $ref: "/schemas/types.yaml#/definitions/string" }
  chassis-type:
    $ref: /schemas/types.yaml#/definitions/string
    description: The specification's list is open, so any string is allowed.
  "#address-cells": { minimum: 1 }

required: [compatible, model, "#address-cells", "#size-cells"]
