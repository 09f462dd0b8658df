$id: mkfit:/bindings/shared-dma-pool.yaml
title: Reserved memory that devices share for DMA

properties:
  compatible:
    contains: { const: shared-dma-pool }
  linux,cma-default: { $ref: "/schemas/types.yaml#/definitions/flag" }
  linux,dma-default: { $ref: "/schemas/types.yaml#/definitions/flag" }
