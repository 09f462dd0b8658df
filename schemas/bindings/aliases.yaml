$id: mkfit:/bindings/aliases.yaml
title: Short names for nodes

select:
  properties:
    $nodename:
      const: /

properties:
  aliases:
    type: object
    properties:
      phandle: true
    additionalProperties:
      description: An alias is read as a string whatever its name, so none needs a type.
      type: array
      maxItems: 1
      items: { pattern: ^/ }
