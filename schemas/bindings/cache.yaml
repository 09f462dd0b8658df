$id: mkfit:/bindings/cache.yaml
title: Shared caches

properties:
  compatible:
    contains: { const: cache }
  cache-level: { minimum: 1 }

if:
  description: A cache with a controller's name in front may leave its level to the loader.
  properties:
    compatible: { const: cache }
then:
  required: [cache-level]
