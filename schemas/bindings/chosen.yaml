$id: mkfit:/bindings/chosen.yaml
title: What the boot loader tells the system

select:
  properties:
    $nodename:
      const: /

properties:
  chosen:
    type: object
    description: Loaders and systems add properties of their own, so others are allowed.
    properties:
      bootargs: { $ref: "/schemas/types.yaml#/definitions/string" }
      bootsource: { $ref: "/schemas/types.yaml#/definitions/string" }
      stdout-path: { $ref: "/schemas/types.yaml#/definitions/string" }
      stdin-path: { $ref: "/schemas/types.yaml#/definitions/string" }
      linux,stdout-path: { $ref: "/schemas/types.yaml#/definitions/string" }
      kaslr-seed: { $ref: "/schemas/types.yaml#/definitions/uint64" }
      rng-seed: { $ref: "/schemas/types.yaml#/definitions/uint8-array" }
      linux,initrd-start: &address
        $ref: /schemas/types.yaml#/definitions/uint32-array
        minItems: 1
        maxItems: 2
      linux,initrd-end: *address
    dependentRequired:
      linux,initrd-start: ["linux,initrd-end"]
      linux,initrd-end: ["linux,initrd-start"]
