$id: mkfit:/bindings/cache.yaml
title: Shared caches

properties:
  compatible:
    contains: { const: cache }
  cache-level: { minimum: 1 }

required: [cache-level]
