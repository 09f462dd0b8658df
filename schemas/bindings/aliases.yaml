$id: mkfit:/bindings/aliases.yaml
title: Short names for nodes

select:
  properties:
    $nodename:
      const: /

properties:
  aliases:
    type: object
    patternProperties:
      # An alias is read as a string whatever its name, so none needs a type.
      "^(?!phandle$)[0-9a-z-]{1,31}$":
        type: array
        maxItems: 1
        pattern: ^/
    additionalProperties: false
